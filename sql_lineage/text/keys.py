"""A statement's identity."""

import hashlib
from collections.abc import Sequence


def statement_key(sql: str, dialect: str, context: Sequence[str] = ()) -> str:
    words = [*context, *sql.lower().rstrip("; \n").split()]
    return hashlib.blake2b(repr(words).encode(), digest_size=16).hexdigest()
