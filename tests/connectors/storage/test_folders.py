import gzip
import hashlib

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from headwater_analysis.detection import Detector
from headwater_connectors.kit.base import Examining, ScanError, Target
from headwater_connectors.storage.files import FilesConnector
from headwater_graph.model.profiles import Extent
from headwater_graph.model.records import ProfileRecord, ScriptRecord
from headwater_graph.model.urn import Urn
from headwater_workers.scan.connecting import connector_kind
from tests.connectors.scanned import scan
from tests.connectors.storage.reading import CARD, read

ROWS = "id,name\n1,Ada\n"


def fill(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def test_files_lie_under_their_folders_and_equal_content_has_one_digest(tmp_path):
    fill(tmp_path, {"a.csv": ROWS, "x/y/b.CSV.gz": gzip.compress(ROWS.encode()), "c.csv": "id\n"})
    assets = read(tmp_path).assets
    assert {(n, a.kind, a.parent and a.parent.name) for n, a in assets.items()} == {
        (tmp_path.name, "FOLDER", None),
        ("x", "FOLDER", tmp_path.name),
        ("y", "FOLDER", "x"),
        ("a.csv", "FILE", tmp_path.name),
        ("b.CSV.gz", "FILE", "y"),
        ("c.csv", "FILE", tmp_path.name),
    }
    assert assets["a.csv"].urn == Urn.of_file(tmp_path / "a.csv")
    digest = hashlib.sha256(ROWS.encode()).hexdigest()
    digests = [assets[name].content_digest for name in ("a.csv", "b.CSV.gz", "c.csv")]
    assert digests == [digest, digest, None]


def test_a_folder_gives_its_sql_and_its_data(tmp_path):
    fill(tmp_path, {"out/a.csv": ROWS, "load.sql": "SELECT 1"})
    result = scan(tmp_path)
    assert [script.location.name for script in result.of(ScriptRecord)] == ["load.sql"]
    assert any(name.endswith("out/a.csv") for name in result.assets)


def test_a_letter_is_no_table_and_a_card_in_it_labels_it(tmp_path):
    letters = {
        "a.txt": f"Dear all,\n\nthe card is {CARD}\n",
        "b.txt": f"Hi Bob\nplease charge {CARD} today\n",
        "c.txt": "Hello,\nwe took 1,200 orders\n",
        "d.txt": "Dear all,\n\nsee you, then\nRegards,\n",
    }
    fill(tmp_path, letters | {"list.txt": f"card\n{CARD}\n", "rows.txt": "id,note\n1,\n2,\n"})
    result = read(tmp_path)
    assert result.tables == {"list.txt", "rows.txt"}
    assert {name for name, column, _ in result.findings if not column} == {"a.txt", "b.txt"}


def test_what_holds_no_table_is_examined_as_text(tmp_path):
    prose = "Hello, reader.\nThese are exports, all of them.\n"
    files = {"a.txt": "1\tAda\n2\tAlan\n", "README.txt": prose, "b.zip": "PK", "c.json": "{\n}"}
    fill(tmp_path, files | {"~$lock.xlsx": "x"})
    result = read(tmp_path)
    assert result.tables == {"a.txt"}
    assert [extent.examination for extent in result.extents.values()] == ["WHOLE"] * 5
    assert not result.unread


def test_a_partitioned_folder_is_one_dataset_and_its_values_are_no_names(tmp_path):
    duckdb.sql(f"""COPY (SELECT range AS n, range % 2 AS half, '{CARD}' AS pan FROM range(100))
                   TO '{tmp_path}/sales' (FORMAT parquet, PARTITION_BY (pan, half))""")
    fill(tmp_path, {f"sales/pan={CARD}/half=0/_SUCCESS": ""})
    result = read(tmp_path)
    assert {n: a.kind for n, a in result.assets.items()} == {
        tmp_path.name: "FOLDER",
        "sales": "DATASET",
    }
    assert result.columns("sales") == ["n", "half", "pan"]
    assert {(n % 2, half, pan) for n, half, pan in result.rows("sales")} == {
        (0, "0", CARD),
        (1, "1", CARD),
    }
    assert result.extents["sales"] == Extent("WHOLE", 100, 100)

    fill(tmp_path, {f"sales/pan={CARD}/half=2/data_0.parquet": "PAR1\x15"})
    result = read(tmp_path)
    assert result.extents["sales"].examination == "SAMPLED"
    assert ("sales", "pan", "CARD_NUMBER") in result.findings
    assert "sales: in its part pan=*/half=*/data_0.parquet" in result.warnings
    assert CARD not in result.warnings + repr(result.records)


@pytest.mark.parametrize(
    ("names", "is_dataset"),
    [
        (["part-00000-ab.csv", "part-00001-ab.csv"], True),
        (["part-00000"], True),
        (["data_0.csv", "data_1.csv"], True),
        (["data_2025.csv", "data_2026.csv"], False),
        (["part-1.csv", "suppliers.csv"], False),
        (["part-numbers.csv"], False),
    ],
)
def test_part_files(tmp_path, names, is_dataset):
    fill(tmp_path / "out", dict.fromkeys(names, ROWS))
    assert read(tmp_path).tables == ({"out"} if is_dataset else set(names))


def test_parts_that_differ_prove_no_order(tmp_path):
    fill(tmp_path / "out", {"part-0.csv": ROWS, "part-1.csv": "name,id,age\nAlan,2,41\n"})
    result = read(tmp_path)
    assert not result.assets["out"].columns_complete
    assert result.rows("out") == [["1", "Ada", None], ["2", "Alan", "41"]]


def test_a_later_connector_streams_a_whole_column(tmp_path):
    fill(tmp_path, {"a.csv": ROWS + "2,Alan\n", "d/k=1/x.csv": ROWS, "d/k=2/x.csv": ROWS})
    assets = read(tmp_path).assets
    later = FilesConnector(Target(str(tmp_path)))
    assert list(later.column_values(assets["a.csv"], "name")) == ["Ada", "Alan"]
    assert list(later.column_values(assets["d"], "k")) == ["1", "2"]
    (tmp_path / "a.csv").unlink()
    with pytest.raises(ScanError, match="no longer there"):
        list(later.column_values(assets["a.csv"], "name"))


NAMES = st.sampled_from(
    ["a", ".b", "c.csv", "d.csv.bak", "e.sql", "f.json", "g.png", "h.zip", "~$i"]
)
CONTENTS = st.sampled_from([b"", ROWS.encode(), b"SELECT 1;", b'{"a": [', gzip.compress(b"x")])


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    st.dictionaries(
        st.tuples(st.sampled_from(["", "x", ".hidden", "x/y z"]), NAMES),
        st.one_of(CONTENTS, st.binary(max_size=40)),
        min_size=1,
    )
)
def test_every_file_in_a_folder_says_how_far_it_was_examined(tmp_path_factory, files):
    root = tmp_path_factory.mktemp("files")
    for (folder, name), content in files.items():
        (root / folder).mkdir(parents=True, exist_ok=True)
        (root / folder / name).write_bytes(content)
    connector = connector_kind(str(root), None, None)(Target(str(root)))
    connector.examining = Examining(Detector(b"key"))
    profiles = [record for record in connector.scan() if isinstance(record, ProfileRecord)]
    assert sorted(str(each.urn) for each in profiles) == sorted(
        str(Urn.of_file(root / folder / name)) for folder, name in files
    )
    assert all(each.extent.examination == "WHOLE" or each.extent.reason for each in profiles)
