"""Subcommands that act as a sensor."""
