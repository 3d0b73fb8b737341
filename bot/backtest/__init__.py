"""Showing a team how the bot would have done on its own history."""
