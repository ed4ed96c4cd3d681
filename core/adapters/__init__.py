"""Translates between the services and other programs: the control socket, MPRIS and the hook."""
