"""Turns the posts of a collaboration tool into records."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from headwater_analysis.detection.patterns import CompiledPattern
from headwater_connectors.kit.base import Examining, ScanError
from headwater_connectors.kit.collaboration.attachments import Attachments, NotFetched
from headwater_connectors.kit.collaboration.mentions import addresses_in
from headwater_connectors.kit.collaboration.names import storable
from headwater_connectors.kit.collaboration.posts import Place, Post
from headwater_connectors.kit.collaboration.references import References
from headwater_connectors.kit.collaboration.service import NotVisible, Service
from headwater_connectors.kit.collaboration.settings import CollaborationLimits
from headwater_connectors.kit.formats.assets import examined_records, not_read
from headwater_connectors.kit.formats.errors import Opaque
from headwater_connectors.kit.formats.pieces import Layout, Rows
from headwater_connectors.kit.formats.readers import Done, Event
from headwater_connectors.kit.formats.table import Table, find_table
from headwater_graph.common.settings import load_settings
from headwater_graph.model.profiles import LabelPattern
from headwater_graph.model.records import AssetRecord, ColumnRecord, Notice, Record, Unread
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import AssetKind


class PostReader:
    def __init__(
        self,
        service: Service,
        examining: Examining | None,
        linked_sites: Sequence[str],
        patterns: Sequence[LabelPattern],
    ) -> None:
        self._service = service
        self._examining = examining
        self._sites = {service.system.authority, *linked_sites}
        self._limits = load_settings(CollaborationLimits)
        self._patterns = [CompiledPattern(pattern) for pattern in patterns]
        self._attachments = Attachments(self._limits, examining, self._patterns)
        self._references = References()
        self._read: set[Urn] = set()
        self._unread: set[Urn] = set()

    def records(self, chosen: Sequence[str]) -> Iterator[Record]:
        service = self._service
        yield AssetRecord(service.system, AssetKind.SYSTEM, native_type=service.name)
        places, unseen = choose_places(service, chosen)
        yield from map(Notice, unseen)
        for place in places:
            yield from self._place(place)
        # To a token that expired on the way, the rest looked empty or hidden.
        service.sign_in()
        yield from self._references.records(self._read, self._unread)

    def table(self, urn: Urn) -> Table | None:
        """Read only as far as this asset, and download no other."""
        places = (place for place in self._service.places() if urn.within(place.urn))
        for post in (post for place in places for post in self._service.posts(place)):
            if isinstance(post, Unread):
                continue
            if post.urn == urn:
                return find_table(urn, urn, partial(_as_one_row, _texts(post)))
            for attachment in post.attachments:
                if urn.within(file := self._attachments.asset(post.urn, attachment).urn):
                    try:
                        return find_table(urn, file, self._attachments.fetch(attachment))
                    except (NotFetched, Opaque) as error:
                        raise ScanError(f"The attachment was not read: {error}.") from None
        return None

    def _place(self, place: Place) -> Iterator[Record]:
        word, name = self._service.place_word, storable(place.title, self._patterns)
        seen: set[Urn] = set()
        fault = None
        try:
            for post in self._service.posts(place):
                if isinstance(post, Unread):
                    self._unread.add(place.urn)
                    yield post
                elif len(seen) >= (most := self._limits.max_posts):
                    fault = f"It holds more than the limit of {most:,} posts (HEADWATER_MAX_POSTS)."
                    break
                elif post.urn not in seen:
                    seen.add(post.urn)
                    yield from self._post(post)
                    for attachment in post.attachments:
                        yield from self._attachments.records(post.urn, attachment)
        except NotVisible as error:
            fault = str(error)
        shown = name or place.urn.name
        if fault:
            self._unread.add(place.urn)
            yield Unread(place.urn, f"The {word} {shown} was not read in full. {fault}")
        elif not seen:
            fault = "It is empty, or its content is hidden from the account."
            yield Notice(f"Nothing was read in the {word} {shown}. {fault}")
        elif place.urn not in self._unread:
            self._read.add(place.urn)
        asset = AssetRecord(
            place.urn, AssetKind.PROJECT, name=name, native_type=word, parent=self._service.system
        )
        yield from not_read(asset, fault) if fault else [asset]

    def _post(self, post: Post) -> Iterator[Record]:
        texts = _texts(post)
        addresses = addresses_in("\n".join(texts.values()), self._sites)
        self._references.add(post, (*post.mentions, *addresses))
        name = storable(post.title, self._patterns)
        if name and post.kind is AssetKind.ISSUE:
            name = f"{post.urn.name} {name}"
        asset = AssetRecord(
            post.urn, post.kind, name=name, native_type=post.native_type, parent=post.parent
        )
        return examined_records(asset, _as_one_row(texts), self._examining)


def _texts(post: Post) -> dict[str, str]:
    file_names = "\n".join(attachment.name for attachment in post.attachments)
    texts = {"title": post.title, "text": post.text, **post.other_texts, "file_names": file_names}
    return {column: text for column, text in texts.items() if text or column == "text"}


def _as_one_row(texts: Mapping[str, str]) -> Iterator[Event]:
    yield (), Rows(1, {column: [text] for column, text in texts.items()})
    yield (), Layout({column: ColumnRecord(column) for column in texts})
    yield (), Done(None)


def choose_places(service: Service, chosen: Sequence[str]) -> tuple[list[Place], list[str]]:
    """Return the places to read, and a warning for each that the account cannot see."""
    word = service.place_word
    try:
        places = list({place.urn: place for place in service.places()}.values())
    except NotVisible as error:
        raise ScanError(f"The account may not list {word}s. {error}") from None
    if not chosen:
        fault = service.unlisted if places else f"{service.name} shows the account no {word}."
        return places, [fault] if fault else []
    by_key = {key.casefold(): place for place in places for key in place.keys}
    found = dict.fromkeys(by_key[key.casefold()] for key in chosen if key.casefold() in by_key)
    return list(found), [
        f"{service.name} shows the account no {word} {key}."
        for key in chosen
        if key.casefold() not in by_key
    ]
