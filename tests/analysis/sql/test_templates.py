"""What the substitution stage keeps of the author's text, and what it reports."""

import json

from headwater_analysis.sql import SchemaCatalog, analyse_script, analyse_scripts
from headwater_analysis.sql.protocol import answer
from headwater_analysis.sql.text.redact import redact

TEMPLATE = """\
{# Two lines
   of comment. #}
{% set tables = ['a', 'b'] %}
{% for table in tables %}
INSERT INTO {{ zone }}.{{ table }} (card)
SELECT {{ column | default('pan') }} FROM raw.orders;
{% endfor %}
SELECT 1 FROM ${source}; SELECT id FROM raw.orders
"""


def test_evidence_is_the_authors_text_at_its_own_line():
    statements = analyse_script(TEMPLATE, dialect="postgres", variables={}).statements
    insert = "\n".join(TEMPLATE.splitlines()[4:6]).rstrip(";")
    assert [(each.line, each.sql, each.unset) for each in statements] == [
        (5, insert, ("zone",)),
        (5, insert, ("zone",)),
        (8, "SELECT 1 FROM ${source}", ("source",)),
        (8, "SELECT id FROM raw.orders", ()),
    ]
    assert [each.lacks_only_variables for each in statements] == [True, True, True, False]
    assert "hwvar" not in repr(statements).lower()


def test_the_scripts_own_value_goes_before_a_given_one_and_that_before_a_default():
    sql = "\\set own a\nSELECT x FROM :own.{{ given | default('b') }}_{{ ds_nodash }}_${other:-c}"
    given = {"own": "no", "GIVEN": "yes", "ds": "2024-02-29"}
    got = answer({"sql": sql, "dialect": "postgres", "variables": given})
    assert (got["tables"], got["complete"]) == ([("a.yes_20240229_c", "_result")], True)


def test_a_secret_value_reaches_no_result():
    sql = "SELECT mix(x, '${api_key}', '${note}') AS y FROM ${token_table}"
    given = {"api_key": "hunter2", "note": "4111 1111 1111 1111", "token_table": "tokens"}
    got = answer({"sql": f"{sql}_${{api_key}}", "variables": given})
    assert got["tables"] == [("tokens_${api_key}", "_result")]
    assert "hunter2" not in json.dumps(got)


def test_blanking_leaves_a_template_whole():
    sql = "{# Ann's #} INSERT INTO t SELECT x FROM a WHERE password = '{{ var('hunter2') }}'"
    blanked = redact(sql, "postgres")
    assert blanked.endswith("password = 'redacted'")
    assert analyse_script(blanked, dialect="postgres", variables={}).statements[0].problem is None


def test_scripts_share_tables_by_pattern_but_not_by_a_variable_alone():
    load = "INSERT INTO ${mart}.cards SELECT * FROM ${raw}.orders; SELECT * FROM ${table}"
    tables = "CREATE TABLE ${mart}.cards (pan int); CREATE TABLE ${table} (x int)"
    first, *_ = analyse_scripts([load, tables, "CREATE TABLE raw.orders (card int)"])
    [edge] = first.statements[0].writes[0].direct
    assert (edge.source.relation.guessed_from, edge.source.name) == ("${raw}.orders", "card")
    assert edge.target_column == "pan"
    assert not first.statements[1].writes[0].direct


def test_branches_beyond_the_limit_are_a_gap_and_endless_loops_end():
    arms = "".join(f"{{% if t == {n} %}}SELECT x FROM t{n};{{% endif %}}" for n in range(40))
    found = analyse_script(arms, catalog=SchemaCatalog({}), variables={}).statements
    assert any("readings" in each.problem.message for each in found if each.problem)
    loops = "{% for a in range(9999) %}{% for b in range(9999) %}x{% endfor %}{% endfor %}"
    [statement] = analyse_script(loops, variables={}).statements
    assert statement.problem
