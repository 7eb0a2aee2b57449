"""The rules of play as pure data and generators. Nothing here does I/O."""
