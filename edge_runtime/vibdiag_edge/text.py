"""Users' text on its way to a terminal."""


def printable(text: str) -> str:
    """Replace control characters, so that a label or file name cannot drive the terminal."""
    return "".join(["?" if c < " " or "\x7f" <= c <= "\x9f" else c for c in text])
