"""Runs on the device, from inside the archive. It needs only Python's standard library: no pip, venv or network."""
