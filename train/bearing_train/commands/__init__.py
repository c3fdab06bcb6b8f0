"""Subcommands that train and score models."""
