"""Scripted, seeded drives with their truth."""
