"""A script with its credentials and personal values blanked."""

import re


def redact(text: str, dialect: str) -> str:
    return re.sub(r"(?i)(password\s*=?\s*)'[^'\n]*'", r"\1'***'", text)
