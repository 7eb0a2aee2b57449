"""The few tables and figures that a paper prints."""
