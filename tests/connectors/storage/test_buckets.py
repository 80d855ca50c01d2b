"""Against moto's S3 server on loopback, which accepts any credentials."""

import gzip
from datetime import UTC, datetime, timedelta

import pytest

from headwater_connectors.kit.base import ScanError, Target
from headwater_connectors.storage.files import FilesConnector
from headwater_graph.common.credentials import split_credentials
from headwater_graph.model.health import Metric, Probe
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import AssetKind
from tests.connectors.storage.reading import CARD, read
from tests.support.s3_server import start_s3

ROWS = f"id,pan\n1,{CARD}\n".encode()
OBJECTS = {
    "2026/": b"",
    "2026/my cards.csv": ROWS,
    "2026/old/copy.csv.gz": gzip.compress(ROWS),
    "2026/sales/day=1/part-0.csv": ROWS,
    "2026/broken.parquet": b"no",
    "2026-drafts/other.csv": ROWS,
}


@pytest.fixture(scope="module", autouse=True)
def endpoint():
    with start_s3("exports", OBJECTS) as url:
        yield url


def read_url(url):
    address, credentials = split_credentials(url)
    return read(address, password=credentials.password)


def test_a_prefix(endpoint):
    result = read_url(f"s3://id:se/cr+et@exports/2026?endpoint_url={endpoint}")
    assert {(str(asset.urn), asset.kind) for asset in result.assets.values()} == {
        ("s3://exports/2026", "FOLDER"),
        ("s3://exports/2026/broken.parquet", "FILE"),
        ("s3://exports/2026/my%20cards.csv", "FILE"),
        ("s3://exports/2026/old", "FOLDER"),
        ("s3://exports/2026/old/copy.csv.gz", "FILE"),
        ("s3://exports/2026/sales", "DATASET"),
    }
    assert result.rows("copy.csv.gz") == result.rows("my cards.csv") == [["1", CARD]]
    assert result.rows("sales") == [["1", CARD, "1"]]
    assert result.unread == {"broken.parquet"}


def test_objects_and_prefixes_are_measured(endpoint):
    target = Target(f"s3://id@exports/2026?endpoint_url={endpoint}", "secret")
    connector, age = FilesConnector(target), Probe(Metric.AGE)

    def observe(key, kind, *probes):
        return connector.observe(Urn.parse(f"s3://exports/2026/{key}"), kind, probes, UTC)

    seen = observe("my%20cards.csv", AssetKind.FILE, age, Probe(Metric.TOTAL, ("id",)))
    assert timedelta(0) <= datetime.now(UTC) - seen.values[age.key] < timedelta(hours=1)
    assert seen.values[Metric.ROWS, ()] == seen.values[Metric.TOTAL, ("id",)] == 1
    assert list(observe("sales", AssetKind.DATASET, age).columns) == ["id", "pan", "day"]
    assert observe("old", AssetKind.FOLDER, age).values[Metric.FILES, ()] == 1
    assert not observe("gone.csv", AssetKind.FILE, age).present


@pytest.mark.parametrize(
    ("key", "found"),
    [
        ("", {"my cards.csv", "copy.csv.gz", "sales", "other.csv"}),
        ("/2026/sales/", {"sales"}),
        ("/2026/my%20cards.csv", {"my cards.csv"}),
        ("/nothing", set()),
    ],
)
def test_the_standard_environment(endpoint, monkeypatch, key, found):
    monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "id")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "secret")
    assert read_url(f"s3://exports{key}").tables == found


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("s3://id:hush@missing/x?endpoint_url={}", "no such bucket"),
        ("s3://id@exports?endpoint_url={}", "go together"),
        ("s3://id:hush@exports?endpoint_url={}&regoin=x", "takes only the parameters"),
    ],
)
def test_a_failure_names_its_cause(endpoint, url, cause):
    with pytest.raises(ScanError, match=cause) as raised:
        read_url(url.format(endpoint))
    assert "hush" not in str(raised.value)
