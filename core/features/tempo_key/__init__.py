"""Tempo and key estimation."""
