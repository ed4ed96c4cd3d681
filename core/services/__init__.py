"""Use cases, one class a module. Screens, commands and protocols call these."""
