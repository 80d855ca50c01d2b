import base64
import tempfile
import zipfile

import pytest

from tests.support.people import token_for
from tests.support.site import Site, stored_text
from tests.support.values import card_numbers

CARDS = card_numbers(40)
UPLOAD = """mutation($id: ID!, $name: String!, $content: String!) {
    uploadToCase(caseId: $id, fileName: $name, contentBase64: $content) { id job {
        state error } } }"""


def upload(case, name, data):
    return {"id": case, "name": name, "content": base64.b64encode(data).decode()}


def bodies(site):
    return site.database.read("MATCH (b:UploadBody) RETURN count(b) AS n")[0]["n"]


def test_a_file_larger_than_an_ordinary_request_is_taken_up_to_the_limit(
    shop, case, tmp_path, monkeypatch
):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    data = "\n".join(CARDS * 2000).encode()
    assert shop.query(UPLOAD, **upload(case, "../../x.csv", data))["job"]["state"] == "SUCCEEDED"
    assert (bodies(shop), list(scratch.iterdir())) == (0, [])
    assert not any(card in stored_text(shop.database) for card in CARDS)
    for limit in (len(data) - 1, 1000):
        small = Site(shop.database, max_upload_bytes=limit)
        assert str(limit) in small.error(UPLOAD, **upload(case, "x.csv", data))["message"]


@pytest.mark.parametrize(
    "name", ["Project Falcon.xlsx", "Project Falcon.sqlite", "Project Falcon.sql"]
)
def test_what_cannot_be_read_fails_without_its_name_or_content(shop, case, name):
    job = shop.query(UPLOAD, **upload(case, name, b"PK\x03\x04" + CARDS[0].encode()))["job"]
    assert job["state"] == "FAILED"
    assert not any(secret in job["error"] for secret in ("Falcon", CARDS[0], "unexpectedly"))
    assert bodies(shop) == 0


def test_a_waiting_file_is_unreadable_and_is_discarded_if_its_message_is_lost(shop, case):
    shop.queue.paused = True
    job_id = shop.query(UPLOAD, **upload(case, "x.csv", "\n".join(CARDS).encode()))["id"]
    assert (bodies(shop), CARDS[0] in stored_text(shop.database)) == (1, False)
    shop.runner.run_job(job_id)
    assert ("upload it again" in shop.job(job_id)["error"], bodies(shop)) == (True, 0)


def test_an_uploads_job_shows_only_to_those_who_may_see_its_case(shop, case):
    job_id = shop.query(UPLOAD, **upload(case, "x.csv", b"a,b\n1,2"))["id"]
    shop.query(
        "mutation($id: ID!) { updateCase(id: $id, changes: {restricted: true}) { id } }", id=case
    )
    bob = token_for(shop, "bob")
    assert shop.query("query($id: ID!) { job(id: $id) { kind } }", bob, id=job_id) is None
    assert shop.query("{ jobs { nodes { kind } } }", bob) == {"nodes": [{"kind": "SCAN"}]}


def test_an_archive_matches_its_scanned_copy_and_says_what_was_not_examined(shop, case, tmp_path):
    with zipfile.ZipFile(tmp_path / "leak.zip", "w") as archive:
        archive.writestr("letter.txt", f"My card is {CARDS[0]}.")
        archive.writestr("photo.png", b"\x89PNG\r\n\x1a\n" + bytes(100))
    shop.scan(tmp_path / "leak.zip")
    shop.query(UPLOAD, **upload(case, "found.zip", (tmp_path / "leak.zip").read_bytes()))
    asked = """query($id: ID!) { case(id: $id) {
        uploads { unexamined matchingFiles { asset { name } identical } } } }"""
    [found] = shop.query(asked, id=case)["uploads"]
    assert found["matchingFiles"] == [{"asset": {"name": "leak.zip"}, "identical": True}]
    assert found["unexamined"].endswith("It is an image.")
