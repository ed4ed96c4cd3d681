"""A server for version 0.23.5 of the MPD protocol, as an adapter over the services."""
