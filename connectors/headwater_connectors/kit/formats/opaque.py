"""Sound files that show no text, and the small ones that programs leave beside a user's."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from headwater_connectors.kit.formats.pieces import BATCH_BYTES, FileType, Passage, Piece

if TYPE_CHECKING:
    from headwater_connectors.kit.formats.content import Content

_UNPACK = "which cannot be read until it is unpacked"
#: By how a file starts, why it cannot be read.
_CAUSES = {
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II[*+]\0|MM\0[*+]|BM....\0\0\0\0|RIFF....WEBP|8BPS\0"
    rb"|\0...ftyp(hei|mif|avif)|\0\0\0\x0cjP  |\0\0\x01\0[^\0]\0|\xd7\xcd\xc6\x9a"
    rb"|\x01\0\0\0.{36} EMF": "it is an image",
    rb"ID3[\x02-\x04]\0|\xff[\xfb\xf3\xf2]|fLaC[\0\x80]|OggS\0|RIFF....WAVE|FORM....AIF|#!AMR"
    rb"|\0...ftypM4A": "it is a sound recording",
    rb"\0...(ftyp|moov)|RIFF....AVI |\x1aE\xdf\xa3|FLV\x01|\0\0\x01[\xba\xb3]"
    rb"|0&\xb2u\x8ef\xcf\x11": "it is a film",
    rb"\s*-----BEGIN (PGP MESSAGE|AGE ENCRYPTED FILE)-----|age-encryption\.org/v1\n|Salted__"
    rb"|\$ANSIBLE_VAULT;|\0GITCRYPT\0|LUKS\xba\xbe|\x03\xd9\xa2\x9a"
    # OpenPGP starts with a session key, under a public key or under a passphrase.
    rb"|(\x84.|\x85..|\xc1..?)\x03.{8}[\x01\x02\x10\x12\x19]"
    rb"|[\x8c\xc3].[\x04-\x06][\x01-\x26]": "it is encrypted",
    rb"7z\xbc\xaf\x27\x1c": f"it is a 7z archive, {_UNPACK}",
    rb"Rar!\x1a\x07": f"it is a RAR archive, {_UNPACK}",
    rb"MSCF\0\0\0\0": f"it is a Windows cabinet, {_UNPACK}",
    rb"\x1f\x9d[\x89-\x90]": f"it is a .Z file, {_UNPACK}",
    rb"!BDN....S[MO]": "it is an Outlook mailbox, which cannot be read until it is saved as mbox",
    rb"\x78\x9f\x3e\x22": "it is Outlook's winmail.dat, which cannot be read",
}
_ANY_CAUSE = re.compile(b"|".join(_CAUSES), re.DOTALL)
_STRINGS = re.compile(rb"[ -~]{4,}|(?:[ -~]\0){4,}")


def why_opaque(start: bytes) -> str | None:
    """Say why a file that starts so cannot be read, if its kind is known."""
    if not _ANY_CAUSE.match(start):
        return None
    return next(cause for mark, cause in _CAUSES.items() if re.match(mark, start, re.DOTALL))


def is_lock_file(content: "Content") -> bool:
    """Office keeps the name of whoever has a document open in a small file beside it."""
    is_named = content.name.rpartition("/")[2].startswith("~$")
    return is_named and len(content.start) < 1000 and b"\0" in content.start


def read_sidecar(content: "Content") -> Iterator[Piece]:
    """Read the few names that a lock file, a `.DS_Store` or a `._` file holds."""
    yield FileType("system file")
    with content.open() as stream:
        while block := stream.read(BATCH_BYTES):
            yield Passage(strings_in(block))


def strings_in(data: bytes) -> bytes:
    """Return the runs of plain letters among binary data, each on a line."""
    return b"\n".join(_STRINGS.findall(data)).replace(b"\0", b"")
