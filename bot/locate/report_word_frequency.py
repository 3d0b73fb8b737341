"""How usual a word is in the bug reports of any project. "Expected" is rare in code, not here."""

import json
from functools import cache

from bot.locate.learned.scorer import SHIPPED
from bot.locate.query import terms_of

SHIPPED_WORDS = SHIPPED / "everyday.json"


@cache
def everyday_words() -> dict[int, float]:
    """By term: from 0 for a rare word to 1 for one that is in every report."""
    hundredths = json.loads(SHIPPED_WORDS.read_text())
    return {terms_of(word.encode())[-1]: value / 100 for word, value in hundredths.items()}
