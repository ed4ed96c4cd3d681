"""The shell commands, one module each."""
