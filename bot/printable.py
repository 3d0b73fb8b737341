"""Users' text, made safe to show on one line."""


def one_line(text: str) -> str:
    """Blanks line breaks and the control characters that could drive a terminal."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else " " for character in text)
