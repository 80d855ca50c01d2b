import gzip
import random
import struct
import subprocess
import sys
import tracemalloc
import zipfile
from collections import deque

import pytest

from headwater_connectors.kit.formats import content
from headwater_connectors.kit.formats.pieces import Member
from headwater_connectors.kit.formats.readers import read_file
from tests.connectors.storage.documents import (
    EXPORT,
    PICTURE,
    content_of,
    scanned,
    tarred,
    with_cards,
    zipped,
)

ZEROS = bytes(3_000_000)


@pytest.fixture
def small_bombs(monkeypatch):
    monkeypatch.setattr(content, "_HARMLESS_BYTES", 2_000_000)
    monkeypatch.setattr(content, "_SMALL_BYTES", 200_000)
    monkeypatch.setattr(content.Content.check_ratio, "__defaults__", (2_000_000,))


def patched(archive: bytes, offset: int, value: bytes) -> bytes:
    """Change the first member's entry in the directory."""
    at = archive.index(b"PK\x01\x02") + offset
    return archive[:at] + value + archive[at + len(value) :]


def test_members_are_assets_whatever_the_archive_is_called(tmp_path):
    inner = tarred({"out/deep.csv.gz": gzip.compress(EXPORT)}, "xz")
    result = scanned(
        tmp_path,
        {
            "backup": zipped({"a/inner.bin": inner, "../up.csv": EXPORT}),
            "bzip2": zipped({"bzip2.csv": EXPORT}, zipfile.ZIP_BZIP2),
            "lzma": zipped({"lzma.csv": EXPORT}, zipfile.ZIP_LZMA),
            # So short a member is the same in Deflate64.
            "windows": patched(zipped({"deflate64.csv": EXPORT}), 10, b"\x09"),
            "joined": tarred({"PAR1.txt": b"x"}) + tarred({"second.csv": EXPORT}),
            "setup.sh": b"#!/bin/sh\nexit\n" + zipped({"prefixed.csv": EXPORT}),
        },
    )
    assert {name.partition(".")[0] for name in with_cards(result)} == {
        *("deep", "up", "bzip2", "lzma", "deflate64", "second", "prefixed")
    }
    deep = result.assets["deep.csv.gz"]
    assert str(deep.urn).endswith("/backup/a/inner.bin/out/deep.csv.gz")
    assert deep.parent == result.assets["inner.bin"].urn
    assert len(result.rows("deep.csv.gz")) == 51
    assert [name for name, each in result.extents.items() if each.reason] == ["setup.sh"]


def test_an_encrypted_or_damaged_member_costs_only_itself(tmp_path):
    tar = tarred({"lost.csv": EXPORT, "after.csv": EXPORT, "last.csv": EXPORT})
    result = scanned(
        tmp_path,
        {
            "locked.zip": patched(zipped({"secret.csv": EXPORT}), 8, b"\x01"),
            "mixed.zip": patched(zipped({"wrong.csv": EXPORT, "sound.csv": EXPORT}), 16, b"1234"),
            "header.tar": tar.replace(b"after", b"AFTER"),
        },
    )
    locked = result.extents["locked.zip"]
    assert (locked.examination, "encrypted" in locked.reason) == ("NOT_READ", True)
    assert {"sound.csv", "last.csv"} <= with_cards(result)
    assert {each.rpartition("/")[2] for each in result.unread} == {"wrong.csv", "header.tar"}
    assert result.extents["mixed.zip"].examination == "SAMPLED"


def nested_bomb() -> bytes:
    data = ZEROS[:1_000_000]
    for _ in range(4):
        data = zipped({f"{n}.zip": data for n in range(10)})
    return data


def overlapping_bomb() -> bytes:
    archive = zipped({"0": b"0\n" * 1000})
    start, end = archive.index(b"PK\x01\x02"), archive.index(b"PK\x05\x06")
    entries = archive[start:end] * 500
    ending = struct.pack("<4xHHII2x", 500, 500, len(entries), start)
    return archive[:start] + entries + b"PK\x05\x06" + ending


def wrapped(wrap) -> bytes:
    data = EXPORT
    for _ in range(100):
        data = wrap(data)
    return data


BOMBS = {
    "flat": (lambda: ZEROS, "COMPRESSION_RATIO"),
    "gzip": (lambda: gzip.compress(b"0\n" * 1_500_000), "COMPRESSION_RATIO"),
    "nested": (nested_bomb, "COMPRESSION_RATIO"),
    "overlapping": (overlapping_bomb, "overlap"),
    "understated": (
        lambda: patched(zipped({"0": ZEROS}, zipfile.ZIP_BZIP2), 24, b"\x09\0\0\0"),
        "checksum",
    ),
    "empty members": (lambda: zipped(dict.fromkeys(map(str, range(600)), b"")), "MEMBERS"),
    "empty in tar": (lambda: tarred(dict.fromkeys(map(str, range(600)), b""), "gz"), "MEMBERS"),
    "deep zip": (lambda: wrapped(lambda data: zipped({"in.zip": data})), "ARCHIVE_DEPTH"),
    "deep gzip": (lambda: wrapped(gzip.compress), "ARCHIVE_DEPTH"),
}


@pytest.mark.usefixtures("small_bombs")
@pytest.mark.parametrize("name", BOMBS)
def test_a_bomb_costs_only_itself(tmp_path, monkeypatch, name):
    monkeypatch.setenv("HEADWATER_MAX_ARCHIVE_MEMBERS", "500")
    bomb, cause = BOMBS[name]
    result = scanned(tmp_path, {"a.zip": zipped({"bomb": bomb(), "sound.csv": EXPORT})})
    assert result.extents["bomb"].examination != "WHOLE"
    assert cause in " ".join(each.reason or "" for each in result.extents.values())
    assert len(result.extents["a.zip"].reason) < 400
    assert with_cards(result) == {"sound.csv"}
    assert len(result.records) < 250


def test_a_compressed_tar_is_streamed_and_its_members_open_twice():
    member = PICTURE + random.Random(0).randbytes(12_000_000)
    archive = gzip.compress(tarred({"a": member, "b": member}), 0)
    tracemalloc.start()
    ends = []
    for _, piece in read_file(content_of(archive)):
        for _ in range(2 * isinstance(piece, Member)):
            with piece.content.open() as stream:
                ends += deque(iter(lambda: stream.read(1 << 16), b""), 1)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert [end[-99:] for end in ends] == [member[-99:]] * 4
    assert peak < len(member)


def test_a_copy_on_disk_is_removed_when_the_worker_is_killed(tmp_path):
    program = """if True:
        import io, os
        from headwater_connectors.kit.formats.content import Content, FileLimits
        with Content(lambda: io.BytesIO(b"plain"), 5, FileLimits()).on_disk() as path:
            print(path.read_text(), flush=True)
            os.kill(os.getpid(), 9)
    """
    # The output ends when the process that removes the copy does.
    done = subprocess.run(
        [sys.executable, "-c", program], env={"TMPDIR": str(tmp_path)}, capture_output=True
    )
    assert (done.stdout, list(tmp_path.iterdir())) == (b"plain\n", [])
