"""Placing detections in metres."""
