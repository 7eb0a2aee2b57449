"""Reads recorded traces of a program, for what its users asked."""
