"""The built-in environments. They are reached only through their entry points."""
