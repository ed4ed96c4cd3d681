"""Widgets for the current track: the bar with its waveform, and the cover."""
