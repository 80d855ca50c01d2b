import gzip
import io

import openpyxl
import pytest

from headwater_connectors.collaboration.slack.service import FILE_ORIGINS
from headwater_connectors.kit.collaboration.names import storable, storable_file_name
from headwater_graph.model.records import AssetRecord
from tests.connectors.collaboration.tools import CARD, EXPORT, TOKEN, File
from tests.connectors.scanned import scan
from tests.support.stand_in import Answer

SPACED = " ".join(CARD[at : at + 4] for at in range(0, 16, 4))


def workbook() -> bytes:
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for sheet, value in ((book.active, "nothing"), (book.create_sheet("Paid"), CARD)):
        sheet.append(["id", "note"])
        sheet.append([1, value])
    book.save(saved)
    return saved.getvalue()


def test_each_format_is_read_or_says_why_not(jira):
    jira.comments.clear()
    jira.files = [
        File("server.log", f"started\ncharging {SPACED} failed\n".encode("utf-16")),
        File("notes.txt", f"Dear all,\n\nthe card is {CARD}.\n".encode()),
        File("book.xlsx", workbook()),
        File("shot.png", b"\x89PNG", "image/png"),
        File("scan", b"%PDF-1.7 \0\0\0compressed"),
        File("cut.parquet", b"PAR1\x00\x00"),
        File("all.zip", b"PK\x03\x04"),
        File("empty.log", b""),
    ]
    read = jira.read()
    assert {place.removeprefix("OPS/OPS-1/") for place, _ in read.labels} == {
        "0/server.log",
        "1/notes.txt",
        "2/book.xlsx/Paid#note",
    }
    skipped = {path.rpartition("/")[2] for path in read.not_sampled}
    assert skipped == {"shot.png", "scan", "cut.parquet", "all.zip"}
    assert read.by_path["OPS/OPS-1/7/empty.log"].content_digest is None
    assert len(jira.service.sent(jira.download)) == 7


def test_a_copy_has_the_digest_of_the_scanned_file_under_any_name(jira, tmp_path):
    (tmp_path / "cards.csv").write_text(EXPORT)
    [export] = scan(tmp_path / "cards.csv").of(AssetRecord)
    data = EXPORT.encode()
    jira.files = [File("a.csv", data), File("a.csv.gz", gzip.compress(data)), File("a.bak", data)]
    digests = [each.content_digest for each in jira.read().of(AssetRecord) if each.kind == "FILE"]
    assert digests == [export.content_digest] * 3


@pytest.mark.parametrize(
    ("variable", "most"),
    [
        ("HEADWATER_MAX_ATTACHMENT_BYTES", 100),
        ("HEADWATER_MAX_ATTACHMENTS", 1),
        ("HEADWATER_MAX_ATTACHMENT_TOTAL_BYTES", 100),
    ],
)
def test_one_beyond_a_limit_is_not_fetched_and_not_clean(jira, monkeypatch, variable, most):
    monkeypatch.setenv(variable, str(most))
    jira.files.insert(0, File("small.log", b"fine"))
    [(path, reason)] = jira.read().not_sampled.items()
    assert path == "OPS/OPS-1/1/cards.csv"
    assert variable in reason
    assert len(jira.service.sent(jira.download)) == 1


def test_one_that_is_larger_than_stated_is_cut_off_without_its_name(slack, monkeypatch):
    monkeypatch.setenv("HEADWATER_MAX_ATTACHMENT_BYTES", "5000")
    slack.files = [File(f"it is {CARD}.csv", b"a")]
    slack.service.interrupt(slack.download, Answer(b"a" * 5001))
    read = slack.read()
    assert "over the limit of 5,000 bytes" in read.warnings
    assert CARD not in read.warnings


def test_downloads_stop_when_they_keep_failing(jira):
    jira.files *= 12
    jira.service.interrupt(jira.download, Answer(status=500), times=None)
    assert len(jira.read().not_sampled) == 12
    assert len(jira.service.sent(jira.download)) == 10


def test_a_sign_in_page_is_not_taken_for_the_file(slack):
    page = Answer(b"<html>Sign in</html>", headers={"Content-Type": "text/html"})
    slack.service.interrupt(slack.download, page)
    [reason] = slack.read().not_sampled.values()
    assert "may not read files" in reason


def test_only_the_media_host_is_followed_and_it_gets_no_token(confluence, other_host, monkeypatch):
    other_host.on("GET", "/file/1/binary", Answer(EXPORT.encode()))
    redirect = Answer(
        status=302, headers={"Location": f"{other_host.origin}/file/1/binary?token=j"}
    )
    confluence.service.interrupt(confluence.download, redirect, times=None)
    assert "which is not followed" in confluence.read().warnings
    assert not other_host.requests

    monkeypatch.setattr("headwater_connectors.kit.collaboration.atlassian.MEDIA", other_host.origin)
    assert ("ENG/1/att0/cards.csv#pan", "CARD_NUMBER") in confluence.read().labels
    [request] = other_host.requests
    assert (request.query, request.headers["Authorization"]) == ({"token": "j"}, None)


def test_slack_s_token_goes_only_to_its_own_file_host(slack, other_host, monkeypatch):
    other_host.on("GET", slack.download, Answer(EXPORT.encode()))
    slack.file_origin = other_host.origin
    assert "which is not followed" in slack.read().warnings
    assert not other_host.requests

    monkeypatch.setitem(FILE_ORIGINS, slack.service.origin, other_host.origin)
    assert slack.read().warnings == ""
    assert [each.headers["Authorization"] for each in other_host.requests] == [f"Bearer {TOKEN}"]


@pytest.mark.parametrize(
    "title",
    [
        f"Refund order {CARD}",
        f"card_{SPACED.replace(' ', '_')}",
        "Use password=hunter2 for now",
        "Leaked key " + "AKIA" + "Q3EGRVB7ZK4MPW2T",
        "Mail from someone@corp-mail.org",
    ],
)
def test_a_name_with_a_sensitive_value_is_withheld(title):
    assert storable(title) is None
    assert storable_file_name(f"{title}.csv") == "attachment.csv"


def test_an_ordinary_name_is_kept():
    names = ["Screenshot 2026-03-01 at 10.15.30.png", "orders_20260301101530.csv", "icon@2x.png"]
    assert list(map(storable_file_name, names)) == names
