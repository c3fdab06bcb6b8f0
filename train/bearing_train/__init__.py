"""Models in PyTorch, with their training, tuning and evaluation."""
