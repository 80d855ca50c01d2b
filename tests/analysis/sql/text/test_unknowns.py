import pytest

from headwater_analysis.sql.text.lexer import Kind, tokenize
from headwater_analysis.sql.text.syntax import syntax_of
from headwater_analysis.sql.text.unknowns import has_marker, marker, shown, variables_in


@pytest.mark.parametrize("name", ["schema", "params.Raw_zone", "a_z", "año", "1"])
def test_a_marker_is_one_word_that_keeps_its_name_in_either_case(name):
    glued = f"sales_{marker(name)}_z"
    for dialect in ("", "postgres", "tsql", "oracle", "bigquery"):
        assert [token.kind for token in tokenize(glued, syntax_of(dialect))] == [Kind.WORD]
    assert variables_in(f"{glued.upper()}.{glued.lower()}") == [name]
    assert shown(glued) == f"sales_${{{name}}}_z"
    assert has_marker(glued.upper())
    assert not has_marker(name)
