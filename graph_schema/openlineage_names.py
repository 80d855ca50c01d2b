"""A dataset's URN to and from OpenLineage's namespace and name."""

import re

from graph_schema.errors import InvalidInput
from graph_schema.platforms import platform_of
from graph_schema.urn import LOOPBACK, Urn

_PART = re.compile(r'"((?:[^"]|"")+)"(?=\.|$)|([^.]+)')
#: Where OpenLineage's naming convention has another scheme than ours.
_THEIR_SCHEMES = {"databricks": "unitycatalog"}


def to_openlineage(urn: Urn) -> tuple[str, str]:
    rules = urn.rules
    authority = urn.authority
    if rules.states_port and authority == urn.host:
        authority = f"{authority}:{rules.default_port}"
    scheme = _THEIR_SCHEMES.get(urn.platform, urn.platform)
    namespace = f"{scheme}://{authority}" if authority else scheme
    if rules.holds_files:
        root = "/" if urn.platform in ("file", "hdfs", "dbfs") else ""
        return namespace, root + "/".join(urn.segments)
    return namespace, ".".join(_quoted(segment) for segment in urn.segments)


def from_openlineage(namespace: str, name: str) -> Urn:
    scheme, _, authority = namespace.partition("://")
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9+.-]*", scheme):
        raise InvalidInput(f"{scheme!r} is not the scheme of an OpenLineage namespace.")
    rules = platform_of(scheme)
    if rules.on_disk:
        system = Urn.of(scheme, authority or LOOPBACK)
    else:
        system = Urn.parse(f"{scheme}://{authority}")
    if rules.holds_files:
        return system.child(*filter(None, name.split("/")))
    return system.child(*(part[2] or part[1].replace('""', '"') for part in _PART.finditer(name)))


def _quoted(segment: str) -> str:
    plain = "." not in segment and not segment.startswith('"')
    return segment if plain else '"' + segment.replace('"', '""') + '"'
