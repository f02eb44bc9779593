"""Fitting the shipped models on the simulator."""
