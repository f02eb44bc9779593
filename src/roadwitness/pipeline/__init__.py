"""The stages that make up the graph, and their settings."""
