"""Functions in FROM: those that spread their arguments into rows, and those that hide an input."""

from collections.abc import Sequence

from sqlglot import exp

from headwater_analysis.sql.query import columns, files
from headwater_analysis.sql.query.analysis import Analysis
from headwater_analysis.sql.query.expressions import evaluate, shape_by
from headwater_analysis.sql.query.expressions.routine_calls import call_function
from headwater_analysis.sql.query.how import How
from headwater_analysis.sql.query.scope import Scope, Source
from headwater_analysis.sql.query.values import (
    CONSTANT,
    Doubt,
    Item,
    Rest,
    Rows,
    Value,
    coarsen,
    either,
    opaque,
    unknown,
)
from headwater_analysis.sql.syntax.tokens import Name, name_in
from headwater_graph.model.vocabulary import Derivation

_ONE = "one column, named after the function or its alias"
_ANY = "any columns"
_FLATTEN = "seq key path index value this"
_JSON_TREE = "key value type atom id parent fullkey path"

#: For functions whose rows come from their arguments alone: the columns that they return.
_COLUMNS = {
    name: returned
    for returned, names in {
        _ONE: """
            generateseries explodinggenerateseries generate_series generate_subscripts range
            generatedatearray sequence regexp_split_to_table string_to_table regexp_matches
            json_object_keys jsonb_object_keys jsonbobjectkeys jsonkeys jsonb_path_query skeys svals
            repeat
        """,
        "value": """
            json_array_elements jsonb_array_elements json_array_elements_text
            jsonb_array_elements_text string_split split
        """,
        "key value": "json_each jsonb_each json_each_text jsonb_each_text each",
        "key value type": "openjson",
        "seq index value": "splittotable strtoksplittotable",
        "number": "numbers numbers_mt",
        "": "generator zeros",
        _JSON_TREE: "json_tree",
        _ANY: """
            json_to_record jsonb_to_record json_to_recordset jsonb_to_recordset json_populate_record
            jsonb_populate_record json_populate_recordset jsonb_populate_recordset json_tuple
            parse_url_tuple inline inline_outer variant_explode variant_explode_outer jsontable
            xmltable nodes values
        """,
    }.items()
    for name in names.split()
}


def alias_of(node: exp.Expr, analysis: Analysis) -> tuple[str | None, list[str]]:
    alias = node.args.get("alias")
    if alias is None:
        return None, []
    if not isinstance(alias, exp.TableAlias):
        return analysis.name_of(alias), []
    names = [analysis.name_of(c.this if isinstance(c, exp.ColumnDef) else c) for c in alias.columns]
    return analysis.name_of(alias.this) if alias.this else None, names


def element_of(array: Value, function: str, scope: Scope, fixed_length: bool = False) -> Value:
    if not fixed_length:
        # The array decides how many rows there are, even if no element is used.
        scope.analysis.reads.imply(array, Derivation.JOIN_KEY)
    element = array.through(How.EXPRESSION, f"{function}(", ")")
    return element.with_fields(array.fields, max(array.depth - 1, 0))


def elements(alias: str | None, element: Value, extra: Sequence[Item], scope: Scope) -> Source:
    """Make a source of an array's elements, which may be structs and go by the alias."""
    if not scope.analysis.rules.unnest_spreads_structs:
        return Source(alias, Rows([(alias or "", element), *extra]), element=element)
    if element.fields is not None:
        return Source(alias, Rows([*element.fields.items, *extra]), element=element)
    if alias is None:
        return Source(None, Rows([Rest(shared=element), *extra]))
    fields = Rest(shared=element, tentative=True)
    return Source(alias, Rows([(alias, element), *extra], [fields]), element=element)


