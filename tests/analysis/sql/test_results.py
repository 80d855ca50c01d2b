"""What a result says besides its edges: derivations, expressions, definitions and lookups."""

from itertools import permutations

import pytest

from headwater_analysis.sql import (
    RESULT,
    Defaults,
    ForeignKey,
    Location,
    SchemaCatalog,
    TableName,
    analyse_script,
    analyse_scripts,
    check_dialect,
)
from headwater_graph.common.errors import InvalidInput

CATALOG = SchemaCatalog({"a": ["id", "x", "y"], "b": ["id", "p"], "s.t": ["Id", "Name"]})


def analyse(sql, dialect="postgres", **options):
    return analyse_script(sql, dialect=dialect, **{"catalog": CATALOG, **options})


def last_write(sql, dialect="postgres", **options):
    return analyse(sql, dialect, **options).statements[-1].writes[0]


@pytest.mark.parametrize(
    ("dialect", "expression", "derivation", "concealment"),
    [
        ("postgres", "x", "RENAME", None),
        ("postgres", "(x::text)", "CAST", None),
        ("postgres", "upper(x)", "EXPRESSION", None),
        ("postgres", "sum(x + 1)", "AGGREGATE", None),
        ("postgres", "lag(x) OVER ()", "EXPRESSION", None),
        ("postgres", "count(DISTINCT x)", "AGGREGATE", "COUNT"),
        ("postgres", "encode(sha256(x::bytea), 'hex')", "MASK", "HASH"),
        ("postgres", "CASE WHEN x IS NULL THEN NULL ELSE md5(x) END", "MASK", "HASH"),
        ("postgres", "coalesce(md5(x), x)", "EXPRESSION", None),
        ("postgres", "hmac(x, 'key', 'sha256')", "MASK", "KEYED_HASH"),
        ("postgres", "pgp_sym_encrypt(x, 'key')", "MASK", "ENCRYPTION"),
        ("postgres", "pgp_sym_decrypt(pgp_sym_encrypt(x, 'k'), 'k')", "EXPRESSION", None),
        ("postgres", "repeat('*', length(x) - 4) || right(x, 4)", "MASK", "LAST_DIGITS"),
        ("postgres", "right(x, 12)", "EXPRESSION", None),
        ("postgres", "left(x, 12) || right(x, 4)", "EXPRESSION", None),
        ("postgres", r"regexp_replace(x, '\d', '*', 'g')", "MASK", "REDACTION"),
        ("postgres", r"regexp_replace(x, '\d', '*')", "EXPRESSION", None),
        ("postgres", "encode(x, 'base64')", "EXPRESSION", None),
        ("oracle", "substr(x, -4)", "MASK", "LAST_DIGITS"),
        ("tsql", "HASHBYTES('SHA2_256', x)", "MASK", "HASH"),
        ("bigquery", "TO_HEX(SHA256(x))", "MASK", "HASH"),
        ("databricks", "mask(x)", "MASK", "REDACTION"),
        ("duckdb", "x.md5()", "MASK", "HASH"),
        ("postgres", "left(x, 6) || '******' || right(x, 4)", "MASK", "TRUNCATION"),
        ("postgres", r"regexp_replace(x, '(\d+)', 'redacted')", "EXPRESSION", None),
        ("postgres", "left(x, 3)", "EXPRESSION", None),
        ("postgres", "split_part(x, '-', 2)", "EXPRESSION", None),
        ("postgres", "mask(x)", "EXPRESSION", None),
        ("", "hash(x)", "EXPRESSION", None),
        ("snowflake", "hash(x)", "MASK", "HASH"),
        ("snowflake", "util.hash(x)", "EXPRESSION", None),
        ("snowflake", r"regexp_replace(x, '\d', '*')", "EXPRESSION", None),
        ("snowflake", r"regexp_replace(x, '\\d', '*')", "MASK", "REDACTION"),
        ("tsql", "SUBSTRING(x, -4, 100)", "EXPRESSION", None),
        ("tsql", "STUFF(x, 1, LEN(x) - 4, REPLICATE('*', 12))", "MASK", "LAST_DIGITS"),
        ("tsql", "dbo.checksum(x)", "EXPRESSION", None),
        ("mysql", "INSERT(x, 7, 6, '******')", "MASK", "TRUNCATION"),
        ("mysql", "x % 10000", "MASK", "LAST_DIGITS"),
        ("oracle", "dbms_crypto.hash(x, 4)", "MASK", "HASH"),
        ("oracle", r"regexp_replace(x, '\d(?=\d{4})', '*')", "EXPRESSION", None),
        ("hive", "mask_show_last_n(x, 4)", "MASK", "LAST_DIGITS"),
        ("hive", "mask(x, 'X', 'x', -1)", "EXPRESSION", None),
    ],
)
def test_derivations(dialect, expression, derivation, concealment):
    (edge,) = last_write(f"SELECT {expression} AS z FROM a", dialect).direct
    assert (edge.derivation, edge.concealment) == (derivation, concealment)


