"""Subcommands that read recordings."""
