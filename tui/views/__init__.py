"""The views on the digit keys."""
