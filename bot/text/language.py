"""Whether prose is English, the only language that the models know."""

import re

from bot.text.words import word_set

_SAMPLE_CHARACTERS = 1_000
_MIN_WORDS = 3
_OTHER_SCRIPT = re.compile(r"[^\W\d_\x00-\u024f\u1e00-\u1eff]")
_LATIN_LETTER = re.compile(r"[A-Za-z]")
_WORD = re.compile(r"(?<![^\s'\u2019(¿¡])[^\W\d_][^\W\d_A-Z]*+(?=[\s'\u2019),:;!?]|\.(?!\w)|$)")
# Words that other languages share, such as "a", "in" and "is", are on neither list.
_ENGLISH = word_set(
    """
    about after and are be been but can does for from has have if it not of should that the there
    this to when which while with without would you
    """
)
_FOREIGN = word_set(
    """
    der das und ist nicht ein eine einer beim wenn wird werden nach mit von auf für ich sich dem im
    zu bei kann keine le les une est pas dans pour sur avec qui que des du je ne lors quand après
    au aux el los las una por para con cuando al del se la de en es pero não uma ao da quando com
    em il di che della dopo gli è viene het een niet van wordt bij och att inte är på det ikke når
    nie się jest przy po na że při není bir ve için bu değil yang tidak dan saat dengan không khi
    và ei kun
    """
)


def is_english(prose: str) -> bool:
    """True unless there is evidence of another language: terse titles and jargon are English."""
    sample = prose[:_SAMPLE_CHARACTERS]
    if not sample.isascii() and _is_in_another_script(sample):
        return False
    words = [word.lower() for word in _WORD.findall(sample)]
    english = sum(word in _ENGLISH for word in words)
    foreign = sum(word in _FOREIGN or not word[1:].isascii() for word in words)
    if len(words) < _MIN_WORDS or english >= max(foreign, 1):
        return True
    if foreign >= max(3, len(words) / 5):
        return False
    return _unknown_share(words) <= (0.5 if foreign else 0.8)


def _is_in_another_script(sample: str) -> bool:
    # Identifiers stay Latin in any language, and one ideograph says as much as several letters.
    return 4 * len(_OTHER_SCRIPT.findall(sample)) > len(_LATIN_LETTER.findall(sample))


def _unknown_share(words: list[str]) -> float:
    import simplemma

    unknown = sum(word in _FOREIGN or not simplemma.is_known(word, "en") for word in words)
    return unknown / len(words)
