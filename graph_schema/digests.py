"""Short stable hashes. They are stored as identities, so their form never changes."""

import hashlib


def digest(*parts: object) -> str:
    # repr keeps the parts apart, whatever they hold.
    text = "\x1f".join(["" if part is None else repr(str(part)) for part in parts])
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=12).hexdigest()
