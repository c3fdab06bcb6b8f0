"""`informer`: a forecast of the waveform, 500 samples in one pass."""
