"""The command handlers, one module per group of the protocol."""
