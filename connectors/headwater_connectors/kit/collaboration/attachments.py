"""Downloads attachments and reads them as files, or records why one was not read."""

import io
import re
from collections.abc import Callable, Iterator, Sequence

from headwater_analysis.detection.patterns import CompiledPattern
from headwater_connectors.kit.base import Examining
from headwater_connectors.kit.collaboration.names import storable_file_name
from headwater_connectors.kit.collaboration.posts import Attachment
from headwater_connectors.kit.collaboration.settings import CollaborationLimits
from headwater_connectors.kit.formats.assets import examined_records, not_read
from headwater_connectors.kit.formats.content import Content
from headwater_connectors.kit.formats.errors import Opaque
from headwater_connectors.kit.formats.file_names import format_of
from headwater_connectors.kit.formats.readers import Event, read_file
from headwater_connectors.kit.formats.settings import FileLimits
from headwater_connectors.kit.hosted.client import ServiceError
from headwater_graph.model.records import AssetRecord, Record, Unread
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import AssetKind

_MEDIA_NAME = re.compile(r"(?i).*\.(png|jpe?g|gif|heic|mp[34]|mov)")
_MEDIA_TYPES = ("image/", "video/", "audio/")
_MOST_FAILURES_IN_A_ROW = 10


class NotFetched(Exception):
    """Another scan may get it. The message is a clause."""


class Attachments:
    def __init__(
        self,
        limits: CollaborationLimits,
        examining: Examining | None,
        patterns: Sequence[CompiledPattern],
    ) -> None:
        self._patterns = patterns
        self._limits = limits
        self._file_limits = FileLimits()
        self._examining = examining
        self._downloads = self._bytes = self._failures_in_a_row = 0

    def asset(self, post: Urn, attachment: Attachment) -> AssetRecord:
        name = storable_file_name(attachment.name, self._patterns)
        return AssetRecord(post.child(attachment.id, name), AssetKind.FILE, parent=post)

    def records(self, post: Urn, attachment: Attachment) -> Iterator[Record]:
        file = self.asset(post, attachment)
        try:
            read = self.fetch(attachment)
        except (NotFetched, Opaque) as error:
            if isinstance(error, NotFetched):
                yield Unread(file.urn, f"{file.urn} was not read: {error}.")
            yield from not_read(file, f"The attachment was not read: {error}.")
        else:
            yield from examined_records(file, read(), self._examining)

    def fetch(self, attachment: Attachment) -> Callable[[], Iterator[Event]]:
        """Download an attachment. The result reads it, from memory."""
        name = attachment.name
        is_media = _MEDIA_NAME.fullmatch(name) or attachment.media_type.startswith(_MEDIA_TYPES)
        if is_media and format_of(name) is None:
            raise Opaque("it is an image, a film or a sound")
        data = self._download(attachment)
        return lambda: read_file(
            Content(lambda: io.BytesIO(data), len(data), self._file_limits, name)
        )

    def _check_size(self, size: int) -> None:
        if size > (most := self._limits.max_attachment_bytes):
            raise Opaque(f"it is over the limit of {most:,} bytes (HEADWATER_MAX_ATTACHMENT_BYTES)")

    def _check_allowance(self, size: int) -> None:
        if self._downloads >= (most := self._limits.max_attachments):
            raise NotFetched(
                f"a scan downloads at most {most:,} attachments (HEADWATER_MAX_ATTACHMENTS)"
            )
        if self._bytes + size > (most := self._limits.max_attachment_total_bytes):
            raise NotFetched(
                f"a scan downloads at most {most:,} bytes (HEADWATER_MAX_ATTACHMENT_TOTAL_BYTES)"
            )
        if self._failures_in_a_row >= _MOST_FAILURES_IN_A_ROW:
            raise NotFetched(f"{_MOST_FAILURES_IN_A_ROW} downloads in a row had failed")

    def _download(self, attachment: Attachment) -> bytes:
        if attachment.download is None:
            raise NotFetched("it is kept elsewhere, or hidden from the account")
        self._check_size(attachment.size)
        self._check_allowance(attachment.size)
        self._downloads += 1
        try:
            reply = attachment.download(self._limits.max_attachment_bytes)
        except ServiceError as error:
            if error.status not in (403, 404):
                self._failures_in_a_row += 1
            raise NotFetched(_without_path(error)) from None
        self._failures_in_a_row = 0
        self._bytes += len(reply.content)
        # A sign-in page comes with the status 200.
        is_page = "html" in reply.headers.get("content-type", "")
        if len(reply.content) != attachment.size and (is_page or not reply.content):
            raise NotFetched("something else came in its place, as if the token may not read files")
        return reply.content


def _without_path(error: ServiceError) -> str:
    """The path holds the file's name, and so may the service's own words."""
    if error.status is not None:
        return f"its download was answered with the status {error.status}"
    return re.sub(r"reply to GET .* is ", "reply is ", str(error)).rstrip(".")
