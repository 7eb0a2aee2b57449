"""One module for each API. `wire/formats.py` lists them."""
