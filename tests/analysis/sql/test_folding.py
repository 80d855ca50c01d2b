"""What the cases in `cases/dynamic.txt` cannot show: budgets, variables and included files."""

import json

from headwater.cli.sql.report import report
from headwater_analysis.sql import analyse_script
from headwater_analysis.sql.limits import MAX_FOLDED_TEXTS


def procedure(body):
    return (
        f"CREATE PROCEDURE p(src text) LANGUAGE plpgsql AS $$ DECLARE s text; BEGIN {body} END $$"
    )


def test_a_string_with_too_many_forms_says_so_and_keeps_each_branchs_edges():
    filters = "".join(f"IF f({n}) THEN s := s || ' AND c{n} = 1'; END IF;" for n in range(12))
    script = procedure(f"s := 'INSERT INTO t (x) SELECT x FROM u WHERE true'; {filters} EXECUTE s;")
    statements = [s for s in analyse_script(script, dialect="postgres").statements if s.writes]
    assert all(f"more than {MAX_FOLDED_TEXTS} forms" in each.doubts[0] for each in statements)
    used = {edge.source.name for each in statements for edge in each.writes[0].indirect}
    assert used == {f"c{n}" for n in range(12)}


def test_a_string_that_doubles_is_cut_and_says_so():
    script = procedure("s := 'SELECT 1;';" + "s := s || s;" * 60 + "EXECUTE s;")
    statement = analyse_script(script, dialect="postgres").statements[-1]
    assert "cut short at its limit" in statement.problem.message


def test_an_unknown_part_is_a_variable_that_can_be_set():
    script = procedure("EXECUTE 'INSERT INTO t (x) SELECT x FROM ' || src;")
    (unset,) = analyse_script(script, dialect="postgres", variables={}).statements
    assert (unset.unset, unset.complete) == (("src",), False)
    (given,) = analyse_script(script, dialect="postgres", variables={"src": "u"}).statements
    assert given.complete
    assert given.writes[0].inputs[0].relation.parts == ("u",)


def test_an_included_file_shares_the_session_and_keeps_its_own_lines(tmp_path, capsys):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/load.sql").write_text("\n\nINSERT INTO t (x) SELECT x FROM picked")
    (tmp_path / "parts/alone.sql").write_text("INSERT INTO v (x) SELECT x FROM w;")
    (tmp_path / "first.sql").write_text("\\i parts/alone.sql\n")
    (tmp_path / "main.sql").write_text(
        "CREATE TEMP TABLE picked AS SELECT card AS x FROM u;\n\\ir parts/load.sql\n\\i gone.sql\n"
    )
    report([tmp_path], "postgres", None, [], True)
    found = [
        (
            each["file"].removeprefix(f"{tmp_path}/"),
            each["line"],
            each["writes"][0]["direct"][0]["source"] if each["writes"] else each["complete"],
        )
        for each in json.loads(capsys.readouterr().out)["statements"]
        if each["writes"] or each["problem"]
    ]
    assert found == [
        ("parts/load.sql", 3, "u.card"),
        ("main.sql", 3, False),
        ("parts/alone.sql", 1, "w.x"),
    ]


def test_a_name_that_a_cursor_fetches_is_a_variable():
    script = """DECLARE @t sysname DECLARE k CURSOR FOR SELECT name FROM listed
        OPEN k FETCH k INTO @t WHILE @@FETCH_STATUS = 0
        BEGIN EXEC ('INSERT c (v) SELECT x FROM ' + @t) FETCH k INTO @t END"""
    (statement,) = (s for s in analyse_script(script, dialect="tsql").statements if s.writes)
    assert (statement.unset, statement.lacks_only_variables) == (("t",), True)
