"""Speed, memory and accuracy figures for the docs. Run `make benchmark`, or `python -m benchmarks NAME...`."""
