import json
import zipfile

import pytest

from headwater_connectors.kit.base import ScanError
from tests.connectors.bi.reading import (
    feeds,
    gaps,
    model_table,
    named,
    outside,
    scan_model,
    shaping,
)
from tests.connectors.scanned import scan

SALES = 'Sql.Database("s", "d"){[Schema="dbo",Item="sales"]}[Data]'
TMDL = f"""/// What was sold.
table 'Bob''s Sales'
    measure Total =
            VAR x = 1

            RETURN SUM('Bob''s Sales'[Net = Gross])
        formatString: 0
    column 'Net = Gross'
        sourceColumn: net
    column Day
        sourceColumn: day
    hierarchy When
        level First
            column: Day
    partition p = m
        source = ```
            {SALES}
            ```

table Lake
    column id
        sourceColumn: id
    partition p = entity
        source
            entityName: lake_table
            schemaName: gold
            expressionSource: 'Data base'

expression 'Data base' = Sql.Database("fabric", "lh")

relationship r
    fromColumn: 'Bob''s Sales'.Day
    toColumn: Lake.id
"""


def field(kind, name, **source):
    return {kind: {"Expression": {"SourceRef": source}, "Property": name}}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def test_a_real_bim_file_is_read(shared_dir):
    scanned = scan(shared_dir / "data/powerbi/aw_internet_sales_bim/Model.bim")
    assert (len(outside(scanned)), len(scanned.foreign_keys), gaps(scanned)) == (8, 9, "")
    assert feeds(scanned, "DimProduct", "ProductCategoryName") == {
        "DimProductCategory.EnglishProductCategoryName"
    }


def test_a_real_tmdl_folder_is_read(shared_dir):
    scanned = scan(shared_dir / "data/powerbi/sql_endpoint_analyzer_tmdl")
    history = "queryinsights exec_requests_history"
    assert feeds(scanned, history, "start_hour") == {"exec_requests_history.start_time"}
    assert feeds(scanned, "Metrics", "Success Rate (RH)") == {
        "Metrics.Runs (RH)",
        f"{history}.status",
    }
    dates, rows = gaps(scanned).splitlines()
    assert "CALENDARAUTO" in dates and f"It depends on the rows of {history}" in rows
    assert len(scanned.foreign_keys) == 2


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ('SUM(a[X]) -- B[x]\n + LEN("B[y]") /* [y] */', {"A.x"}),
        ("VAR v = 1 RETURN [Other] + 'B'[y]", {"B.Other", "B.y"}),
        ("SUMX(B, [x])", {"B.x"}),
        ("SUMX(CROSSJOIN(A, B), [x])", {"(not followed).m"}),
        ('SUMX(ADDCOLUMNS(B, "x2", B[x] * 2), [x2])', {"B.x"}),
        ("MAX(B[y].[Year])", {"B.y"}),
        ("SUM(B[gone])", {"(not followed).m"}),
        ("COUNTROWS(B)", {"(not followed).m"}),
        ("DIVIDE(SUM(A[x]), COUNTROWS(B))", {"A.x", "(not followed).m"}),
        ("COUNTROWS(FILTER(B, B[y] > 1))", {"B.y"}),
        ("TODAY()", set()),
    ],
)
def test_a_measure_reads_what_it_names(tmp_path, formula, expected):
    tables = model_table("A", SALES, "x", m=formula), model_table("B", SALES, "x", "y", Other="1")
    assert feeds(scan_model(tmp_path, *tables), "A", "m") == expected


def test_a_count_conceals_what_it_counts(tmp_path):
    table = model_table("A", SALES, "x", n="DISTINCTCOUNT('A'[x])", m="COUNT([x]) & MAX([x])")
    pairs = [pair for edge in scan_model(tmp_path, table).lineage for pair in edge.columns]
    assert {pair.to_column: pair.concealment for pair in pairs} == {
        "x": None,
        "n": "COUNT",
        "m": None,
    }


def test_a_calculated_table_is_followed_by_its_columns(tmp_path):
    dax = 'VAR v = 1 RETURN SUMMARIZE(A, A[k], "sum", SUM(A[x]), "other", v)'
    table = model_table("C", dax, "A[k]", "[sum]", "[other]", kind="calculated")
    scanned = scan_model(tmp_path, model_table("A", SALES, "k", "x"), table)
    assert [feeds(scanned, "C", name) for name in ("A[k]", "[sum]", "[other]")] == [
        {"A.k"},
        {"A.x"},
        {"(not followed).[other]"},
    ]


