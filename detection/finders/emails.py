"""Email addresses."""

import re

from detection.column import Column, Hit
from detection.finders.base import Finder

_EMAIL = re.compile(
    r"(?<![\w.%+*•#-])\w[\w.%+'-]{0,63}+@(?:[\w-]{1,63}+\.){1,8}[^\W\d_]{2,24}(?![\w@*-])"
)
_FILE_TYPES = frozenset(
    {"png", "jpg", "jpeg", "gif", "svg", "webp", "js", "css", "json", "service", "tgz", "pdf"}
)
_BLANKED = re.compile(r"(?i)(.?x{3,}.?|redacted|masked|removed|hidden|git)@")
_IN_URL = re.compile(r"://[^\s/\"',]*$")
_MESSAGE_ID = re.compile(r"\b(message|msg|content) ?id$|\bin reply to$")


class Emails(Finder):
    label = "EMAIL"
    unmistakable_name = re.compile(
        r"^(?!.*\b(by|via|opt|notify|receive|wants?|sent|verified|confirm\w*|accepts?|not)\b)"
        r".*\be ?mail( ?addr(ess)?)?$"
    )

    def find(self, column: Column) -> list[Hit]:
        if "@" not in column.text or column.name.says(_MESSAGE_ID):
            return []
        return [hit for hit in column.search(_EMAIL) if _is_address(column, hit)]

    def example(self, text: str) -> str:
        ending = text.rpartition(".")[2].lower()
        return f"***@***.{ending if len(ending) <= 3 else '***'}"


def _is_address(column: Column, hit: Hit) -> bool:
    if hit.text.rpartition(".")[2].lower() in _FILE_TYPES or _BLANKED.match(hit.text):
        return False
    if column.is_whole(hit):
        return True
    # A login in a URL, and the `user@host:/path` of scp.
    return not _IN_URL.search(column.before(hit, 200)) and column.after(hit, 2) not in (":/", ":~")