def function_source(node: exp.Expr, scope: Scope) -> Source:
    analysis = scope.analysis
    if isinstance(node, exp.AtIndex | exp.Pivot | exp.Alias | exp.Bracket):
        return _navigation(node, scope)
    alias, names = alias_of(node, analysis)
    if parts := node.args.get("rows_from"):
        items = [item for part in parts for item in function_source(part, scope).rows.items]
        return Source(alias, Rows(items + _ordinality(node, items)).renamed(names))
    call = node if isinstance(node, exp.Unnest) else node.this
    in_table = isinstance(node, exp.TableFromRows)
    if isinstance(call, exp.Anonymous) and call.name.lower() == "table" and call.expressions:
        call, in_table = call.expressions[0], True
    if isinstance(call, exp.Unnest):
        if alias is None and not names:
            alias, names = alias_of(call, analysis)
        return _unnest(call, alias, names, bool(node.args.get("ordinality")), scope)
    if in_table and isinstance(call, exp.Column | exp.Subquery | exp.Select | exp.Cast):
        # Oracle's TABLE(collection).
        element = element_of(evaluate(call, scope), "TABLE", scope)
        return Source(
            alias, Rows([Rest(shared=element, tentative=True)], [("COLUMN_VALUE", element)])
        )
    if not isinstance(call, exp.Expr):
        return Source(
            alias, analysis.hidden("A table's name is not known until the statement runs.")
        )
    name = _name_of(call)
    if files.READERS.fullmatch(name):
        return Source(alias, files.read_call(call, analysis).renamed(names), from_file=True)
    if isinstance(call, exp.Dot) and call.this.name.lower() == "information_schema":
        # Snowflake's functions that list an account's history are its catalog's tables.
        rows = analysis.read_named(tuple(map(analysis.rules.fold, ("information_schema", name))))[0]
        return Source(alias or name, rows.renamed(names))
    if analysis.rules.name == "clickhouse" and (table := _table_on_cluster(call, name, analysis)):
        return Source(alias or table[-1], analysis.read_named(table)[0].renamed(names))
    ordinal = names.pop() if node.args.get("ordinality") and len(names) > 1 else "ordinality"
    rows = generate(call, names, scope, alias)
    only = rows.items[0] if len(rows.items) == 1 and _COLUMNS.get(name) in (_ONE, "value") else None
    if node.args.get("ordinality"):
        rows = Rows([*rows.items, *((ordinal, v) for _, v in _ordinality(node, rows.items))])
    return Source(alias or name, rows, element=only[1] if isinstance(only, tuple) else None)


def _table_on_cluster(call: exp.Expr, name: str, analysis: Analysis) -> Name | None:
    """The table that `cluster('name', db.t)` or `cluster('name', db, t)` reads on each server."""
    if name not in ("cluster", "clusterallreplicas") or len(call.expressions) < 2:
        return None
    parts: list[str] = []
    for node in call.expressions[1:3]:
        if isinstance(node, exp.Column):
            parts += columns.parts_of(node, analysis)
        elif node.is_string:
            parts += name_in(node.name, analysis.rules)
        else:
            return None
        if len(parts) == 2:
            return tuple(parts)
    return None


def _ordinality(node: exp.Expr, items: Sequence[Item]) -> list[tuple[str, Value]]:
    if not node.args.get("ordinality"):
        return []
    return [("ordinality", _position_in(Rows(items).whole()))]


def _position_in(array: Value) -> Value:
    return array.through(How.TESTED, "position in ", "")


def _name_of(call: exp.Expr) -> str:
    if isinstance(call, exp.Dot):
        call = call.expression
    return (call.name if isinstance(call, exp.Anonymous) else call.key).lower()


def _navigation(node: exp.Expr, scope: Scope) -> Source:
    """Redshift's `t.items AS i AT n` and `UNPIVOT t.object AS v AT k`."""
    analysis, index = scope.analysis, None
    if isinstance(node, exp.Pivot):
        node = node.this
    if isinstance(node, exp.AtIndex):
        node, index = node.this, analysis.name_of(node.expression)
    alias = alias_of(node, analysis)[0]
    inner = node.this
    if isinstance(inner, exp.Table):
        array = columns.dotted(columns.parts_of(inner, analysis), scope)
    else:
        array = evaluate(inner, scope)
    element = element_of(array, "UNNEST", scope)
    return elements(alias, element, [(index, _position_in(array))] if index else [], scope)