@pytest.mark.parametrize(
    ("dax", "column", "expected"),
    [('SELECTCOLUMNS(A, "k", A[x])', "A[k]", {"A.x"}), ("CALENDARAUTO()", "[Date]", set())],
)
def test_a_calculated_column_is_not_judged_by_its_name(tmp_path, dax, column, expected):
    table = model_table("C", dax, column, kind="calculated")
    scanned = scan_model(tmp_path, model_table("A", SALES, "k", "x"), table)
    assert (feeds(scanned, "C", column), bool(gaps(scanned))) == (expected, not expected)


@pytest.mark.parametrize("target", ["", "Shop.pbip", "Shop.Report"])
def test_a_project_is_read_down_to_its_pages(tmp_path, target):
    write(tmp_path / "Shop.pbip", {"artifacts": [{"report": {"path": "Shop.Report"}}]})
    write(tmp_path / "Shop.SemanticModel/definition/model.tmdl", "model Model\n\tculture: en-US")
    write(tmp_path / "Shop.SemanticModel/definition/tables/all.tmdl", TMDL)
    reference = {"datasetReference": {"byPath": {"path": "../Shop.SemanticModel"}}}
    write(tmp_path / "Shop.Report/definition.pbir", reference)
    page, sales = tmp_path / "Shop.Report/definition/pages/p1", {"Entity": "Bob's Sales"}
    filters = {"filters": [{"field": field("Column", "id", Entity="Lake")}]}
    write(page / "page.json", {"displayName": "Overview", "filterConfig": filters})
    hierarchy = {"Hierarchy": {"Expression": {"SourceRef": sales}, "Hierarchy": "When"}}
    level = {"HierarchyLevel": {"Expression": hierarchy, "Level": "First"}}
    write(page / "visuals/v/visual.json", {"visual": [field("Measure", "Total", **sales), level]})

    scanned = scan(tmp_path / target)
    assert feeds(scanned, "Overview", "Total") == {"Bob's Sales.Total"}
    assert feeds(scanned, "Overview", "First") == {"Bob's Sales.Day"}
    assert feeds(scanned, "Bob's Sales", "Total") == {"Bob's Sales.Net = Gross"}
    assert shaping(scanned, "Overview") == {("Lake.id", "FILTER")}
    assert outside(scanned) == {"mssql://s/d/dbo/sales", "mssql://fabric/lh/gold/lake_table"}
    assert scanned.foreign_keys == {("Bob's Sales", "Lake", (("Day", "id"),))}
    assert named(scanned, "Bob's Sales").description == "What was sold."
    assert scanned.platforms == {"powerbi"}
    assert (gaps(scanned), scanned.warnings) == ("", "")


def test_a_template_holds_its_model_and_its_report(tmp_path):
    query = {"From": [{"Name": "a", "Entity": "A"}], "Select": [field("Column", "x", Source="a")]}
    visual = {"config": json.dumps({"singleVisual": {"prototypeQuery": query}})}
    members = {
        "DataModelSchema": {"model": {"tables": [model_table("A", SALES, "x")]}},
        "Report/Layout": {"sections": [{"displayName": "P", "visualContainers": [visual]}]},
    }
    with zipfile.ZipFile(tmp_path / "a.pbit", "w") as archive:
        for name, content in members.items():
            archive.writestr(name, json.dumps(content).encode("utf-16-le"))
    assert feeds(scan(tmp_path / "a.pbit"), "P", "x") == {"A.x"}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.bim", '{"model": {\n', r"not valid JSON \(line 2"),
        ("a.bim", "[" * 100_000, "nested too deeply"),
        ("a.bim", "[]", "holds no tabular model"),
        ("a.bim", "<Batch/>", "below level 1200"),
        ("a.tmdl", "table T\n\t<<<<<<< HEAD", r"not valid TMDL \(line 2"),
        ("a.tmdl", "table T\n\tmeasure m = ```\n\t\t1", "never closes"),
        ("a.tmdl", "", "declare nothing"),
        ("a.pbix", "PK\5\6" + "\0" * 18, r"save it as a project \(.pbip\)"),
    ],
)
def test_a_bad_file_names_its_cause(tmp_path, name, content, cause):
    write(tmp_path / name, content)
    with pytest.raises(ScanError, match=cause):
        scan(tmp_path / name)
