"""The APIs of model providers, for games and programs alike."""
