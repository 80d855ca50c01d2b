"""Projects that dbt has never read."""

import pytest

from headwater_connectors.kit.base import ScanError
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import Method
from tests.connectors.pipelines.dbt.resolved import Resolved, name, write

BASE = {
    "dbt_project.yml": "{name: shop, profile: shop, vars: {table: a}}",
    "seeds/a.csv": "id,card\n",
    "seeds/b.csv": "id,card\n",
}
SECRET = "correct-horse"


def project(folder, model="select 1 as one", **target):
    """Without the edges from the seeds' files, which only stand in for a project's inputs."""
    found = Resolved(write(folder, BASE | {"models/m.sql": model}), **target)
    seeded = {edge for edge in found.edges() if edge.from_urn.platform == "file"}
    found.facts = [fact for fact in found.facts if fact not in seeded]
    return found


def profile(folder, output):
    write(folder, {"profiles.yml": f"shop: {{target: dev, outputs: {{dev: {{{output}}}}}}}"})


@pytest.mark.parametrize(
    "model",
    [
        "select card from {{ ref(var('table')) }}",
        "select card from {{ ref('shop', var('absent', 'A') | lower) }}",
        "{% set t = ref('a') %}select card from {{ t.schema }}.{{ t.identifier }}",
        "select card from {% if 1 > 2 %}{{ ref('b') }}{% else %}{{ ref('a') }}{% endif %}",
        "{% set c = [] %}{% do c.append('card') %}select {{ c | join(', ') }} from {{ ref('a') }}",
        "select card from {{ ref('a') }} where id > '{{ env_var('SINCE') }}' -- {{ model }}",
        "select {{ dbt_utils.generate_surrogate_key(['card']) }} as card from {{ ref('a') }}",
        "select card, '{% raw %}{{ ref(b) }}{% endraw %}' as note from {{ ref('a') }};",
        '\ufeffselect card\r\nfrom {{ ref( "a" ) }}\r\n',
    ],
)
def test_what_a_template_proves(tmp_path, model):
    found = project(tmp_path, model)
    assert (found.tables, found.columns, found.gaps) == ({("a", "m")}, {("a.card", "m.card")}, {})


@pytest.mark.parametrize(
    ("model", "columns", "cause"),
    [
        (
            "select id, {{ mask('card') }} as card from {{ ref('a') }}",
            {("a.id", "m.id")},
            "parts of",
        ),
        ("select id, {{ dbt_utils.star(ref('a')) }} from {{ ref('a') }}", set(), "parts of"),
        (
            "select id from {{ ref('a') }} {% if flags.X %}where card > ''{% endif %}",
            set(),
            "parts of",
        ),
        ("select id from {{ ref('a') }} join {{ ref(env_var('T')) }}", set(), "whose name"),
        ("select id from {{ ref('a') }} join {{ ref('gone') }}", set(), "ref('gone')"),
        ("select id from {{ ref('a') }} {% if %}", set(), "syntax error at line 1"),
        ("{% for i in range(10000000000) %}{% endfor %}{{ ref('a') }}", set(), "too involved"),
        ("{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}{{ ref('a') }}", set(), "too involved"),
    ],
)
def test_what_it_does_not_prove_is_a_gap(tmp_path, model, columns, cause):
    found = project(tmp_path, model)
    assert (found.tables, found.columns) == ({("a", "m")}, columns)
    assert cause in " ".join(found.gaps["m"])


def test_a_reference_in_an_undecided_branch_is_only_a_guess(tmp_path):
    found = project(tmp_path, "select * from {{ ref('a') if env_var('X') else ref('b') }}")
    edges = {(name(edge.from_urn), edge.method) for edge in found.edges()}
    assert edges == {("a", Method.HEURISTIC), ("b", Method.HEURISTIC)}


def test_nothing_is_executed_and_no_environment_is_read(tmp_path, monkeypatch):
    monkeypatch.setenv("TOKEN", SECRET)
    code = f"""
        open({str(tmp_path / "ran")!r}, "w")
        def model(dbt, session):
            # dbt.ref("b")
            return dbt.ref("shop", "a")
    """
    write(tmp_path, {"models/py.py": code})
    found = project(tmp_path, "select '{{ env_var('TOKEN') }}' as t")
    assert (found.tables, found.gaps.keys()) == ({("a", "py")}, {"py"})
    assert not (tmp_path / "ran").exists()
    assert SECRET not in repr(found.scanned.records)


def test_a_disabled_model_gives_way_to_the_packages(tmp_path):
    files = {
        "dbt_packages/lib/dbt_project.yml": "name: lib",
        "dbt_packages/lib/models/c.sql": "{{ config(alias='theirs') }} select 1 as id",
        "models/c.sql": "{{ config(enabled=var('mine', false)) }} select 2 as id",
    }
    found = project(write(tmp_path, files), "select id from {{ ref('c') }}")
    assert found.columns == {("theirs.id", "m.id")}
    assert "c" not in found.assets


