"""Intention and collision risk, from a dynamic Bayesian network."""
