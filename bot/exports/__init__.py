"""Reports from files: JSON Lines, and what Bugzilla, Jira and spreadsheets export."""

from bot.exports.reader import read_rows
from bot.exports.rows import BadRow, Row

__all__ = ["BadRow", "Row", "read_rows"]
