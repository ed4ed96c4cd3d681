"""Question selectors. `protocol.py` has their interface."""
