"""Learners, which fit a metric to answers. `protocol.py` has their interface."""
