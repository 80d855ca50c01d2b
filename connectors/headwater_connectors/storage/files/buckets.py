"""S3, and the stores that speak its protocol."""

from functools import partial
from typing import Any
from urllib.parse import unquote

import s3fs

from headwater_connectors.kit.base import ScanError, Target
from headwater_connectors.kit.settings import ConnectorSettings
from headwater_connectors.storage.files.stores import Listing, StoredFile
from headwater_graph.model.urn import Urn

_PARAMETERS = ("endpoint_url", "region", "session_token", "anonymous")
_BLOCK_BYTES = 4 << 20
_CAUSES = {
    "PermissionError": "access was denied; check the key and its secret",
    "FileNotFoundError": "there is no such bucket",
    "NoCredentialsError": "there are no credentials; set AWS_ACCESS_KEY_ID and "
    "AWS_SECRET_ACCESS_KEY for the worker, or write s3://KEY_ID:SECRET@bucket",
    "EndpointConnectionError": "its endpoint does not answer",
    "ConnectTimeoutError": "its endpoint does not answer",
}


def list_bucket(target: Target) -> Listing:
    place, _, query = target.address.partition("://")[2].partition("?")
    authority, _, key = place.partition("/")
    key_id, _, bucket = authority.rpartition("@")
    if not bucket:
        raise ScanError("An S3 address names a bucket, as in s3://bucket/prefix.")
    options = _options(unquote(key_id), target.password, query)
    try:
        store = s3fs.S3FileSystem(**options)
        listing = _list(store, bucket, key)
        if not listing.files and unquote(key) != key:
            listing = _list(store, bucket, unquote(key))
    except Exception as error:
        # The library's message can hold a signed request.
        kind = type(error).__name__
        cause = _CAUSES.get(kind, f"the request failed ({kind})")
    else:
        return listing
    raise ScanError(f"Cannot list s3://{bucket}/{key}: {cause}.")


def _options(key_id: str, secret: str | None, query: str) -> dict[str, Any]:
    pairs = (parameter.partition("=") for parameter in query.split("&") if parameter)
    given = {name: unquote(value) for name, _, value in pairs}
    if not given.keys() <= set(_PARAMETERS):
        raise ScanError(f"An S3 address takes only the parameters {', '.join(_PARAMETERS)}.")
    if bool(key_id) != bool(secret):
        raise ScanError("A key and its secret go together, as in s3://KEY_ID:SECRET@bucket.")
    settings = ConnectorSettings()
    return {
        "key": key_id or None,
        "secret": secret,
        "token": given.get("session_token"),
        "anon": given.get("anonymous", "").lower() in ("true", "1"),
        "endpoint_url": given.get("endpoint_url"),
        "client_kwargs": {"region_name": given.get("region")},
        "config_kwargs": {
            "connect_timeout": settings.connect_timeout_seconds,
            "read_timeout": settings.statement_timeout_seconds,
            "retries": {"max_attempts": 1},
        },
        # A worker lives long, and must see each scan's own credentials and objects.
        "skip_instance_cache": True,
        "use_listings_cache": False,
    }


def _list(store: s3fs.S3FileSystem, bucket: str, key: str) -> Listing:
    whole = f"{bucket}/{key}".rstrip("/")
    objects = store.find(whole, detail=True)
    sizes = {name: o["size"] for name, o in objects.items() if o["type"] == "file"}
    is_single_file = list(sizes) == [whole] and not key.endswith("/")
    if not sizes:
        # `find` gives nothing for a bucket that is missing, too.
        store.call_s3("list_objects_v2", Bucket=bucket, Prefix=key, MaxKeys=1)
    folder = whole.rpartition("/")[0] if is_single_file else whole
    root = Urn.of("s3", bucket, *filter(None, folder.split("/")[1:]))
    listing = Listing(root, lambda names: root.child(*names), is_single_file)
    for name, size in sorted(sizes.items()):
        path = tuple(filter(None, name[len(folder) :].split("/")))
        if not path or name.endswith("/"):
            continue
        opener = partial(store.open, name, "rb", block_size=_BLOCK_BYTES, size=size)
        modified = objects[name].get("LastModified")
        version = f"{size} {modified} {objects[name].get('ETag')}"
        listing.files.append(StoredFile(root.child(*path), path, size, opener, modified, version))
    return listing