def test_a_mask_is_seen_through_ctes_and_temporary_tables():
    script = analyse(
        "CREATE TEMP TABLE p AS WITH s AS (SELECT md5(x) AS h FROM a) SELECT h AS token FROM s;"
        "CREATE TABLE o AS SELECT upper(token) AS z FROM p"
    )
    statement = script.statements[-1]
    (edge,) = statement.writes[0].direct
    assert (edge.derivation, edge.expression) == ("MASK", "UPPER(MD5(x))")
    assert statement.sql.startswith("CREATE TEMP TABLE p")
    assert [definition.table.parts for definition in script.definitions] == [("o",)]


def test_a_function_that_the_script_defines_is_no_built_in_mask():
    script = "CREATE MACRO hash(x) AS x; CREATE TABLE o AS SELECT hash(x) AS h, md5(x) AS m FROM a"
    edges = analyse_script(script, dialect="duckdb").statements[-1].writes[0].direct
    assert [(edge.target_column, edge.concealment) for edge in edges] == [
        ("h", None),
        ("m", "HASH"),
    ]


def test_a_column_that_also_arrives_clear_is_not_masked():
    (edge,) = last_write("SELECT md5(x) AS z FROM a UNION ALL SELECT x FROM a").direct
    assert edge.derivation == "RENAME"


def test_each_branch_of_a_union_has_its_own_expression():
    sql = "SELECT z * 2 AS w FROM (SELECT x + 1 AS z FROM a UNION ALL SELECT abs(p) FROM b) s"
    expressions = {edge.source.name: edge.expression for edge in last_write(sql).direct}
    assert expressions == {"x": "(x + 1) * 2", "p": "ABS(p) * 2"}


def test_reformatting_changes_no_expression():
    plain = last_write("SELECT upper(x)||'a' AS z FROM a")
    assert plain == last_write("select\n  UPPER( x ) /* why */ || 'a' z\nfrom a")


def test_a_star_expands_but_names_nothing():
    write = last_write("SELECT *, y AS z FROM (SELECT * FROM a) s WHERE id = 1")
    assert {(e.target_column, e.expanded) for e in write.direct} == {
        ("id", True),
        ("x", True),
        ("y", True),
        ("z", False),
    }
    assert {column.name for column in write.named} == {"id", "y"}


@pytest.mark.parametrize(
    "sql", ["SELECT x FROM (SELECT x, y FROM a) s", "SELECT x FROM a WINDOW w AS (ORDER BY y)"]
)
def test_a_column_without_an_edge_is_still_named(sql):
    write = last_write(sql)
    assert {column.name for column in write.named} == {"x", "y"}


def test_only_the_doubtful_input_is_incomplete():
    write = last_write("SELECT a.x, u.* FROM a, u")
    assert {i.relation.parts: i.complete for i in write.inputs} == {("a",): True, ("u",): False}


@pytest.mark.parametrize(
    ("sql", "kind", "target"),
    [
        ("SELECT x FROM a", "DERIVED", RESULT),
        ("CREATE VIEW o AS SELECT x FROM a", "VIEW", TableName(("o",))),
        ("CREATE TABLE o AS SELECT x FROM a", "DERIVED", TableName(("o",))),
        ("DELETE FROM a", "WRITE", TableName(("a",))),
        ("COPY a FROM '/f'", "COPY", TableName(("a",))),
        ("COPY a TO '/f'", "EXPORT", Location("/f")),
        ("\\copy a to 'f'", "EXPORT", Location("f", on_client=True)),
    ],
)
def test_kinds(sql, kind, target):
    write = last_write(sql)
    assert (write.kind, write.target) == (kind, target)


def test_names_are_folded_and_known_columns_keep_their_spelling():
    write = last_write('CREATE VIEW "o".v AS SELECT name AS z FROM s.t', "snowflake")
    (edge,) = write.direct
    assert (write.target.parts, edge.source.name, edge.target_column) == (("o", "V"), "Name", "Z")


def test_every_lookup_is_of_a_table_or_a_file():
    class Recording(list):
        def lookup(self, relation):
            self.append(relation)

    asked = Recording()
    sql = "WITH s AS (SELECT * FROM u) SELECT * FROM s, 'f.csv'"
    analyse(sql, "duckdb", catalog=asked, defaults=Defaults("db", ("one", "two")))
    tables = {TableName(("db", schema, "u")) for schema in ("one", "two")}
    assert set(asked) == {*tables, Location("f.csv")}


