"""The Informer that both of its papers share, and the sequence networks that they compare it with."""
