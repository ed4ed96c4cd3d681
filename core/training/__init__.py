"""Training and evaluation of default models, for `oddly model`."""
