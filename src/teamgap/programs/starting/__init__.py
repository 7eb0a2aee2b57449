"""Drafts a system file from what a folder holds."""
