from types import SimpleNamespace

import pytest

from headwater_connectors.collaboration.confluence import ConfluenceConnector
from headwater_connectors.collaboration.jira import JiraConnector
from headwater_connectors.collaboration.slack import SlackConnector
from headwater_connectors.kit.base import ScanError, Target
from tests.connectors.collaboration.tools import CARD, CARDS, TOKEN, File, path_of
from tests.support.stand_in import Answer, busy


def test_every_page_is_read_and_each_thing_lies_in_what_holds_it(tool):
    read = tool.read()
    file = f"{tool.folder.format(0)}/cards.csv"
    parents = {path: path_of(asset.parent) for path, asset in read.by_path.items() if path}
    assert parents == (
        {tool.place: ""}
        | dict.fromkeys(tool.posts, tool.place)
        | dict.fromkeys([*tool.replies, file], tool.posts[0])
    )
    assert read.labels == {
        (f"{tool.replies[1]}#text", "CARD_NUMBER"),
        (f"{file}#pan", "CARD_NUMBER"),
    }
    assert (read.warnings, read.not_sampled, read.references) == ("", {}, set())
    assert CARD not in repr(read.records)
    assert list(read.connector.column_values(read.by_path[file], "pan")) == CARDS


def test_a_busy_service_is_waited_for(tool, monkeypatch):
    waits = []
    clock = SimpleNamespace(sleep=waits.append, monotonic=lambda: 0)
    monkeypatch.setattr("headwater_connectors.kit.hosted.client.time", clock)
    tool.service.interrupt(tool.listing, busy(7), after=1)
    read = tool.read()
    assert waits == [7]
    assert set(tool.posts) <= set(read.by_path)


def test_an_empty_place_is_a_gap(tool):
    tool.texts.clear()
    read = tool.read()
    assert "Nothing was read" in read.warnings
    assert "empty, or its content is hidden" in read.not_sampled[tool.place]


def test_an_empty_list_of_places_warns_and_fails_the_test(tool):
    empty = {"ok": True, "channels": [], "results": [], "values": [], "total": 0}
    tool.service.interrupt(
        tool.places, lambda request: [] if request.path.endswith("project") else empty, times=None
    )
    assert "shows the account no" in tool.read().warnings
    with pytest.raises(ScanError, match="shows the account no"):
        tool.open().test()


def test_a_place_that_is_refused_is_unread_and_one_not_shown_warns(tool):
    tool.hide()
    read = tool.read(f"?{tool.option}={tool.place.lower()},C99")
    assert read.kept == {tool.place} and "C99" in read.warnings
    assert set(read.not_sampled) == {tool.place}


def test_a_wrong_token_fails_the_test(tool):
    tool.service.require("Authorization", "Bearer another", tool.expired)
    with pytest.raises(ScanError, match="does not accept the token") as raised:
        tool.open().test()
    assert TOKEN not in str(raised.value)


def test_a_token_that_expires_on_the_way_fails_the_scan_though_replies_succeed(tool):
    tool.service.interrupt(".*", tool.expired, after=4, times=None)
    with pytest.raises(ScanError, match="does not accept the token"):
        tool.read()


@pytest.mark.parametrize(
    ("answer", "cause"),
    [(Answer(status=500), "500"), (Answer(b""), "is empty"), ({}, "not in the documented form")],
)
def test_a_failure_half_way_fails_the_scan(tool, answer, cause):
    tool.service.interrupt(tool.listing, answer, after=1, times=None)
    with pytest.raises(ScanError, match=cause):
        tool.read()


def test_a_failed_download_keeps_the_file_and_never_tells_its_name(tool):
    tool.files = [File(f"{CARD}.csv", b"a,b\n1,2\n")]
    tool.service.interrupt(tool.download, Answer({"message": f"No {CARD}.csv"}, 404))
    read = tool.read()
    file = f"{tool.folder.format(0)}/attachment.csv"
    assert read.kept == {file}
    assert "status 404" in read.not_sampled[file]
    assert (f"{tool.posts[0]}#file_names", "CARD_NUMBER") in read.labels
    assert CARD not in repr((read.records, read.not_sampled))


def test_a_place_over_the_limit_is_unread(jira, monkeypatch):
    monkeypatch.setenv("HEADWATER_MAX_POSTS", "5")
    read = jira.read()
    assert "HEADWATER_MAX_POSTS" in read.not_sampled["OPS"]
    assert read.kept == {"OPS"}


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("jira://me@corp.example@jira.example/jira", JiraConnector),
        ("https://me@corp.example:${T}@acme.atlassian.net/browse/OPS-1", JiraConnector),
        ("https://me@corp.example@acme.atlassian.net/wiki/home?spaces=A", ConfluenceConnector),
        ("https://me@api.atlassian.com/ex/confluence/1234", ConfluenceConnector),
        ("https://acme.slack.com", SlackConnector),
        ("https://acme.slack.com.example", None),
        ("https://example.com/acme.atlassian.net", None),
    ],
)
def test_addresses_are_recognised(address, expected):
    kinds = (JiraConnector, ConfluenceConnector, SlackConnector)
    assert [kind for kind in kinds if kind.recognises(address)] == [expected] * bool(expected)


def test_a_faulty_address_is_refused_before_any_request(jira):
    with pytest.raises(ScanError, match="takes only projects and links"):
        jira.read("?project=OPS")
    with pytest.raises(ScanError, match="has no token"):
        JiraConnector(Target(jira.service.address("jira"))).test()
    assert not jira.service.requests
