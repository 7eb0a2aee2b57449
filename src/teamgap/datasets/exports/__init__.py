"""Reads the test sets of other tools as tasks."""
