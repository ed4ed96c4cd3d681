"""Readers for the libraries of other players: one module per program."""
