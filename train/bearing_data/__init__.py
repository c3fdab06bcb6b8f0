"""Recordings, public data sets and the bearing simulator."""
