"""Reports from files: JSON Lines, and what Bugzilla, Jira and spreadsheets export."""

from bot.exports.reader import read_rows
from bot.exports.rows import BadRow, ColumnChoices, Row

__all__ = ["BadRow", "ColumnChoices", "Row", "read_rows"]
