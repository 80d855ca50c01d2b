import gzip
import os

from headwater.cli.sensitive.detection import examine_paths
from headwater_connectors.kit.formats import readers
from tests.connectors.storage.reading import CARD


def test_findings_and_what_was_not_read(offline_cli):
    folder = offline_cli.cwd / "out"
    (folder / ".old").mkdir(parents=True)
    (folder / ".git").mkdir()
    rows = [f"{number},paid in full" for number in range(30_000)]
    rows[17_000] = f"17000,card {CARD}"
    (folder / ".old/feed.csv.bak").write_bytes(
        gzip.compress("\n".join(["id,note", *rows]).encode())
    )
    (folder / "app.log").write_text(f"started\ncharging {CARD} failed\n")
    (folder / "logo.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(100))
    (folder / "clean.txt").write_text("Nothing to see.\n")

    result = offline_cli.json("detect", "out", "out/app.log", expect=3)
    assert [(f["path"], f["column"], f["label"], f["matches"]) for f in result["findings"]] == [
        ("out/.old/feed.csv.bak", "note", "CARD_NUMBER", 1),
        ("out/app.log", None, "CARD_NUMBER", 1),
    ]
    assert [each["path"] for each in result["notRead"]] == ["out/.git", "out/logo.png"]
    assert result["examined"] == 3
    assert CARD not in str(result)

    printed = offline_cli.run("detect", "out", "--label", "email").stdout
    assert "Nothing was found. Examined whole: 3 files. Not examined whole: 2." in printed
    assert "no file or folder" in offline_cli.run("detect", "nowhere", expect=2).stderr


def test_a_file_that_ends_the_process_costs_only_itself(tmp_path, monkeypatch):
    monkeypatch.setattr(readers, "read_checksums", lambda content: os._exit(9))
    (tmp_path / "fatal").write_bytes(b"crc\0\0\0\2\0")
    for name in "abc":
        (tmp_path / f"{name}.log").write_text(f"card {CARD}\n")
    result = examine_paths([tmp_path], ["CARD_NUMBER"], lambda done, total: None)
    assert len(result["findings"]) == 3
    assert [each["path"] for each in result["notRead"]] == [str(tmp_path / "fatal")]
