"""The device's subcommands, one a file. Each imports its work when called, so that `--help` stays quick."""
