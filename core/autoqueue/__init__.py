"""Track selection: distances become mixes and the automatic entries of the queue."""
