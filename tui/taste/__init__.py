"""Taste training in the player: questions, invitations, the listening test and the Taste view."""
