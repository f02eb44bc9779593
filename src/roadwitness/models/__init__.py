"""Turning the detector that a user names into a prepared one, once."""
