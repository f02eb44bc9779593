"""Readers of recordings, and the bag writer."""
