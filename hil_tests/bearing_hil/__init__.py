"""The replay rig: a recording played as a sensor, with link faults."""