def _unnest(
    node: exp.Unnest, alias: str | None, names: list[str], numbered: bool, scope: Scope
) -> Source:
    analysis, rules = scope.analysis, scope.analysis.rules
    is_pair = len(node.expressions) == 1 and len(names) == 2 and not numbered
    if is_pair and (entries := _map_entries(node.expressions[0], scope)) is not None:
        return Source(alias, entries.renamed(names))
    arrays = [evaluate(array, scope) for array in node.expressions]
    values = [
        element_of(array, "UNNEST", scope, fixed_length=isinstance(given, exp.Array))
        for array, given in zip(arrays, node.expressions, strict=True)
    ]
    extra: list[Item] = []
    if (offset := node.args.get("offset")) or numbered:
        name = analysis.name_of(offset) if isinstance(offset, exp.Expr) else "ordinality"
        if not offset and len(names) > len(values):
            name = names.pop()
        extra.append((name, _position_in(either(arrays))))
    if rules.implicit_unnest and len(values) == 1 and alias is None:
        return elements(names[0] if names else None, values[0], extra, scope)
    if not names and rules.unnest_spreads_structs and len(values) == 1:
        return Source(alias, elements(None, values[0], extra, scope).rows)
    items: list[Item]
    if len(names) <= len(values):
        default = alias if alias and len(values) == 1 and rules.names_by_function else "unnest"
        padded = [*names, *[default] * len(values)]
        items = list(zip(padded, values, strict=False))
    elif len(values) > 1:
        # Some are maps or arrays of rows, which take more than one name. Only the ends are sure.
        lost = unknown(either(values).coarsen("It is not known how many columns each array gives."))
        items = [(names[0], values[0]), *((n, lost) for n in names[1:-1]), (names[-1], values[-1])]
    elif values[0].fields and len(values[0].fields.items) == len(names):
        items = list(values[0].fields.renamed(names).items)
    else:
        items = [(name, values[0]) for name in names]
    element = values[0] if len(values) == 1 and not names else None
    return Source(alias or "unnest", Rows(items + extra), element=element)


def generate(call: exp.Expr, names: list[str], scope: Scope, alias: str | None = None) -> Rows:
    """Return the rows of a table function, under these column names if any are given."""
    analysis, name = scope.analysis, _name_of(call)
    if isinstance(call, exp.Stack):
        return _stack(call, names, scope)
    if isinstance(call, exp.QueryTransform):
        return Rows([Rest(shared=evaluate(call, scope))])
    if type(call) is exp.Explode and (entries := _map_entries(call.this, scope)) is not None:
        return entries.renamed(names)
    returned = _returned_columns(call, name, analysis)
    if returned is None:
        return _unknown_function(call, name, names, scope)
    value = _argument_of(call, name, scope)
    if not names:
        names = _declared_columns(call, analysis)
    if value.fields and returned == _ANY and len(names) in (0, len(value.fields.items)):
        return value.fields.renamed(names)
    if returned == _ANY and not names:
        return Rows([Rest(shared=value)])
    if returned == _ONE:
        own = "generate_series" if "generateseries" in name else name
        own = "id" if analysis.rules.generators_in_select else own
        own = "range" if call.args.get("is_end_exclusive") and own != "id" else own
        returned = alias if alias and analysis.rules.names_by_function else own
        return Rows([(names[0] if names else returned, value)])
    usual = [] if returned == _ANY else list(map(analysis.rules.fold, returned.split()))
    listed = names if returned == _ANY or isinstance(call, exp.OpenJSON | exp.Explode) else []
    listed = listed or [*names, *usual[len(names) :]]
    items: list[Item] = [(column, value) for column in listed]
    if isinstance(call, exp.Posexplode):
        items[0] = (listed[0], _position_in(value))
    unlisted: list[Item] = []
    if not names and isinstance(call, exp.Explode) and returned != _FLATTEN:
        unlisted = [("key", value), ("value", value)]
    elif name in ("string_split", "split"):
        unlisted = [("ordinal", _position_in(value))]
    return Rows(items, unlisted)


