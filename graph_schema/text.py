"""Text that can be stored and sent."""


def valid_text(text: str) -> str:
    """A file name that is not UTF-8 holds halves of surrogate pairs. Each becomes a `?`."""
    return text if text.isascii() else text.encode(errors="replace").decode()
