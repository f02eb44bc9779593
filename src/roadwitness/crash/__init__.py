"""Collisions: detecting one in the IMU, and reconstructing EES, delta-v and fault shares."""
