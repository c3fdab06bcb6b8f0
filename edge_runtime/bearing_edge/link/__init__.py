"""From a sensor's bytes to snapshots."""
