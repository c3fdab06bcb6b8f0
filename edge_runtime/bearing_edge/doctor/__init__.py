"""Checks of everything between the accelerometer and the disk, each with its fix."""
