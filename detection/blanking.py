"""Taking card numbers and secrets out of what people write."""

import re

from detection.column import Column
from detection.finders.card_numbers import has_issuer, long_numbers, passes_luhn
from detection.finders.secrets import Secrets
from detection.names import parse_name
from detection.texts import MAX_TEXT_LENGTH

#: Where a finder marks only how a secret begins, and our own tokens.
_WHOLE_SECRETS = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY.*?(?:-----END [A-Z ]{0,40}-----|\Z)|\bhw_[\w-]{40,}",
    re.DOTALL,
)
_QUOTED = r"""'[^']{1,500}'|"[^"]{1,500}\""""
#: Too eager for a column of data, but in a note a miss costs more than a false alarm.
_INTRODUCED_SECRETS = re.compile(
    rf"""(?ix)
      (?:passw(?:or)?d|pwd|passphrase|secret|token|api_?key)["']?\s?
      (?:=\s?({_QUOTED}|[^\s&;,]+)|:\s?({_QUOTED}))
    | (?:password|identified\s+by)\s+({_QUOTED})
    | authorization:\s*(?:basic|bearer)\s+(\S+)
    """
)
_BETWEEN_DIGITS = re.compile(r"(?<=\d)[\t\r\n]{1,2}(?=\d{4}(?!\d))")


def blank(text: str) -> tuple[str, list[str]]:
    """The text without them, and the labels of what was taken out.

    Unlike a column, a note has no other rows to judge by, so any valid card number goes.
    """
    if len(text) > MAX_TEXT_LENGTH:
        raise ValueError("The text is too long to be examined whole.")
    # A column drops the space around a value, which would shift every position.
    offset = len(text) - len(text.lstrip())
    # A pasted card number may be split by tabs or wrapped over a line.
    column = Column(parse_name(""), (_BETWEEN_DIGITS.sub(lambda gap: " " * len(gap[0]), text),))
    cards = [
        hit for hit, digits in long_numbers(column) if has_issuer(digits) and passes_luhn(digits)
    ]
    spans = [(hit.start + offset, hit.end + offset, "CARD_NUMBER") for hit in cards]
    spans += [(hit.start + offset, hit.end + offset, "SECRET") for hit in Secrets().find(column)]
    spans += [(*match.span(), "SECRET") for match in _WHOLE_SECRETS.finditer(text)]
    spans += [(*m.span(m.lastindex or 0), "SECRET") for m in _INTRODUCED_SECRETS.finditer(text)]
    parts, done = [], 0
    for start, end, label in sorted(spans):
        if start >= done:
            parts += [text[done:start], f"[{label} blanked]"]
        done = max(done, end)
    return "".join(parts) + text[done:], sorted({label for *_, label in spans})
