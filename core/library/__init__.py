"""Files become tracks: scanning, tags, identity, queries and playlist files."""
