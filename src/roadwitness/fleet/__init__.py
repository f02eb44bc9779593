"""Abnormal driving from GPS: statistics of each minute, and a model of what is usual in a fleet."""
