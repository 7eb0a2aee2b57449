"""Brings every connection of a worker to teamgap, and tells the model calls among its requests from all else."""
