"""The terminal side of Oddly: the player's screens, the commands and remote control."""
