"""Submitting listens to ListenBrainz and Last.fm."""
