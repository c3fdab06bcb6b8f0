"""Packs the monitor for a device, and takes it there. The `installer` package is the part that runs on the device."""
