"""Finds the assets and posts that a text mentions, and ignores what only looks like one."""

import re
from collections.abc import Container, Iterator
from urllib.parse import SplitResult, parse_qs, unquote, unquote_plus, urlsplit

from headwater_connectors.kit.collaboration.names import storable
from headwater_connectors.kit.collaboration.posts import Mention
from headwater_connectors.kit.formats.file_names import format_of
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import Method

_ADDRESS = re.compile(r"(?<![A-Za-z0-9+:])[A-Za-z][A-Za-z0-9]{1,15}://[^\s<>\"'`|\]]+")
_CLOSING = ".,;:!?)}*~\u201d\u2019"
_LONGEST_ADDRESS = 900
_HOST = re.compile(r"[\w.-]*(:\d{1,5})?")
#: An account, a parameter, a pattern or a template.
_NOT_ONE_ASSET = re.compile(r"[@?*${}\[=;,\\\u2026]|\.\.\.")
_TOOLS = ("tableau", "powerbi")

_KEY = r"[A-Z][A-Z0-9_]{1,30}-[1-9][0-9]{0,8}"
_BARE_KEY = re.compile(rf"(?<![\w-]){_KEY}(?![\w-]|\.\d)")
_ISSUE_LINK = re.compile(rf"/browse/({_KEY})/?$")
_PAGE_LINK = re.compile(
    r"/spaces/(~?[\w:-]{1,100})/(?:pages|blog(?:/\d{4}/\d\d/\d\d)?)/(?:edit-v2/)?(\d{1,12})(?:/|$)"
)
_TITLE_LINK = re.compile(r"/display/([^/]+)/([^/]+)$")
_MESSAGE_LINK = re.compile(r"/archives/([CG][A-Z0-9]{2,20})/p(\d{10})(\d{6})")
_TIMESTAMP = re.compile(r"\d{10}\.\d{6}")


def issue_urn(jira: Urn, key: str) -> Urn:
    return jira.child(key.rpartition("-")[0], key)


def message_urn(channel: Urn, timestamp: str, thread: str | None) -> Urn:
    in_thread = thread is not None and thread != timestamp
    return channel.child(str(thread), timestamp) if in_thread else channel.child(timestamp)


def page_id_alias(confluence: Urn, page_id: str) -> str:
    return f"{confluence} id {page_id}"


def page_title_alias(space: Urn, title: str) -> str:
    return f"{space} title {title}"


def mention_of(urn: Urn, method: Method = Method.HEURISTIC) -> Mention:
    return Mention(str(urn), urn.system.child(*urn.segments[:1]), urn, method)


def issue_keys_in(text: str, jira: Urn) -> Iterator[Mention]:
    """Find issue keys outside links. They are only candidates: UTF-8 looks like one too."""
    for key in _BARE_KEY.findall(_ADDRESS.sub(" ", text)):
        urn = issue_urn(jira, key)
        yield Mention(str(urn), jira.child(urn.segments[0]))


def addresses_in(text: str, sites: Container[str]) -> Iterator[Mention]:
    """Find data assets by their URN, and posts by a link to one of these sites."""
    for written in dict.fromkeys(_ADDRESS.findall(text)):
        address = written.rstrip(_CLOSING)
        if len(address.encode(errors="replace")) > _LONGEST_ADDRESS:
            continue
        try:
            is_link = address.lower().startswith(("https:", "http:"))
            mention = _post_at(urlsplit(address), sites) if is_link else _data_asset(address)
        except ValueError:
            continue
        if mention:
            yield mention


def _data_asset(address: str) -> Mention | None:
    # A connection string is no mention, and its password must not become a name.
    if _NOT_ONE_ASSET.search(address):
        return None
    urn = Urn.parse(address)
    rules = urn.rules
    if rules.holds_files:
        is_asset = bool(urn.segments) and format_of(urn.segments[-1]) is not None
    elif urn.platform in _TOOLS:
        # That host begins the address of an XMLA endpoint.
        is_asset = len(urn.segments) > 1 and urn.host != "api.powerbi.com"
    else:
        is_asset = len(urn.segments) == rules.table_depth
    on_disk = rules.on_disk or urn.authority.startswith("/")
    if not is_asset or not (on_disk or _HOST.fullmatch(urn.authority)):
        return None
    is_ip = re.fullmatch(r"\d{1,3}(\.\d{1,3}){3}", urn.host)
    names = ("" if is_ip else urn.host, *urn.segments, urn.column)
    return Mention(str(urn), urn, urn) if all(map(storable, filter(None, names))) else None


def _post_at(link: SplitResult, sites: Container[str]) -> Mention | None:
    site = Urn.of("https", link.netloc).authority
    if site not in sites:
        return None
    query = {name: values[0] for name, values in parse_qs(link.query).items()}
    confluence = Urn.of("confluence", site)
    if found := _ISSUE_LINK.search(link.path):
        return mention_of(issue_urn(Urn.of("jira", site), found[1]))
    if found := _PAGE_LINK.search(unquote(link.path)):
        # A link still works after its page has moved to another space.
        space = confluence.child(found[1])
        return Mention(page_id_alias(confluence, found[2]), space, space.child(found[2]))
    if link.path.endswith("/viewpage.action") and "pageId" in query:
        return Mention(page_id_alias(confluence, query["pageId"]), confluence)
    if found := _TITLE_LINK.search(link.path):
        space = confluence.child(unquote(found[1]))
        return Mention(page_title_alias(space, unquote_plus(found[2])), space)
    if found := _MESSAGE_LINK.fullmatch(link.path):
        thread = _TIMESTAMP.fullmatch(query.get("thread_ts", ""))
        channel, timestamp = Urn.of("slack", site, found[1]), f"{found[2]}.{found[3]}"
        urn = message_urn(channel, timestamp, thread[0] if thread else None)
        return Mention(str(channel.child(timestamp)), channel, urn)
    return None
