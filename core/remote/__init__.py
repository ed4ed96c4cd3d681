"""Screens that attach to the daemon: both ends of their protocol."""
