"""Audio files to samples: probing, decoding, excerpts and loudness."""
