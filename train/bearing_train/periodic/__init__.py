"""Fraction of life left from expert features, by periodic identification."""
