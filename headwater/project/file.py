"""What `headwater.yml` declares."""

import re
from collections.abc import Callable
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path

from headwater import targets
from headwater.client import Json
from headwater.project.entries import Entry
from headwater.project.monitors import to_inputs
from headwater_graph.common.credentials import is_reference, split_credentials, with_parameters
from headwater_graph.common.errors import InvalidInput
from headwater_graph.model.queues import checked_queue
from headwater_graph.model.urn import is_urn

FILE_NAMES = ("headwater.yml", "headwater.yaml")

_SOURCE_KEYS = (
    *("name", "target", "password", "connector", "dialect", "as", "vars"),
    *("sample", "full", "billed", "every", "watch", "queue"),
)
#: As in `host=db password=...` or `ann:secret@db`, which would be taken for a path.
_OTHER_CONNECTION_STRING = re.compile(r"(?i)(password|pwd)\s*=|^[^/]*:[^/]*@|^jdbc:")


@dataclass(frozen=True, slots=True)
class DeclaredSource:
    #: The file and the line.
    place: str
    #: The API's `ScanInput`.
    request: Json


@dataclass(frozen=True, slots=True)
class Project:
    file: Path
    sources: list[DeclaredSource]
    #: As the API's `MonitorInput`.
    monitors: list[Json]


def find_file(folder: Path) -> Path | None:
    return next((folder / name for name in FILE_NAMES if (folder / name).exists()), None)


def read_project(file: Path) -> Project:
    sections = Entry.of_file(file).fields(("sources", "monitors"))
    listed = _named(sections["sources"]) if "sources" in sections else []
    with chdir(file.absolute().parent):
        sources = [DeclaredSource(entry.place, _request(name, entry)) for name, entry in listed]
    places: dict[str, str] = {}
    for source in sources:
        name = source.request["name"] or split_credentials(source.request["target"])[0]
        if name in places:
            raise InvalidInput(f"{source.place}: the same source is declared at {places[name]}.")
        places[name] = source.place
    return Project(file, sources, _monitors(sections.get("monitors")))


def _monitors(section: Entry | None) -> list[Json]:
    if section is None:
        return []
    entries = section.plain()
    try:
        return to_inputs(entries)
    except InvalidInput as error:
        raise InvalidInput(f"{section.place}: {error}") from None


def _named(section: Entry) -> list[tuple[str | None, Entry]]:
    if not section.is_mapping:
        return [(None, entry) for entry in section.items("the source")]
    named = section.fields()
    if "target" in named and named["target"].is_text:
        raise section.fault("must be a list, or hold each source under its name.")
    return list(named.items())


def _request(name: str | None, entry: Entry) -> Json:
    fields = {"target": entry} if entry.is_text else entry.fields(_SOURCE_KEYS)
    if "target" not in fields:
        raise entry.fault("has no `target`.")
    if name and "name" in fields:
        raise fields["name"].fault("cannot be given here: the source's key is its name.")
    # Read as "not billed", a slip would cost money.
    if entry.is_mapping and (billed := entry.fields().get("billed")):
        billed.flag()

    def optional(key: str, read: Callable[[Entry], object]) -> object:
        return read(fields[key]) if key in fields else None

    return {
        "name": name or optional("name", Entry.text),
        "target": _target(fields["target"], fields.get("password")),
        "connector": optional("connector", Entry.text),
        "dialect": optional("dialect", Entry.text),
        "runsIn": optional("as", lambda each: targets.database_of(_without_secrets(each))),
        "variables": optional("vars", _variables),
        "sample": optional("sample", Entry.flag),
        "full": optional("full", Entry.flag),
        "billed": optional("billed", Entry.flag),
        "everyMinutes": optional("every", _minutes),
        "watch": optional("watch", Entry.flag),
        "queue": optional("queue", _queue),
    }


def _target(target: Entry, password: Entry | None) -> str:
    address = targets.address_of(_without_secrets(target))
    if password is None:
        return address
    if not is_reference(password.text()):
        raise password.fault("must be a reference to the environment, such as ${SHOP_PASSWORD}.")
    if split_credentials(address)[1].password:
        raise password.fault("is also in the target: give it once.")
    with_password = with_parameters(address, (f"password={password.text()}",))
    if not split_credentials(with_password)[1]:
        raise password.fault("needs a target that is a server's URL.")
    return with_password


def _without_secrets(entry: Entry) -> str:
    text = entry.text()
    if not is_urn(text) and _OTHER_CONNECTION_STRING.search(text):
        raise entry.fault("must be a path, or a URL like postgresql://user@host/database.")
    address, credentials = split_credentials(text)
    if not credentials.are_references():
        raise entry.fault(
            "holds a credential. Put it in the environment, and write ${NAME} in its place."
        )
    if "${" in address:
        raise entry.fault("has a ${NAME} that is no password or token: only those are replaced.")
    return text


def _variables(entry: Entry) -> list[str]:
    settings = []
    for name, value in entry.fields().items():
        if not value.is_text:
            raise value.fault("must be a text. Write a list as JSON, in quotes.")
        settings.append(f"{name}={value.node.value}")
    return settings


def _queue(entry: Entry) -> str:
    name = entry.text()
    try:
        return checked_queue(name)
    except InvalidInput as error:
        raise entry.fault(f"cannot be used. {error}") from None


def _minutes(entry: Entry) -> int:
    try:
        return targets.minutes_of(entry.text())
    except InvalidInput:
        raise entry.fault(f"must be {targets.INTERVAL}.") from None
