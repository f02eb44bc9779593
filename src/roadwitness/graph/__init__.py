"""Stages, the topics between them, and the host that runs them over a recording."""
