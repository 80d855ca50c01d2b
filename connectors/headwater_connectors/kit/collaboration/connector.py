"""The connector of any collaboration tool, given its `Service`."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import ClassVar

from headwater_connectors.kit.addresses import scheme_of
from headwater_connectors.kit.base import Connector, ScanError
from headwater_connectors.kit.collaboration.post_reader import PostReader, choose_places
from headwater_connectors.kit.collaboration.service import Service
from headwater_connectors.kit.hosted.address import ServiceAddress
from headwater_graph.common.credentials import split_credentials
from headwater_graph.common.errors import InvalidInput
from headwater_graph.model.records import AssetRecord, Record
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import Method

_WEB_ADDRESS = re.compile(r"(?i)https://(?:[^/?]*@)?([^?#]*)")


class CollaborationConnector(Connector):
    ceiling = Method.SYSTEM_CATALOG
    hides_objects = True
    service: ClassVar[type[Service]]
    #: The hosts and paths of the vendor's own that an https:// address is recognised by.
    web_address: ClassVar[re.Pattern[str]]

    @classmethod
    def recognises(cls, address: str) -> bool:
        if web := _WEB_ADDRESS.match(split_credentials(address)[0]):
            return cls.web_address.fullmatch(web[1].lower()) is not None
        return scheme_of(address) == cls.platform

    def test(self) -> None:
        with self._signed_in() as service:
            places, unseen = choose_places(service, self._chosen(service))
            if not places:
                raise ScanError(unseen[0])

    def scan(self) -> Iterator[Record]:
        with self._signed_in() as service:
            sites = [_site(each) for each in _listed(service, "links")]
            reader = PostReader(service, self.examining, sites, self.target.label_patterns)
            yield from reader.records(self._chosen(service))

    def column_values(self, asset: AssetRecord, column: str) -> Iterator[object]:
        with self._signed_in() as service:
            table = PostReader(service, None, (), self.target.label_patterns).table(asset.urn)
        if table is None:
            raise ScanError(f"{asset.urn} is no longer there, or cannot be read.")
        yield from table.values(column)

    @contextmanager
    def _signed_in(self) -> Iterator[Service]:
        kind = self.service
        address = ServiceAddress.of(self.target, kind.example, kind.default_host)
        if set(address.options) - {f"{kind.place_word}s", "links", "token"}:
            raise ScanError(f"A {kind.name} address takes only {kind.place_word}s and links.")
        token = address.secret or address.options.get("token")
        if not token:
            raise ScanError(f"The address has no token. It should look like {kind.example}.")
        with ExitStack() as clients:
            service = kind(address, token, clients)
            try:
                service.sign_in()
                yield service
            except (LookupError, TypeError, AttributeError, ValueError, InvalidInput) as error:
                # Its message may quote what somebody wrote.
                raise ScanError(
                    f"A reply of {kind.name} is not in the documented form"
                    f" ({type(error).__name__})."
                ) from None

    def _chosen(self, service: Service) -> list[str]:
        return _listed(service, f"{service.place_word}s")


def _listed(service: Service, option: str) -> list[str]:
    items = service.address.options.get(option, "").split(",")
    return [item.strip() for item in items if item.strip()]


def _site(host_or_link: str) -> str:
    return Urn.parse("https://" + host_or_link.rpartition("://")[2]).authority
