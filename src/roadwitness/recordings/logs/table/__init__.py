"""Logs with a header and a row a sample: CSV from phones, OBD loggers and scripts."""
