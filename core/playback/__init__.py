"""Tracks become sound: one PCM stream into libVLC."""