def _map_entries(node: exp.Expr, scope: Scope) -> Rows | None:
    """The keys and the values of a map that is built on the spot."""
    if not isinstance(node, exp.Map | exp.VarMap) or not node.args.get("values"):
        return None
    parts = (("key", node.args["keys"]), ("value", node.args["values"]))
    return Rows(
        [(name, element_of(evaluate(part, scope), "UNNEST", scope)) for name, part in parts]
    )


def _returned_columns(call: exp.Expr, name: str, analysis: Analysis) -> str | None:
    if isinstance(call, exp.Posexplode):
        return "pos col"
    if isinstance(call, exp.Explode):
        return _FLATTEN if analysis.rules.numbered_columns else "col"
    if name == "json_each" and analysis.rules.name in ("sqlite", "duckdb"):
        return _JSON_TREE
    if "generateseries" in name and analysis.rules.name in ("tsql", "sqlite"):
        return "value"
    return _COLUMNS.get(name)


def _argument_of(call: exp.Expr, name: str, scope: Scope) -> Value:
    if isinstance(call, exp.Dot):
        return element_of(evaluate(call, scope), "", scope)
    given = [
        argument.expression if isinstance(argument, exp.Kwarg) else argument
        for argument in call.iter_expressions()
        if not isinstance(argument, exp.JSONSchema | exp.ColumnDef | exp.OpenJSONColumnDef)
    ]
    values = [value for node in given if (value := evaluate(node, scope)) is not CONSTANT]
    flatten = isinstance(call, exp.Explode) and scope.analysis.rules.numbered_columns
    function = call.sql_name() if isinstance(call, exp.Func) else name
    function = "FLATTEN" if flatten else name if isinstance(call, exp.Anonymous) else function
    return element_of(either(values), function.upper(), scope) if values else CONSTANT


def _declared_columns(call: exp.Expr, analysis: Analysis) -> list[str]:
    """Those in the COLUMNS of JSON_TABLE and XMLTABLE, and in the WITH of OPENJSON."""
    kinds = (exp.JSONColumnDef, exp.OpenJSONColumnDef)
    definitions = call.args.get("columns") or list(call.find_all(*kinds, bfs=False))
    return [analysis.name_of(column.this) for column in definitions if column.this]


def _stack(call: exp.Stack, names: list[str], scope: Scope) -> Rows:
    values = [evaluate(node, scope) for node in call.expressions]
    count = int(call.name) if call.name.isdecimal() and int(call.name) else 1
    width = len(names) or -(-len(values) // count)
    names = names or [f"col{position}" for position in range(width)]
    return Rows([(name, either(values[i::width] or [CONSTANT])) for i, name in enumerate(names)])


def _unknown_function(call: exp.Expr, name: str, names: list[str], scope: Scope) -> Rows:
    analysis = scope.analysis
    if isinstance(call, exp.Dot):
        call = call.expression
    reason = f"The table function {name} may read tables that the statement does not name."
    if not isinstance(call, exp.Func):
        reason = "A table's name is not known until the statement runs."
    doubts = {Doubt(None, reason)}
    if name in analysis.session.routines.callable:
        doubts |= call_function(call, scope)
    for argument in call.iter_expressions():
        if isinstance(argument, exp.Kwarg):
            argument = argument.expression
        if isinstance(argument, exp.Table | exp.Query):
            is_model = isinstance(call, exp.Predict) and argument is call.this
            rows = Rows([]) if is_model else analysis.read(argument, scope.child())
            doubts |= coarsen(rows.items, reason)
        elif scope.layout and name not in ("openquery", "openrowset", "remote", "cluster"):
            doubts |= evaluate(argument, scope).coarsen(reason)
            shape_by(argument, scope, Derivation.JOIN_KEY)
    analysis.reads.doubts.update(doubts)
    return opaque(reason, doubts).renamed(names)
