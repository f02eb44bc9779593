"""The report of one drive."""
