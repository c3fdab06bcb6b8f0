"""Subcommands that export, deploy and flash."""
