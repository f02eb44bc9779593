"""What viewers show."""
