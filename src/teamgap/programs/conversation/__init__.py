"""Tasks of several turns, with a user who is scripted or played by a model."""
