"""The offline report and the viewer."""
