"""Where a hit lies inside a JSON or XML value, written so that the path itself tells nothing."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from headwater_analysis.detection.catalogue import Certainty, find_values
from headwater_analysis.detection.catalogue.columns import is_personal_name
from headwater_graph.model.paths import ANY_KEY

_DEEPEST = 32
_JSON_START = re.compile(r'(?:\[\s*)*\{\s*"')
_JSON_TOKEN = re.compile(r'"((?:[^"\\]++|\\.)*+)"(\s*+:)?|[{}]', re.DOTALL)
_XML_TOKEN = re.compile(r"<(/?)(?:[\w.-]+:)?([\w.-]+)((?:[^<>\"']++|\"[^\"]*+\"|'[^']*+')*+)>")
_ATTRIBUTE = re.compile(r"""([\w.-]++)\s*=\s*(?:"[^"]*|'[^']*)$""")
#: A key that a programmer chose. Any other may be data, such as an id or a person's name.
_FIELD_NAME = re.compile(r"(?!.*\d(?:\D*\d){3})[@#$]?[^\W\d][\w.:-]{0,63}")
_PHRASE = re.compile(r"[^\W\d_]+(?: [^\W\d_]+){1,4}")


def keys_at(text: str, positions: Sequence[int]) -> list[tuple[str, ...]] | None:
    """Find the keys that lead to each position, ascending. None if the text is no document."""
    if _JSON_START.match(text) and text.endswith(("}", "]")):
        return list(_json_keys(text, positions))
    if text.startswith("<") and text.endswith(">"):
        return list(_xml_keys(text, positions))
    return None


def path_of(keys: Iterable[str]) -> str:
    """Join keys with dots. One that may be data is written as `ANY_KEY`."""
    return ".".join(_stored(key[:100]) for key in keys)


@lru_cache(maxsize=4096)
def _stored(key: str) -> str:
    is_name = _FIELD_NAME.fullmatch(key) or (_PHRASE.fullmatch(key) and is_personal_name(key))
    return key if is_name and not find_values(key, Certainty.POSSIBLE) else ANY_KEY


def _json_keys(text: str, positions: Sequence[int]) -> Iterator[tuple[str, ...]]:
    keys: list[str] = []
    tokens = _JSON_TOKEN.finditer(text)
    token = next(tokens, None)
    for position in positions:
        while token and token.end() <= position:
            if token[0] == "{":
                keys.append(ANY_KEY)
            elif keys and token[0] == "}":
                keys.pop()
            elif keys and token[2]:
                keys[-1] = token[1]
            token = next(tokens, None)
        is_in_key = token is not None and token[2] and token.start() <= position
        yield (*keys[:-1][:_DEEPEST], ANY_KEY) if is_in_key else tuple(keys[:_DEEPEST])


def _xml_keys(text: str, positions: Sequence[int]) -> Iterator[tuple[str, ...]]:
    keys: list[str] = []
    tags = _XML_TOKEN.finditer(text)
    tag = next(tags, None)
    for position in positions:
        while tag and tag.end() <= position:
            if tag[1]:
                del keys[-1:]
            elif not tag[3].endswith("/"):
                keys.append(tag[2])
            tag = next(tags, None)
        if tag and tag.start() <= position:
            attribute = _ATTRIBUTE.search(text, max(tag.start(), position - 500), position)
            yield (*keys[:_DEEPEST], tag[2], f"@{attribute[1]}" if attribute else ANY_KEY)
        else:
            yield tuple(keys[:_DEEPEST])
