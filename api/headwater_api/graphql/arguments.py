"""Blanking the arguments of every GraphQL field, before its resolver or the audit log sees them.

Prose loses its sensitive values. A name gets the pseudonyms that a scan gave it, so it is found as
the user knows it. An argument that is listed nowhere is taken for a name, so none can be forgotten.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from inspect import isawaitable
from typing import Any

from graphql import (
    GraphQLInputObjectType,
    GraphQLObjectType,
    GraphQLResolveInfo,
    GraphQLSchema,
    GraphQLString,
    GraphQLType,
    get_named_type,
)

from headwater_analysis.detection import MAX_TEXT_LENGTH
from headwater_analysis.detection.blanking import blank
from headwater_analysis.detection.catalogue.contacts import emails
from headwater_analysis.detection.fields import PROSE, names_a_person
from headwater_analysis.detection.pseudonyms import Pseudonyms
from headwater_analysis.detection.variables import blanked_variables
from headwater_api.concurrency.threads import off_loop
from headwater_api.graphql.context import Context
from headwater_graph.common.errors import InvalidInput
from headwater_graph.model.urn import is_urn
from headwater_graph.store.access import people
from headwater_graph.store.reads import asset_reads
from headwater_graph.store.reads.snapshot import Snapshot

#: These are sealed and never stored in the clear, or are Headwater's own text.
_SEALED = frozenset({"password", "url", "contentBase64", "lookFor", "after", "digest"})
#: These must work as they were typed, so whatever stores them seals the original.
_BLANKED_LATER = frozenset({"ScanInput.target", "SourceChanges.target", "values", "columnName"})
#: A worker blanks what is declared, as it does what is scanned.
_DECLARED = "Declared"
_SEARCHES = frozenset({"search", "searchCards.text"})
#: Tokens and channels may be named after a person or a team's mailbox.
_NAMED_AFTER_PEOPLE = ("Token", "Channel")
_MOST_DOTS = 8
#: A home that release 0.1.0 made has a token with no prefix, which looks like any digest.
_BARE_TOKEN = re.compile(r"[0-9a-f]{64}")


@dataclass(frozen=True, slots=True)
class _Argument:
    #: The field or the input type that has it.
    owner: str
    name: str

    def is_among(self, names: frozenset[str]) -> bool:
        return self.name in names or f"{self.owner}.{self.name}" in names


def blank_arguments(schema: GraphQLSchema) -> None:
    """Puts the blanker in front of each resolver that takes text."""
    for kind in schema.type_map.values():
        if isinstance(kind, GraphQLObjectType) and not kind.name.startswith("__"):
            for name, each in kind.fields.items():
                types = {key: argument.type for key, argument in each.args.items()}
                if each.resolve and any(map(_may_hold_text, types.values())):
                    each.resolve = _blanking(each.resolve, name, types)


def _may_hold_text(kind: GraphQLType) -> bool:
    named = get_named_type(kind)
    return named is GraphQLString or isinstance(named, GraphQLInputObjectType)


def _blanking(
    resolve: Callable[..., Any], field_name: str, types: dict[str, Any]
) -> Callable[..., Any]:
    async def blanked(root: Any, info: GraphQLResolveInfo[Context], **given: Any) -> Any:
        request = _Request(info.context)
        if "@" in repr(given):
            # Only the store knows whether an address is a colleague's, or a part of a name.
            await off_loop(_each_text, request.look_up, field_name, types, given)
        result = resolve(root, info, **_each_text(request.blanked, field_name, types, given))
        return await result if isawaitable(result) else result

    return blanked


def _each_text(
    change: Callable[[_Argument, str], Any],
    owner: str,
    types: dict[str, Any],
    given: dict[str, Any],
) -> dict[str, Any]:
    def changed(argument: _Argument, kind: Any, value: Any) -> Any:
        if isinstance(value, list):
            return [changed(argument, kind, each) for each in value]
        if isinstance(value, dict) and not kind.name.startswith(_DECLARED):
            inner = {name: each.type for name, each in kind.fields.items()}
            return _each_text(change, kind.name, inner, value)
        is_text = isinstance(value, str) and (kind is GraphQLString or argument.name == "urn")
        if not is_text or argument.is_among(_SEALED) or argument.is_among(_BLANKED_LATER):
            return value
        return change(argument, value)

    return {
        name: changed(_Argument(owner, name), get_named_type(types[name]), value)
        for name, value in given.items()
    }


@dataclass(slots=True)
class _Request:
    context: Context
    colleagues: set[str] = field(default_factory=set)
    #: By what was typed, the spelling that some asset's name has.
    spellings: dict[str, str] = field(default_factory=dict)

    @property
    def _pseudonyms(self) -> Pseudonyms:
        return Pseudonyms.of(self.context.database.keyring)

    def look_up(self, argument: _Argument, text: str) -> None:
        addresses = [text[each.start : each.end] for each in emails(text[:MAX_TEXT_LENGTH])]
        if not addresses or _is_person(argument):
            return
        snapshot = self.context.reader.snapshot
        if _is_prose(argument):
            self.colleagues |= people.among(snapshot.database, addresses)
        elif not is_urn(text) and not text.startswith("/"):
            is_search = argument.is_among(_SEARCHES)
            found = (each for each in self._readings(text) if _is_known(snapshot, each, is_search))
            # A search may also be for an owner, or for a colleague in a note.
            self.spellings[text] = next(found, text if is_search else self._pseudonyms.text(text))

    def blanked(self, argument: _Argument, text: str) -> str:
        if len(text) > MAX_TEXT_LENGTH:
            raise InvalidInput(f"A text may be at most {MAX_TEXT_LENGTH} characters long.")
        if _is_prose(argument):
            own = self.context.services.settings.bootstrap_token
            if own and _BARE_TOKEN.fullmatch(token := own.get_secret_value()):
                text = text.replace(token, f"hw_{token}")
            known = self.colleagues | {self.context.user.lower()}
            text, labels = blank(text, lambda address: address.lower() in known)
            self.context.blanked.update(labels)
            return text
        if argument.name == "variables" and text.strip():
            [(name, value)] = blanked_variables([text], self._pseudonyms.text).items()
            return f"{name}={value}"
        if not _is_person(argument):
            return self.spellings.get(text) or self._pseudonyms.text(text)
        # Nobody signs in under a pseudonym.
        if argument.name != "token" and (labels := blank(text, stays=bool)[1]):
            raise InvalidInput(f"A name cannot hold a {labels[0]}.")
        return self._pseudonyms.account(text)

    def _readings(self, dotted: str) -> Iterator[str]:
        """In `exports.ann.lee@example.com.csv`, the address may start after any dot."""
        parts = dotted.split(".")
        for count in range(min(dotted.partition("@")[0].count("."), _MOST_DOTS) + 1):
            own = self._pseudonyms.name(".".join(parts[count:]))
            yield ".".join((*map(self._pseudonyms.name, parts[:count]), own))
        # An account goes by its address.
        yield self._pseudonyms.account(dotted)


def _is_prose(argument: _Argument) -> bool:
    return argument.name in PROSE and not argument.is_among(_SEARCHES)


def _is_person(argument: _Argument) -> bool:
    return names_a_person(argument.name) or argument.owner.endswith(_NAMED_AFTER_PEOPLE)


def _is_known(snapshot: Snapshot, name: str, is_search: bool) -> bool:
    if is_search:
        return bool(asset_reads.containing_any(snapshot, [name.lower()], each=1))
    return bool(asset_reads.with_suffix(snapshot, name))