def test_ignored_files_and_the_tests_of_disabled_models_are_left_out(tmp_path):
    files = {
        ".dbtignore": "# notes\ndrafts/\nmodels/**/*.py\n!kept.py",
        "models/drafts/draft.sql": "select 1",
        "models/helper.py": "",
        "models/kept.py": "",
        "models/off.sql": "{{ config(enabled=false) }}",
        "models/schema.yml": """
            models:
              - name: "off"
                columns: [{name: id, tests: [{relationships: {to: "ref('a')", field: id}}]}]
              - {name: m, constraints: 7, meta: {on: 1}}""",
    }
    found = project(write(tmp_path, files))
    named = {key for key, asset in found.assets.items() if asset.native_type}
    assert named - {"shop"} == {"a", "a.csv", "b", "b.csv", "m", "kept"}
    assert found.scanned.foreign_keys == set()


def test_the_projects_own_rule_names_the_schema(tmp_path):
    macro = """{% macro generate_schema_name(custom, node) %}
        {% if custom is none %}{{ target.schema }}{% else %}{{ custom | trim }}{% endif %}
        {% endmacro %}"""
    write(tmp_path, {"macros/names.sql": macro})
    model = "{{ config(schema='marts') }} select id from {{ ref('a') }}"
    found = project(tmp_path, model, runs_in=Urn.parse("postgres://db/shop/dev"))
    assert [(str(e.from_urn), str(e.to_urn)) for e in found.edges() if e.to_urn.column] == [
        ("postgres://db/shop/dev/a#id", "postgres://db/shop/marts/m#id")
    ]


@pytest.mark.parametrize(
    ("output", "column"),
    [
        (
            "type: postgres, host: DB.example.com, port: 5432, dbname: Shop, schema: Dev",
            "postgres://db.example.com/Shop/Dev/m#card",
        ),
        (
            "type: snowflake, account: acme-one, database: shop, schema: dev",
            "snowflake://acme-one/SHOP/DEV/M#CARD",
        ),
        ("type: bigquery, project: acme-1, dataset: Dev", "bigquery:///acme-1/Dev/m#card"),
        ("type: mysql, server: db, port: 3307, schema: Shop", "mysql://db:3307/Shop/m#card"),
        ("type: sqlserver, server: db, database: Shop, schema: Dev", "mssql://db/shop/dev/m#card"),
        (
            "type: databricks, host: w.example.com, catalog: Main, schema: dev",
            "databricks://w.example.com/main/dev/m#card",
        ),
        (
            "type: postgres, host: \"{{ env_var('HOST') }}\", dbname: shop, schema: dev",
            "postgres://dbt-shop/shop/dev/m#card",
        ),
        ("type: duckdb, path: ':memory:'", "duckdb://dbt-shop/shop/main/m#card"),
        ("type: athena, database: Lake, schema: Dev", "sql://dbt-shop/lake/dev/m#card"),
    ],
)
def test_the_profile_places_the_tables(tmp_path, output, column):
    profile(tmp_path, f"{output}, password: {SECRET}")
    found = project(tmp_path, "select Card from {{ ref('a') }}")
    [edge] = [edge for edge in found.edges() if edge.to_urn.column]
    assert (str(edge.to_urn), found.gaps) == (column, {})
    assert found.catalog.claim(edge.from_urn) and found.catalog.claim(edge.to_urn)
    assert ("--as" in found.scanned.warnings) == ("dbt-shop" in column)
    assert SECRET not in repr(found.scanned.records)


@pytest.mark.parametrize("file", ["profiles.yml", "models/schema.yml", "dbt_project.yml"])
def test_broken_yaml_fails_the_scan_and_is_not_quoted(tmp_path, file):
    write(tmp_path, BASE | {file: f"a: b\npassword: {SECRET}: ["})
    with pytest.raises(ScanError, match=f"{file} is not valid YAML at line 2") as failure:
        Resolved(tmp_path)
    assert SECRET not in str(failure.value)


@pytest.mark.parametrize(
    ("body", "table", "method"),
    [
        ("{{ return(builtins.ref(*varargs, **kwargs).include(database=false)) }}", "a", "DECLARED"),
        ("{{ return(builtins.ref(varargs[0] | replace('a', 'b'))) }}", "b", "DECLARED"),
        ("{{ return(elsewhere(varargs[0])) }}", "a", "HEURISTIC"),
    ],
)
def test_a_projects_own_ref_is_followed(tmp_path, body, table, method):
    write(tmp_path, {"macros/ref.sql": f"{{% macro ref() %}}{body}{{% endmacro %}}"})
    found = project(tmp_path, "select card from {{ ref('a') }}")
    assert found.tables == {(table, "m")}
    assert Method[method] in {edge.method for edge in found.edges()}
    assert bool(found.gaps) == (method == "HEURISTIC")


@pytest.mark.parametrize(("order", "column"), [("[]", "card"), ("[kit, shop]", "id")])
def test_a_project_overrides_a_packages_dispatched_macro(tmp_path, order, column):
    dispatch = f"{{macro_namespace: kit, search_order: {order}}}"
    files = {
        "dbt_project.yml": f"name: shop\ndispatch: [{dispatch}]",
        "dbt_packages/kit/dbt_project.yml": "name: kit",
        "dbt_packages/kit/macros/key.sql": """
            {% macro key() %}{{ return(adapter.dispatch('key', 'kit')()) }}{% endmacro %}
            {% macro default__key() %}id{% endmacro %}""",
        "macros/key.sql": "{% macro default__key() %}card{% endmacro %}",
        "models/m.sql": "select {{ kit.key() }} as k from {{ ref('a') }}",
    }
    assert Resolved(write(tmp_path, BASE | files)).into("m") == {(f"a.{column}", "m.k")}