def test_a_failing_catalog_is_not_blamed_on_the_sql():
    class Failing:
        def lookup(self, relation):
            raise ConnectionError

    with pytest.raises(ConnectionError):
        analyse("SELECT x FROM a", catalog=Failing())


def test_an_attached_database_is_named_by_its_path():
    sql = "ATTACH 'shop.db' AS s (TYPE sqlite); SELECT z FROM s.u"
    (source,) = last_write(sql, "duckdb").inputs
    assert source.relation == TableName(("s", "main", "u"), "shop.db", "sqlite")


def test_definitions_are_as_the_script_leaves_them():
    script = analyse(
        """CREATE TABLE p (id int PRIMARY KEY, gone text, at timestamp with time zone NOT NULL);
        CREATE TABLE fresh (p_id numeric(5, 2) REFERENCES p, key varchar(9));
        ALTER TABLE p DROP COLUMN gone; ALTER TABLE fresh RENAME TO q;
        CREATE TABLE dropped (i int); DROP TABLE dropped; ALTER TABLE a ADD z text"""
    )
    found = {d.table.parts[0]: d for d in script.definitions}
    assert {name: [(c.name, c.data_type) for c in d.columns] for name, d in found.items()} == {
        "p": [("id", "int"), ("at", "timestamp with time zone")],
        "q": [("p_id", "numeric(5, 2)"), ("key", "varchar(9)")],
        "a": [("z", "text")],
    }
    assert [name for name, definition in found.items() if not definition.complete] == ["a"]
    assert found["q"].foreign_keys == (ForeignKey(("p_id",), TableName(("p",)), ("id",)),)


def test_a_problem_has_its_place_and_quotes_no_literal():
    sql = "\nINSERT INTO b WITH s AS (SELECT 1) SELECT 'secret' 'x' ((, extract(day FROM y) FROM s"
    (statement,) = analyse(f"{sql})) FROM a, s").statements
    assert "secret" not in statement.problem.message
    assert statement.line == 2
    assert statement.problem.targets == (TableName(("b",)),)
    assert statement.problem.inputs == (TableName(("a",)),)


def test_scripts_share_their_tables_in_any_order():
    texts = [
        "CREATE TABLE one AS SELECT x FROM a",
        "CREATE VIEW two AS SELECT * FROM one",
        "CREATE VIEW three AS SELECT * FROM two",
    ]
    results = [
        dict(zip(order, analyse_scripts(order, dialect="postgres"), strict=True))
        for order in permutations(texts)
    ]
    assert all(result == results[0] for result in results)
    assert results[0][texts[2]].statements[0].complete


def test_dialects_have_other_names():
    assert list(map(check_dialect, ["PostgreSQL", "mssql", "generic"])) == ["postgres", "tsql", ""]
    with pytest.raises(InvalidInput, match="snowflake"):
        check_dialect("snowfake")


@pytest.mark.parametrize(
    ("dialect", "script", "quoted"),
    [
        (
            "postgres",
            "DO $$ DECLARE v int; BEGIN {}; {} {}; END IF; END $$",
            ["select x /* own */ into v from u", "if v>0 then", "insert into w (z) values (v)"],
        ),
        (
            "tsql",
            "DECLARE @v int\n{}\n{}\n{}",
            ["select @v=x from u", "set @v += 1", "insert w (z) values (@v)"],
        ),
        (
            "oracle",
            "DECLARE {}; v NUMBER; BEGIN OPEN c; {}; {}; END;",
            ["cursor c is select x from u", "fetch c into v", "insert into w (z) values (v)"],
        ),
        ("postgres", "{}", [r"\copy u (x) to out.csv"]),
        ("postgres", "{}", [r"select x from u \g out.csv"]),
        (
            "postgres",
            "DO $$ BEGIN {}; END $$",
            ["execute 'insert into w select * from ' || t", "insert into w select * from ${t}"],
        ),
    ],
)
def test_a_statement_is_quoted_as_its_author_wrote_it(dialect, script, quoted):
    statement = analyse_script(script.format(*quoted), dialect=dialect).statements[-1]
    assert statement.sql == ";\n".join(quoted)


def test_a_chain_of_calls_that_is_too_long_is_a_problem():
    procedures = "".join(
        f"CREATE PROCEDURE p{n}(i int) LANGUAGE sql AS $$ CALL p{n + 1}(i) $$;" for n in range(9)
    )
    script = analyse_script(f"{procedures} CALL p0((SELECT x FROM u))", dialect="postgres")
    assert "calls in a row" in script.statements[-1].problem.message
