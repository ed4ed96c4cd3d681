"""Everything that Oddly does, with no knowledge of terminals."""
