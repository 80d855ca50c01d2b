"""Which parts of a document hold what lies at `card.number`, in each dialect's words."""

import pytest

from headwater_analysis.sql import analyse_script
from headwater_graph.model import forms, steps
from headwater_graph.model.paths import Inside

CASES = [
    ("postgres", "(p ->> 'type'::text)", "(p -> 'card'::text)"),
    ("postgres", "(p #>> '{card,brand}'::text[])", "p['card'::text]"),
    ("postgres", "p->>'type'", "p->'card'"),
    ("postgres", "p::jsonb->'card'->>'brand'", "p->'card'->>'number'"),
    ("postgres", "p#>>'{card,brand}'", "p#>>'{card,0,number}'"),
    ("postgres", "p['type']", "p->>k"),
    ("postgres", "jsonb_extract_path_text(p, 'type')", "jsonb_build_object('type', p)->>'type'"),
    ("snowflake", "p:type::string", "p:CARD[0].number::string"),
    ("snowflake", "get(parse_json(p), 'type')", "get(p, k)"),
    ("mysql", "json_unquote(json_extract(p, '$.type'))", "json_extract(p, '$.type', '$.card')"),
    ("oracle", "json_value(p, '$.type')", "json_value(p, '$.*.number')"),
    ("bigquery", "t.p.card.brand", "t.p.card"),
    ("duckdb", "struct_extract(p, 'type')", "json_extract_string(p, '$..number')"),
    ("spark", "get_json_object(p, '$.type')", "named_struct('type', p).type"),
]


def holds_it(dialect, expression):
    sql = f"CREATE TABLE u AS SELECT {expression} AS x FROM t"
    [write] = analyse_script(sql, dialect=dialect).statements[0].writes
    [edge] = (edge for edge in write.direct if edge.source.name.lower() == "p")
    paths = steps.decode(edge.steps) if edge.steps else steps.UNKNOWN
    return bool(forms.after(Inside.at(["card.number"]), paths, forms.CARD_ALLOWANCE))


@pytest.mark.parametrize(("dialect", "beside", "into"), CASES)
def test_only_a_path_that_may_lead_to_the_value_carries_it(dialect, beside, into):
    assert (holds_it(dialect, beside), holds_it(dialect, into)) == (False, True)
