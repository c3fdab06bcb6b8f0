"""Signal processing in float32, shared by the device and by training."""
