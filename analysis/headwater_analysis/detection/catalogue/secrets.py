"""Keys, tokens and passwords in text. Randomness alone proves nothing: every hash and id has it."""

import re
from collections.abc import Iterator

from headwater_analysis.detection.catalogue.found import PSEUDONYM, Certainty, Found, is_mask
from headwater_analysis.detection.re2_syntax import conditions, loosened
from headwater_graph.common.secret_names import is_secret_name

#: Each expression is tried only where one of its cues occurs.
_TOKEN_FORMS = {
    ("AKIA", "ASIA"): r"(?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Za-z0-9])",
    # As a platform that ignores case has it in a name, from which it is easily had back.
    ("akia",): r"akia(?=[a-z]*[0-9])[a-z0-9]{16}(?![A-Za-z0-9])",
    ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"): r"gh[pousr]_[A-Za-z0-9]{30,}",
    ("github_pat_",): r"github_pat_\w{30,}",
    ("glpat-",): r"glpat-[\w-]{20,}",
    ("xox", "xapp-"): r"(?:xox[abeprs]|xapp)-(?=[\w-]{0,40}[0-9])[\w-]{10,}",
    ("hooks.slack.com",): r"(?<=hooks\.slack\.com/)(?:services|workflows|triggers)/[\w/]{20,}",
    ("/api/webhooks/",): r"(?<=/api/webhooks/)[0-9]{10,}/[\w-]{40,}",
    (".office.com/webhook",): r"(?<=\.office\.com/)webhook(?:b2)?/[\w@/-]{60,}",
    ("k_live_", "k_test_", "whsec_"): r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{10,}",
    ("sk-",): r"(?<!-)sk-(?=[\w-]{0,60}(?:[A-Z]|[a-z0-9]{20}))(?=[\w-]{0,60}[0-9])[\w-]{24,}",
    ("AIza",): r"AIza[\w-]{35}",
    ("ya29.", "GOCSPX-"): r"(?:ya29\.|GOCSPX-)[\w-]{24,}",
    ("SG.",): r"SG\.[\w-]{20,24}\.[\w-]{40,}",
    ("npm_", "hf_"): r"(?:npm|hf)_[A-Za-z0-9]{34,}",
    # Headwater's own.
    ("hw_",): r"hw_(?=[\w-]{0,42}[A-Z]|[a-z0-9]{20})[\w-]{40,}",
    ("pypi-AgE",): r"pypi-AgE[\w-]{40,}",
    ("ATATT3",): r"ATATT3[\w=-]{40,}",
    ("shpat_", "shpss_", "dop_v1_", "dapi"): r"(?:shpat_|shpss_|dop_v1_|dapi)[0-9a-f]{32,}",
    ("sq0", "hvs."): r"(?:sq0(?:atp|csp)-|hvs\.)[\w-]{22,}",
    ("AccountKey=",): r"(?<=AccountKey=)[A-Za-z0-9+/]{40,}=*",
    ("eyJ",): r"(?<![_-])eyJ[\w-]{8,}+\.[\w-]{7,}+\.[\w-]*",
    ("$2", "$argon2", "$6$"): r"\$(?:2[abxy]|argon2(?:id|i|d)|6)\$[\w$./+=,]{20,}",
    ("pbkdf2", "SCRAM-SHA"): r"(?:pbkdf2[_-]sha[0-9]+|SCRAM-SHA-256)\$[\w$:./+=]{20,}",
}
_TOKENS = {
    cues: re.compile(rf"(?<![A-Za-z0-9]){form}", re.ASCII) for cues, form in _TOKEN_FORMS.items()
}
TOKEN_CUE = re.compile("|".join(re.escape(cue) for cues in _TOKENS for cue in cues))
_AUTHORIZATION = re.compile(
    r"(?i:authorization[\"']?:\s*+[\"']?(?:basic|bearer|token)\s++)([^\s\0'\"*]++)"
    r"|Bearer ([\w.~+/=-]{12,})|Basic ([A-Za-z0-9+/]{16,}=*)"
)
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----((?:[^-'\"*\0]|-(?!-))*+)"
)
_KEY_LINE_IN_COMMENT = re.compile(r"\s*+-- ?+[ \t]*+([A-Za-z0-9+/=]++)[ \t]*+(?=\n|\Z)")

_URL = re.compile(r"""(?<![\w+.-])([a-zA-Z][\w+.-]{0,30}+)://([^\s\0'"`]*+)""")
_USER_INFO = re.compile(r"([^/?#]*)@|([^/?#:@]*:(?!\d+(?:/|$))[^@]*)@")
_SIGNED = re.compile(
    r"(?i)[?&](?:(sig|signature|[\w-]{0,30}-signature)|key|code"
    r"|[\w-]{0,30}(?:-credential|token|accesskeyid))=([^&]*+)"
)
_ORACLE_LOGIN = re.compile(r"(?i)(?<=:thin:)\w+/([^\s\0@'\"]+)(?=@)")

_VALUE = r"""(?:'([^'\n\0]*+)|"([^"\n\0]*+)|\{([^{}\n\0]*+)|([^\s\0;,&'"(){}*\\]++))"""
#: The group of `_VALUE` that has no quotes.
_BARE = 4
_SETTING_CUE = re.compile(
    r"pass|pw|secret|token|cred|key|salt|pepper|sas|signat|pin|cv[vc]|identified"
)
#: How far a name reaches from its cue, and a phrase beyond that.
_REACH, _LONGEST_PHRASE = 110, 500
_NAME_AND_SIGN = re.compile(
    r"""(?<![\w.-])((?:(?i:api|access|secret|private) )?+[\w.-]{2,100}+)"""
    r"""\\?["']?[ \t]*+(:=|=>|[=:])"""
)
_VALUE_AFTER_SIGN = re.compile(rf"[ \t]*+\\?{_VALUE}")
_SAID_NAMES = r"pass(?:word|wd|phrase)|pwd|secret|api[_ -]?key"
_PHRASE = re.compile(
    r"(?i)\b(?:(?:pass(?:word|wd|phrase)|pwd|secret|token|credentials?|api[_ -]?key"
    r"|(?:access|secret|private|master|symmetric)[_ ]key(?:_id)?)[ \t]++(?=['\"])"
    rf"|({_SAID_NAMES})[ \t]+(?:is|was)[ \t]++"
    r"(?=['\"]|[^\s\0]{0,40}[\d@#$%^+=]|(?-i:[A-Za-z][a-z]+[A-Z]))"
    rf"|identified[ \t]+by[ \t]++(?=['\"]|\S{{0,40}}[\d;])|(?-i:IDENTIFIED BY )){_VALUE}"
)
#: Under these names, a value is enough to label its column.
_CREDENTIAL_NAME = re.compile(
    r"(?i)(?:passw(?:or)?d|pwd|secret(?:_?access)?(?:_?key)?|api[_-]?key"
    r"|(?:access|auth|refresh|api)[_-]?token)$"
)
#: Other names, such as `pass` and `pin`, are also ordinary words.
_UNAMBIGUOUS_NAME = re.compile(
    r"(?i)(?:pass(?:word|wd|phrase)|pwd|secret|token|credentials?|key|id)$"
)
_NO_VALUE = re.compile(
    r"%[sLI]|[$:@?]\w*|\$\{\w+\}?|(?i:an?|the|see|is|null|none|true|false|values|password"
    r"|basic|bearer)"
)
_PLACEHOLDER = re.compile(
    r"(?i)[*x•#._-]+|.{0,8}[*•]{3,}.*|[<\[{].*[>\]}]|\$\{.*\}|\$[A-Z_]+|%\(?\w*\)?s|%\w+%"
    r"|redacted|masked|hidden|removed|null|none|n/a|true|false|yes|no|(?-i:PASSWORD|SECRET|TOKEN)`?\.?"
)
_NOT_A_SECRET = re.compile(r"\d{4}-\d\d-\d\d.*|.{1,3}|arn:.*|(\w+ ){4,}.*|vault:.*|/[a-z_/.-]+")
_WORD = re.compile(r"[A-Za-z][a-z-]*[.!?)]*|\d+-[a-z]+")
_CODE = re.compile(r"[a-z]+(?:_[a-z]+)+\.?")
#: What a program assigns, as in `password = self.password` and `password: Optional[str]`.
_VARIABLE = re.compile(
    r"(?i)[a-z_.]*(?:[a-z]\.[a-z_]|_|passw|pwd|secret|token|key)[a-z_.]*[:\]]?$|[a-z_.]+\[|none\b"
)
_PASSWORD_LIKE = re.compile(r"(?=.*[A-Za-z])(?=.*(?:[0-9]|[!@#$%^&*?+=~]))[!-~]{6,64}")


def secrets(text: str) -> Iterator[Found]:
    """Find secrets by their form, their place in a URL or a word before them."""
    yield from _tokens(text)
    if "://" in text or ":thin:" in text:
        yield from _in_urls(text)
    # Where lowering changes its length, positions would shift.
    lower = text.lower() if text.isascii() else text.encode("ascii", "replace").decode().lower()
    for start, end in _around_cues(lower):
        yield from _settings(text, start, end)
        for match in _PHRASE.finditer(text, start, end + _LONGEST_PHRASE):
            is_prose = bool(match[1]) and _can_be_sure(match[match.lastindex or 0])
            yield from value_of(match, Certainty.SURE if is_prose else Certainty.LIKELY)
    if "bearer " in lower or "basic " in lower or "authorization" in lower:
        yield from _authorizations(text)


def sure_secret_cues() -> list[str]:
    """List RE2 expressions, of which one matches wherever `secrets` is sure of one."""
    return [
        *map(loosened, (*_TOKENS.values(), _PRIVATE_KEY, _ORACLE_LOGIN, _AUTHORIZATION)),
        r"""://[^\s'"`/]*:[^\s'"`/]+@""",
        loosened(_CREDENTIAL_NAME) + r"""\\?["']?[ \t]*[=:]""",
        rf"(?i:(?:{_SAID_NAMES})[ \t]+(?:is|was)[ \t])",
    ]


def value_of(match: re.Match[str], certainty: Certainty) -> Iterator[Found]:
    """Yield the match's last group as a secret, unless it is a variable or blanked already."""
    group = match.lastindex or 0
    if not is_mask(match[group]) and not _NO_VALUE.fullmatch(match[group].strip()):
        is_example = _PLACEHOLDER.fullmatch(match[group])
        yield Found(*match.span(group), "SECRET", Certainty.POSSIBLE if is_example else certainty)


def may_be_secret(value: str) -> bool:
    """Whether it could be one, which a placeholder, a date, a path or a sentence cannot."""
    return not _PLACEHOLDER.fullmatch(value) and not _NOT_A_SECRET.fullmatch(value)


def no_secret_forms() -> str:
    """Write an RE2 expression for the whole ASCII values of which `may_be_secret` is false."""
    return "|".join(conditions(form)[0][0] for form in (_PLACEHOLDER, _NOT_A_SECRET))


def is_word(value: str) -> bool:
    return _WORD.fullmatch(value) is not None


def looks_like_password(value: str) -> bool:
    """Whether it mixes letters with digits or marks, as people's passwords do. So do many ids."""
    return _PASSWORD_LIKE.fullmatch(value) is not None


def _can_be_sure(value: str) -> bool:
    return len(value) >= 6 and may_be_secret(value)


def _tokens(text: str) -> Iterator[Found]:
    for cues, form in _TOKENS.items() if TOKEN_CUE.search(text) else ():
        for match in form.finditer(text) if any(cue in text for cue in cues) else ():
            is_example = re.search(r"[xX]{8}", match[0])
            yield Found(*match.span(), "SECRET", Certainty.LIKELY if is_example else Certainty.SURE)
    for key in _PRIVATE_KEY.finditer(text) if "PRIVATE KEY" in text else ():
        yield from value_of(key, Certainty.SURE)
        line: re.Match[str] | None = key
        while line and (line := _KEY_LINE_IN_COMMENT.match(text, line.end())):
            yield from value_of(line, Certainty.SURE)


def _authorizations(text: str) -> Iterator[Found]:
    for match in _AUTHORIZATION.finditer(text):
        value = match[match.lastindex or 0]
        if len(value) >= 20 and any(map(str.isdigit, value)):
            yield from value_of(match, Certainty.SURE)
        else:
            is_prose = not match[1] and is_word(value)
            yield from value_of(match, Certainty.POSSIBLE if is_prose else Certainty.LIKELY)


def _in_urls(text: str) -> Iterator[Found]:
    for login in _ORACLE_LOGIN.finditer(text):
        yield from value_of(login, Certainty.SURE)
    for url in _URL.finditer(text):
        start, rest = url.start(2), url[2]
        if user := _USER_INFO.match(rest):
            yield from _in_user_info(user[0][:-1], start, url[1])
        if "?" in rest and (parameters := list(_SIGNED.finditer(rest))):
            end = start + len(rest.rstrip(";,)"))
            yield Found(start + rest.index("?") + 1, end, "SECRET", Certainty.POSSIBLE)
            for each in parameters:
                if (each[1] or len(each[2]) >= 16) and not is_mask(each[2]):
                    yield Found(
                        start + each.start(2), start + each.end(2), "SECRET", Certainty.LIKELY
                    )


def _in_user_info(info: str, start: int, scheme: str) -> Iterator[Found]:
    name, colon, password = info.partition(":")
    # On the web a name alone may be a token. Elsewhere it is a name, such as Azure's container.
    if colon or scheme.lower().endswith(("http", "https")):
        yield Found(start, start + len(name), "SECRET", Certainty.POSSIBLE)
    if password:
        if is_mask(password) or _PLACEHOLDER.fullmatch(password):
            certainty = Certainty.POSSIBLE
        else:
            certainty = Certainty.LIKELY if "/" in password else Certainty.SURE
        yield Found(start + len(name) + 1, start + len(info), "SECRET", certainty)


def _settings(text: str, start: int, end: int) -> Iterator[Found]:
    for setting in _NAME_AND_SIGN.finditer(text, start, end):
        is_new = setting.start() >= start and is_secret_name(PSEUDONYM.sub("", setting[1]))
        if is_new and (match := _VALUE_AFTER_SIGN.match(text, setting.end())):
            start = match.end()
            if certainty := _certainty(text, setting, match):
                yield from value_of(match, certainty)


def _around_cues(lower: str) -> Iterator[tuple[int, int]]:
    """The stretches of a text that may name a secret. In a long text, they are few."""
    start = end = 0
    for cue in _SETTING_CUE.finditer(lower):
        if cue.start() - _REACH > end:
            if end:
                yield start, end
            start = cue.start() - _REACH
        end = cue.end() + _REACH
    if end:
        yield start, end


def _certainty(text: str, setting: re.Match[str], match: re.Match[str]) -> Certainty | None:
    name, sign, value = setting[1], setting[2], match[match.lastindex or 0]
    is_quoted = match.lastindex != _BARE
    # "Password: expired" is prose; `password=opensesame` and its form in JSON are not.
    is_prose = sign == ":" and not is_quoted and is_word(value)
    if _CREDENTIAL_NAME.search(name) and _can_be_sure(value) and not is_prose:
        is_code = not is_quoted and (text.startswith("(", match.end()) or _VARIABLE.match(value))
        return Certainty.LIKELY if is_code else Certainty.SURE
    # A folder of a partitioned table looks like a setting.
    if text.endswith("/", 0, setting.start()):
        return None
    # An error's code, as in "the token: invalid_auth", and a limit, as in `max_tokens=100`.
    is_other = (sign == ":" and _CODE.fullmatch(value)) or name.endswith("okens")
    if not is_prose and not is_other and len(value) > 2:
        return Certainty.LIKELY
    return Certainty.POSSIBLE if _UNAMBIGUOUS_NAME.search(name) else None
