"""A home and a backup that release 0.1.0 made open whole. `make_fixture.py` made them."""

import json
import shutil
import tarfile
from dataclasses import replace

import pytest
from filelock import FileLock

from headwater_graph.common.credentials import Keyring
from headwater_graph.common.keys import KeyFile
from tests.support.backups import call, restore
from tests.support.cli import temporary_cli
from tests.support.site import Site
from tests.workers.upkeep.upgrade import shop
from tests.workers.upkeep.upgrade.make_fixture import HOME_FIXTURE, running

RESCAN = "mutation($name: String!) { rescan(source: $name) { id } }"
QUEUES = f"default,{shop.WAITING_QUEUE}"
#: The fixture ages, and its history must outlast any day on which this runs.
NO_PRUNING = {"HEADWATER_KEEP_RETIRED_DAYS": "36500", "HEADWATER_KEEP_JOBS_DAYS": "36500"}


@pytest.fixture
def released(tmp_path):
    """The release's folder, with the shop in the place where the release scanned it."""
    if shop.SHOP.resolve() != shop.SHOP:
        pytest.skip("the fixture's paths lead through a link here")
    with tarfile.open(HOME_FIXTURE) as archive:
        archive.extractall(tmp_path, filter="data")
    with FileLock(shop.SHOP.with_suffix(".lock")):
        shutil.rmtree(shop.SHOP, ignore_errors=True)
        shop.build_shop()
        yield tmp_path
        shutil.rmtree(shop.SHOP)


def only_known(now, then):
    """Leave out the assets that the release did not have."""
    if not isinstance(now, dict) or "nodes" not in now or "urn" not in then["nodes"][0]:
        return now
    urns = {each["urn"] for each in then["nodes"]}
    new = [each for each in now["nodes"] if each["urn"] not in urns]
    assert {each["kind"] for each in new} <= {"FILE", "FOLDER"}
    return now | {"nodes": [each for each in now["nodes"] if each["urn"] in urns]}


def check_it_is_whole(site, known, restored=False):
    """It answers as the release did, before and after every source is scanned again."""
    then = known["answers"]
    assert json.dumps(then).count(shop.NOTE) > 10
    # Otherwise a monitor's status would depend on how long ago the release measured it.
    site.wait(site.query("mutation { check { id } }")["id"])
    for is_rescanned in (False, True):
        for name in shop.SOURCES if is_rescanned else ():
            assert site.wait(site.query(RESCAN, name=name)["id"])["counts"]["retired"] == 0
        now = shop.answers_of(site, known["before"])
        for part in then.keys() - {"audit", "tokens"}:
            # A scan now reports the files of SQL too, and their folders.
            assert only_known(now[part], then[part]) == then[part], part
        # With nothing to blank, each entry keeps its hash.
        assert [each for each in then["audit"]["nodes"] if each not in now["audit"]["nodes"]] == []
        assert site.query("{ firstBrokenAuditEntry }") is None

    tokens = then["tokens"]
    kept = [each for each in tokens if not restored or each["name"] != "bootstrap"]
    assert [each for each in kept if each not in now["tokens"]] == []
    assert site.query("{ me { name } }", known["analyst"]) == {"name": "dana@corp.example.com"}
    assert site.post("{ me { name } }", known["revoked"]).status_code == 401
    keys = call(site, "GET", "keys").json()
    assert keys["sealed"]["current"] > 0 == keys["sealed"]["unreadable"]
    assert site.trace("refunds.csv.pan").origins == {"payments.pan"}


def test_a_home_opens_whole(released):
    known = json.loads((released / "known.json").read_text())
    with temporary_cli(NO_PRUNING | {"HEADWATER_WORKER_QUEUES": QUEUES}) as cli:
        shutil.copytree(released / "home", cli.home)
        secrets = {name: (cli.home / name).read_text() for name in ("token", "secret-key")}
        [message] = (cli.home / "broker/queue").iterdir()
        with running(cli) as site:
            assert site.wait(known["waiting"])["counts"]["retired"] == 0
            assert not message.exists()
            check_it_is_whole(site, known)

            # Its token has no prefix to tell it from a digest, but is a secret all the same.
            note = 'mutation($t: String!) { addCardNote(name: "refunds.csv", text: $t) { text } }'
            said = site.query(note, t=f"{site.token} is not {'ab' * 32}")
            assert said == {"text": f"[SECRET blanked] is not {'ab' * 32}"}

        assert {name: (cli.home / name).read_text() for name in secrets} == secrets
        logs = "".join(each.read_text() for each in (cli.home / "logs").iterdir())
        assert "Migrating the store to format 4" in logs
        assert '"level": "ERROR"' not in logs and "Traceback" not in logs


def test_a_backup_opens_whole(database, released, monkeypatch):
    known = json.loads((released / "known.json").read_text())
    key_file = KeyFile.read(released / "backup.keys")
    # As the manual says, the server is given the old keys first.
    monkeypatch.setattr("tests.support.site.SECRET_KEY", key_file.keys.secret_key)
    monkeypatch.setenv("HEADWATER_WORKER_QUEUES", QUEUES)
    site = Site(replace(database, keyring=Keyring(key_file.keys)))
    site.queue.others[shop.WAITING_QUEUE] = site.runner
    site.reset()
    with site.http:
        assert "error" not in restore(site, released / "backup", key_file)
        check_it_is_whole(site, known, restored=True)
