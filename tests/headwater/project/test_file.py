"""Reading headwater.yml."""

import pytest

from headwater.project.file import read_project
from headwater_graph.common.credentials import Keyring, split_credentials
from headwater_graph.common.errors import InvalidInput

FILE = """\
x-warehouse: &warehouse
  billed: yes
  every: 6h
sources:
  007:
    <<: *warehouse
    target: postgresql://ann@db/shop
    password: ${SHOP_PASSWORD}
  etl:
    target: sql/café
    as: postgres://db/shop
    watch: false
    dialect:
    vars: {zone: raw, year: 007, suffix: ""}
  exports: ../exports
monitors: []
"""


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "headwater.yml").write_bytes(text.encode(encoding))
    requests = (source.request for source in read_project(tmp_path / "headwater.yml").sources)
    return [{key: value for key, value in each.items() if value is not None} for each in requests]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_paths_are_read_from_the_files_folder(tmp_path, encoding):
    shop = "postgresql://ann@db/shop?password=${SHOP_PASSWORD}"
    assert read(tmp_path, FILE.replace("\n", "\r\n"), encoding) == [
        {"name": "007", "target": shop, "billed": True, "everyMinutes": 360},
        {"name": "etl", "target": f"{tmp_path}/sql/café", "watch": False}
        | {"runsIn": "postgres://db/shop", "variables": ["zone=raw", "year=007", "suffix="]},
        {"name": "exports", "target": f"{tmp_path.parent}/exports"},
    ]


def test_sources_may_be_a_list(tmp_path):
    text = "sources:\n- name: a\n  target: postgresql://u:${P}@db/a\n- /data"
    assert read(tmp_path, text) == [
        {"name": "a", "target": "postgresql://u:${P}@db/a"},
        {"target": "/data"},
    ]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("target: postgresql://ann:hunter2@db/shop", "line 3: `target` holds a credential"),
        ("target: postgresql://db/shop?token=hunter2", "line 3: `target` holds a credential"),
        ("target: host=db password=hunter2", "line 3: `target` must be a path, or a URL"),
        ("target: a|as: postgresql://ann:hunter2@db/shop", "line 4: `as` holds a credential"),
        ("target: postgresql://db/a|password: hunter2", "line 4: `password` must be a reference"),
        ("target: a|password: ${P}", "line 4: `password` needs a target that is a server's"),
        ("target: postgresql://${HOST}/shop", "line 3: `target` has a ${NAME} that is no"),
        ("target: a|biled: true", "line 4: `biled` is not known here. Did you mean `billed`?"),
        ("target: a|billed: true|billed: false", "line 5: `billed` is given twice"),
        ("target: a|billed: maybe", "line 4: `billed` must be true or false"),
        ("target: a|billed:", "line 4: `billed` must be true or false"),
        ("target: a|every: 5", "line 4: `every` must be an interval"),
        ("target: [a]", "line 3: `target` must be a text"),
        ("billed: true", "line 3: `shop` has no `target`"),
        ("target: 'postgresql://ann:hunter2@db", "line 3: this is not YAML"),
    ],
)
def test_a_fault_names_its_line_and_quotes_no_password(tmp_path, lines, message):
    with pytest.raises(InvalidInput) as fault:
        read(tmp_path, "sources:\n  shop:\n    " + lines.replace("|", "\n    "))
    assert message in str(fault.value)
    assert "hunter2" not in str(fault.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("- a", "the file must hold keys and values"),
        ("sources: [a, ./a]", "the same source is declared at"),
        ("sources:\n  name: a\n  target: b", "hold each source under its name"),
        ("sources: &all\n  <<: *all", "merges itself"),
        ("\0", "is not YAML text"),
    ],
)
def test_a_file_of_another_shape_is_refused(tmp_path, text, message):
    with pytest.raises(InvalidInput, match=message):
        read(tmp_path, text)


def test_a_secret_parameter_can_be_a_reference_too(monkeypatch):
    keyring = Keyring("key")
    sealed = keyring.seal(split_credentials("postgresql://db/a?sslpassword=${KEY_PASSWORD}")[1])
    monkeypatch.setenv("KEY_PASSWORD", "a&b")
    assert keyring.unseal(sealed).parameters == ("sslpassword=a%26b",)
