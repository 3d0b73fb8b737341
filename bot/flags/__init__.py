"""What in a report cannot wait, whatever its class."""

from bot.flags.flagger import find_flags

__all__ = ["find_flags"]
