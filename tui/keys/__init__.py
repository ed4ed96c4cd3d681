"""The action table, the user's keymap, and the bindings and hints derived from both."""
