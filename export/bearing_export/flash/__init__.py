"""Writes the sensor's firmware to a board."""
