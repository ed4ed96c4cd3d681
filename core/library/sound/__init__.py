"""The words for how music sounds, and the scores of tracks for them."""
