"""Samples become a vector: descriptors, learnt layers and the worker pool."""
