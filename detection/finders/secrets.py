"""Keys, tokens and passwords. Randomness alone proves nothing: every hash and id has it."""

import re

from detection.column import Column, Hit
from detection.finders.base import Finder

#: Each expression is tried only where one of its cues occurs.
_FORMS = {
    ("AKIA", "ASIA"): r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"): r"\bgh[pousr]_[A-Za-z0-9]{30,}",
    ("github_pat_",): r"\bgithub_pat_\w{40,}",
    ("glpat-",): r"\bglpat-[\w-]{20,}",
    ("xox", "xapp-"): r"\b(?:xox[abeprs]|xapp)-[0-9][\w-]{14,}",
    ("hooks.slack.com",): r"hooks\.slack\.com/services/\w+/\w+/\w{16,}",
    ("k_live_", "k_test_", "whsec_"): r"\b(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}",
    ("sk-",): r"(?<![\w-])sk-(?=[\w-]{0,60}[A-Z])(?=[\w-]{0,60}[0-9])[\w-]{32,}",
    ("AIza",): r"\bAIza[\w-]{35}",
    ("ya29.", "GOCSPX-"): r"\b(?:ya29\.|GOCSPX-)[\w-]{24,}",
    ("SG.",): r"\bSG\.[\w-]{20,24}\.[\w-]{40,}",
    ("npm_", "hf_"): r"\b(?:npm|hf)_[A-Za-z0-9]{34,}",
    ("pypi-AgE",): r"\bpypi-AgE[\w-]{40,}",
    ("shpat_", "shpss_", "dop_v1_", "dapi"): r"\b(?:shpat_|shpss_|dop_v1_|dapi)[0-9a-f]{32,}",
    ("sq0", "hvs."): r"\b(?:sq0(?:atp|csp)-|hvs\.)[\w-]{22,}",
    ("AccountKey=",): r"AccountKey=[A-Za-z0-9+/]{40,}",
    ("PRIVATE KEY",): r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY",
    ("eyJ",): r"(?<![\w-])eyJ[\w-]{8,}+\.eyJ[\w-]{4,}+\.[\w-]{10,}",
    ("$2",): r"\$2[abxy]\$[0-9]{2}\$[./A-Za-z0-9]{53}",
    ("$argon2", "pbkdf2", "$6$"): r"(?:\$argon2(?:id|i|d)|pbkdf2[_-]sha\d+|\$6)\$[^\s\0]{30,}",
    ("Bearer ", "Basic "): r"\b(?:Bearer|: Basic) (?=[\w.~+/-]{0,40}[0-9])[\w.~+/-]{20,}",
}
_EXPRESSIONS = {cues: re.compile(form, re.ASCII) for cues, form in _FORMS.items()}
_URL_PASSWORD = re.compile(r"://[^\s\0/:@\"]{0,100}+:([^\s\0/@\"]{1,200}+)@[\w\[]")
_ASSIGNED = re.compile(
    r"(?i)(?:passw(?:or)?d|pwd|secret(?:_?access)?(?:_?key)?|api[_-]?key"
    r"|(?:access|auth|refresh|api)[_-]?token)"
    r"(?:[\"']? {0,2}[:=] {0,2}| is )[\"']?([^\s\0\"',;&]{6,200})"
)
_ASSIGNED_CUES = ("passw", "pwd", "secret", "key", "token")
_PLACEHOLDER = re.compile(
    r"(?i)[*x•#._-]+|.{0,8}[*•]{3,}.*|[<\[{].*[>\]}]|\$\{.*\}|\$[A-Z_]+|%\(?\w*\)?s|%\w+%"
    r"|redacted|masked|hidden|removed|null|none|n/a|true|false|yes|no"
)
_NAME = re.compile(
    r"\b(pass ?(word|wd|phrase|code)|pwd|pw|passwort|contrasena|senha|mot de passe|secret"
    r"|(api|secret|private|access|signing|encryption) ?key"
    r"|(access|refresh|auth|api|bearer|session|oauth|reset|bot|security) ?token)"
    r"( ?(hash|hashed|digest|enc|encrypted|plain|plaintext|text|value|md|sha))?s?$"
)
_TABLE = re.compile(r"\b(api|access|o?auth|refresh|reset) (key|token)s?$|\bsessions?$")
_QUESTION = re.compile(
    r"^(is|has|needs?|must|requires?|use|show|num|force)\b|\b(change|forgot|masked|redacted)\b"
)
_NOT_A_SECRET = re.compile(r"\d{4}-\d\d-\d\d.*|.{1,3}|arn:.*|(\w+ ){4,}.*|vault:.*|/[a-z_/.-]+")


class Secrets(Finder):
    label = "SECRET"
    unmistakable_name = re.compile(
        r"^(?!.*\b(change|forgot|reset|requires?|needs?)\b)"
        r".*\b(pass ?(word|wd|phrase)|(api|secret|private) ?key|secret access key"
        r"|(client|api|app|webhook|totp) secret|(access|refresh|auth|api|bearer) ?token)$"
    )

    def find(self, column: Column) -> list[Hit]:
        return sorted(_by_form(column) + _by_name(column))

    def judge(self, column: Column) -> list[Hit]:
        named = _by_name(column)
        return sorted(_by_form(column) + (named if len(named) >= len(column.texts) / 2 else []))

    def example(self, text: str) -> str:
        return "********"


def _by_form(column: Column) -> list[Hit]:
    if not column.has_shape(b"a"):
        return []
    hits = [
        hit
        for cues, expression in _EXPRESSIONS.items()
        if any(cue in column.text for cue in cues)
        for hit in column.search(expression)
        if not re.search(r"[xX*]{8}", hit.text)
    ]
    if "://" in column.text and "@" in column.text:
        hits += [h for h in column.search(_URL_PASSWORD, 1) if not _PLACEHOLDER.fullmatch(h.text)]
    if any(cue in column.lower for cue in _ASSIGNED_CUES):
        hits += [hit for hit in column.search(_ASSIGNED, 1) if _is_assigned_secret(column, hit)]
    return hits


def _is_assigned_secret(column: Column, hit: Hit) -> bool:
    if _PLACEHOLDER.fullmatch(hit.text) or _NOT_A_SECRET.fullmatch(hit.text):
        return False
    # "Password: expired" is prose; `password=opensesame` and its form in JSON are not.
    is_word = re.fullmatch(r"[A-Za-z][a-z-]*[.!?)]*|\d+-[a-z]+", hit.text)
    return not is_word or column.before(hit, 1) in ("=", '"')


def _by_name(column: Column) -> list[Hit]:
    name = column.name
    held_by_table = name.words in ("token", "key") and _TABLE.search(name.table_words)
    if not held_by_table and (not name.says(_NAME) or name.says(_QUESTION)):
        return []
    return [
        hit
        for hit in column.whole_values()
        if not _PLACEHOLDER.fullmatch(hit.text) and not _NOT_A_SECRET.fullmatch(hit.text)
    ]
