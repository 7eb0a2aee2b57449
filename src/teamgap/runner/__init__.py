"""Turns a study into stored episodes."""
