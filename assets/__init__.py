"""The default model and its provenance."""
