"""From a checkpoint to a bundle: convert, quantize, check against PyTorch, write."""
