"""The monitor: all that runs on the device."""
