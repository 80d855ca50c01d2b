"""Why a file was not read. Each message is a clause that quotes nothing of the file."""


class BadFile(Exception):
    """It is damaged, or past a limit. What an earlier scan found in it is kept."""


class OverLimit(BadFile):
    """The outermost file has unpacked to too much, so nothing more of it is read."""


class Opaque(BadFile):
    """A sound file that shows nothing to read: an image, an encrypted file, an unknown format."""


class OtherFormat(BadFile):
    """A reader of text says, before its first piece, that the text is not in its format."""


def cause_without_content(error: Exception) -> str:
    """Say why reading failed, without the library's message, which may quote the file."""
    if isinstance(error, BadFile):
        return str(error)
    if isinstance(error, PermissionError):
        return "permission denied"
    if isinstance(error, FileNotFoundError):
        return "it is not there"
    return f"it is damaged, or reading it failed ({type(error).__name__})"
