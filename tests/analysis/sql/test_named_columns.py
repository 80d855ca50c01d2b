"""What other statements and scripts prove about tables whose shape is unknown."""

import gc

import pytest

from headwater_analysis.sql import analyse_script, analyse_scripts

JOIN = "INSERT INTO out (x) SELECT card FROM a JOIN b ON a.id = b.id"
NESTED = "INSERT INTO out (x) SELECT id FROM b WHERE EXISTS (SELECT 1 FROM a WHERE card = 1)"
PROOF = "SELECT a.card FROM a"


def outcome(script):
    """Return whether the statement that fills `out` is complete, and the columns that it reads."""
    [statement] = [s for s in script.statements if s.writes[0].target.parts == ("out",)]
    edges = (*statement.writes[0].direct, *statement.writes[0].indirect)
    tables = {edge.source.relation.parts[-1] for edge in edges if edge.source.name == "card"}
    return statement.complete, tables


@pytest.mark.parametrize("query", [JOIN, NESTED])
@pytest.mark.parametrize("proof", [PROOF, "INSERT INTO a (card) SELECT pan FROM c"])
def test_a_bare_column_is_that_of_the_table_known_to_have_it(query, proof):
    for text in (f"{proof}; {query}", f"{query}; {proof}"):
        assert outcome(analyse_script(text, dialect="postgres")) == (True, {"a"})
    assert outcome(analyse_scripts([query, proof], dialect="postgres")[0]) == (True, {"a"})
    # The proof must not stay behind in the cache.
    assert outcome(analyse_script(query, dialect="postgres")) == (False, set())


@pytest.mark.parametrize(
    "other",
    [
        f"{PROOF}; SELECT b.card FROM b",
        f"{PROOF}; ALTER TABLE a DROP COLUMN card",
        f"{PROOF}; DROP TABLE a; CREATE TABLE a AS SELECT * FROM c",
        "SELECT a.card FROM other.a",
        "WITH a AS (SELECT pan AS card FROM c) SELECT a.card FROM a",
    ],
)
def test_what_proves_nothing_leaves_the_gap(other):
    assert outcome(analyse_script(f"{other}; {JOIN}", dialect="postgres")) == (False, set())
    assert outcome(analyse_scripts([JOIN, other], dialect="postgres")[0]) == (False, set())


def test_clickhouse_takes_the_leftmost_table_so_only_that_can_be_proven():
    for table, expected in (("a", (True, {"a"})), ("b", (False, set()))):
        script = analyse_script(f"SELECT card FROM {table}; {JOIN}", dialect="clickhouse")
        assert outcome(script) == expected


@pytest.mark.parametrize(
    ("table", "between", "complete"),
    [
        ("#t", "", True),
        ("##t", "", False),
        ("#t", "EXEC fill_it;", False),
        ("#t", "EXEC (@sql);", False),
        ("#t", "SELECT FROM FROM (;", False),
    ],
)
def test_a_temporary_table_is_empty_until_unseen_code_may_have_run(table, between, complete):
    query = f"INSERT INTO out (x) SELECT a.x FROM a LEFT JOIN {table} t ON t.id = a.id"
    script = analyse_script(f"CREATE TABLE {table} (id int); {between} {query}", dialect="tsql")
    assert script.statements[-1].complete is complete
    assert gc.isenabled()


def test_a_hyphen_that_continues_a_line_of_sqlplus_is_no_minus():
    sql = "INSERT INTO out (x, y) SELECT f(-\n'a'||-\n'b', card-\n)-\n, n -\nm FROM a"
    [statement] = analyse_script(sql, dialect="oracle").statements
    edges = {(edge.source.name, edge.target_column) for edge in statement.writes[0].direct}
    assert edges == {("CARD", "X"), ("N", "Y"), ("M", "Y")}


def test_removing_carriage_returns_from_dynamic_sql_keeps_its_spaces():
    sql = f"DO $$ BEGIN EXECUTE replace('{JOIN.replace('card', 'a.card')}', E'\\r', ''); END $$"
    assert outcome(analyse_script(sql, dialect="postgres")) == (True, {"a"})


def test_scripts_share_a_table_whether_or_not_they_name_its_default_schema():
    query = "INSERT INTO out (x) SELECT * FROM a"
    for schema, expected in (("dbo", (True, {"a"})), ("sales", (False, set()))):
        scripts = analyse_scripts([query, f"CREATE TABLE {schema}.a (card int)"], dialect="tsql")
        assert outcome(scripts[0]) == expected


@pytest.mark.parametrize("table", ["db.a", "db, a", "'db.a'", "'db', 'a', rand()"])
def test_a_table_is_read_across_its_cluster(table):
    sql = f"INSERT INTO out (x) SELECT card FROM clusterAllReplicas('main', {table})"
    assert outcome(analyse_script(sql, dialect="clickhouse")) == (True, {"a"})


def test_a_remark_of_sqlplus_may_start_with_a_bracket():
    [statement] = analyse_script("rem (as SYSTEM)\nSELECT x FROM a;", dialect="oracle").statements
    assert statement.complete
