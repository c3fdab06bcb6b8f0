"""The replay rig: a recording played as a sensor, with link faults."""

FAULTS = (
    "flip",
    "lose-bytes",
    "repeat-bytes",
    "lose-frame",
    "repeat-frame",
    "garbage",
    "boot-text",
    "stall",
    "unplug",
    "reboot",
    "rate",
    "channels",
    "wrap",
)
