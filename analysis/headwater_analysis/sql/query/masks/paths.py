"""The steps between each operand of an expression and its result."""

from collections.abc import Callable, Sequence

from sqlglot import exp

from headwater_analysis.sql.query.how import How
from headwater_analysis.sql.query.masks import built_ins, cuts, fields, regexes
from headwater_analysis.sql.query.masks.constants import (
    bare,
    integer,
    is_all_of,
    short_of_length,
    string,
)
from headwater_analysis.sql.query.values import Operand
from headwater_analysis.sql.session import Session
from headwater_graph.model.steps import (
    EMBEDDED,
    NOWHERE,
    UNCHANGED,
    UNKNOWN,
    Action,
    Paths,
    in_series,
    single,
)

#: Each gives one of its operands as it is. They go by `built_ins.name_of`.
_CHOOSERS = """
    paren alias case if coalesce nullif nvl2 decodecase greatest least min max anyvalue first last
    window filter ignorenulls respectnulls order limit havingmax distinct collate safefunc
    withingroup upper lower initcap lag lead firstvalue lastvalue nthvalue tostring
"""
#: Each leaves its operands whole, but may put them into a larger value or take them out of one.
_CARRIERS = """
    dpipe concat concatws groupconcat arrayagg array arraytostring explode unnest tuple struct
    propertyeq jsonobject jsonkeyvalue jsonformat to_json to_jsonb row_to_json json_build_object
    jsonb_build_object json_agg jsonb_agg convert_from convert_to armor
"""
_BY_NAME = dict.fromkeys(_CHOOSERS.split(), UNCHANGED) | dict.fromkeys(_CARRIERS.split(), EMBEDDED)
_BY_NAME["parsejson"] = fields.SAME_DOCUMENT
_BY_NAME["reverse"] = single(Action.REVERSE)
_TESTS = (exp.Predicate, exp.StartsWith, exp.EndsWith, exp.Contains, exp.StrPosition)
#: Each gives what a pattern matches, in an array.
_MATCHERS = ("regexp_match", "regexp_matches")
#: Each takes a document, and then keys.
_PATH_FOLLOWERS = ("jsonb_extract_path", "jsonb_extract_path_text")
_EXTRACTORS = (
    *(exp.JSONExtract, exp.JSONExtractScalar, exp.JSONBExtract, exp.JSONBExtractScalar),
    *(exp.JSONValue, exp.GetExtract, exp.StructExtract),
)
#: SQL Server casts to so many characters where the type names no length.
_TSQL_CAST_LENGTH = 30
_WHOLE_NUMBERS = (*exp.DataType.INTEGER_TYPES, exp.DType.DECIMAL)
#: Dividing by it leaves a number's last four digits.
_TEN_THOUSAND = 10_000


def paths_to(root: exp.Expr, operands: Sequence[Operand], session: Session) -> list[Paths]:
    """For each operand, what the rest of the expression does to it."""
    known = {id(root): UNCHANGED}
    found = []
    for node, _, how in operands:
        if how >= How.TESTED:
            found.append(NOWHERE)
            continue
        below = []
        while node is not None and id(node) not in known:
            below.append(node)
            node = node.parent
        if node is None:
            found.append(UNKNOWN)
            continue
        paths = known[id(node)]
        for child in reversed(below):
            paths = known[id(child)] = in_series(_through(node, child, session), paths)
            node = child
        found.append(paths)
    return found


def _through(node: exp.Expr, child: exp.Expr, session: Session) -> Paths:
    """What one function or operator does to one of its arguments."""
    if rule := _BY_TYPE.get(type(node)):
        return rule(node, child, session)
    if _is_test(node):
        return NOWHERE
    if built_ins.name_of(node) in _MATCHERS and built_ins.is_built_in(node, session):
        text, *others = node.expressions
        is_plain = child is text and len(others) == 1
        return regexes.extracted(string(others[0])) if is_plain else UNKNOWN
    if built_ins.name_of(node) in _PATH_FOLLOWERS and built_ins.is_built_in(node, session):
        document, *keys = node.expressions
        return fields.by_keys(keys) if child is document else EMBEDDED
    return _by_name(node, session)


def _is_test(node: exp.Expr) -> bool:
    """Whether it gives only a yes, a no or a position."""
    # `f(name = x)` may name an argument, and `@name = x` may assign.
    if isinstance(node, exp.EQ) and (
        isinstance(node.parent, exp.Anonymous | exp.Struct) or isinstance(node.this, exp.Parameter)
    ):
        return False
    return isinstance(node, _TESTS) and not isinstance(node, exp.SubqueryPredicate)


def _by_name(call: exp.Expr, session: Session) -> Paths:
    name = built_ins.name_of(call)
    if "decrypt" in name:
        return single(Action.DECRYPT)
    is_call = isinstance(call, exp.Anonymous)
    if name in built_ins.MASK_NAMES:
        return _mask(call, name) if built_ins.is_built_in(call, session) else single(Action.CALL)
    if name in _BY_NAME and (not is_call or built_ins.is_built_in(call, session)):
        return _BY_NAME[name]
    return single(Action.CALL) if is_call else UNKNOWN


def _mask(call: exp.Expr, name: str) -> Paths:
    options = call.expressions[1:]
    if name.startswith("mask_show_") and len(options) <= 1:
        count = integer(options[0]) if options else 4
        shown = cuts.last(count) if name == "mask_show_last_n" else cuts.first(count)
        return in_series(shown, EMBEDDED)
    # NULL or -1 in the place of a mask character leaves those characters as they are.
    if name == "mask" and any(len(string(option) or "") != 1 for option in options):
        return UNKNOWN
    return single(built_ins.CIPHERS[name]) if name in built_ins.CIPHERS else UNKNOWN


Rule = Callable[[exp.Expr, exp.Expr, Session], Paths]


def _of_text(rule: Callable[..., Paths]) -> Rule:
    """A rule for a function's first argument. What becomes of the others is not known."""

    def apply(node: exp.Expr, child: exp.Expr, session: Session) -> Paths:
        return rule(node, session.rules.name) if child is node.this else UNKNOWN

    return apply


def _cast(node: exp.Expr, child: exp.Expr, session: Session) -> Paths:
    to = node.this if isinstance(node, exp.Convert) else node.args.get("to")
    if not isinstance(to, exp.DataType) or node.args.get("format") or node.args.get("style"):
        return UNKNOWN
    sizes = [integer(size.this) for size in to.expressions if isinstance(size, exp.DataTypeParam)]
    if to.is_type(*exp.DataType.TEXT_TYPES, exp.DType.BPCHAR):
        if not to.expressions and session.rules.name in ("tsql", "fabric"):
            return single(Action.FIT, _TSQL_CAST_LENGTH)
        return single(Action.FIT, sizes[0]) if sizes and sizes[0] else UNCHANGED
    if to.is_type(*_WHOLE_NUMBERS) and not any(sizes[1:]):
        return single(Action.TRIM)
    # Bytes and floats are written in other characters than the value's own.
    is_document = to.is_type(exp.DType.JSON, exp.DType.JSONB, exp.DType.VARIANT)
    return fields.SAME_DOCUMENT if is_document else UNKNOWN


def _dot(node: exp.Expr, child: exp.Expr, session: Session) -> Paths:
    """A function in a schema, a method of a column, or a field of a struct."""
    if child is node.expression:
        return UNCHANGED
    return _by_name(node.expression, session) if isinstance(node.expression, exp.Func) else EMBEDDED


def _replace(node: exp.Expr, child: exp.Expr, session: Session) -> Paths:
    old = bare(node.expression)
    span = cuts.span_of(old, session.rules.name)
    # `replace(x, left(x, 12), '*')` covers those characters.
    if span and old is not None and is_all_of(old.this, node.this):
        if child is node.expression:
            return NOWHERE
        covered = in_series(single(Action.SEEK, *span), cuts.around(span))
        return covered if child is node.this else EMBEDDED
    new = node.args.get("replacement")
    if child is not node.this:
        return UNKNOWN
    return regexes.replaced_text(string(old), "" if new is None else string(new))


def _padded(node: exp.Expr, dialect: str) -> Paths:
    """LPAD and RPAD also cut what is too long."""
    if length := integer(node.expression):
        return in_series(single(Action.FIT, length), EMBEDDED)
    return EMBEDDED if short_of_length(node.expression, node.this) == 0 else UNKNOWN


def _trimmed(node: exp.Expr, dialect: str) -> Paths:
    if node.expression is None:
        return single(Action.TRIM) if node.args.get("position") in (None, "BOTH") else EMBEDDED
    # Without some of its digits, a number would have others at its ends.
    return EMBEDDED if set(string(node.expression) or "?") <= set(" 0'\"") else UNKNOWN


def _extracted(node: exp.Expr, dialect: str) -> Paths:
    position = node.args.get("position")
    is_from_the_start = position is None or integer(position) == 1
    return regexes.extracted(string(node.expression)) if is_from_the_start else UNKNOWN


def _remainder(node: exp.Expr, dialect: str) -> Paths:
    return cuts.last(4) if integer(node.expression) == _TEN_THOUSAND else UNKNOWN


def _added(node: exp.Expr, child: exp.Expr, session: Session) -> Paths:
    return EMBEDDED if session.rules.name in ("tsql", "fabric") else UNKNOWN


def _formatted(node: exp.Expr, child: exp.Expr, session: Session) -> Paths:
    """A width or a precision could cut the value."""
    template = string(node.this)
    return EMBEDDED if template and "%" not in template.replace("%s", "") else UNKNOWN


_BY_TYPE: dict[type[exp.Expr], Rule] = {
    **dict.fromkeys((exp.Cast, exp.TryCast, exp.Convert), _cast),
    **dict.fromkeys((exp.Left, exp.Right, exp.Substring), _of_text(cuts.cut)),
    **dict.fromkeys((exp.Overlay, exp.Stuff), _of_text(lambda node, _: cuts.overlaid(node))),
    **dict.fromkeys((exp.SplitPart, exp.SubstringIndex), _of_text(lambda n, _: cuts.field(n))),
    exp.RegexpReplace: _of_text(regexes.replaced),
    **dict.fromkeys((exp.RegexpExtract, exp.RegexpSubstr), _of_text(_extracted)),
    exp.Translate: _of_text(
        lambda n, _: regexes.translated(string(n.args.get("from_")), string(n.args.get("to")))
    ),
    exp.Bracket: _of_text(
        lambda node, _: UNKNOWN if node.find(exp.Slice) else fields.by_keys(node.expressions)
    ),
    **dict.fromkeys(_EXTRACTORS, _of_text(fields.extracted)),
    exp.ToChar: _of_text(lambda node, _: UNKNOWN if node.args.get("format") else UNCHANGED),
    exp.Trim: _of_text(_trimmed),
    exp.Pad: _of_text(_padded),
    exp.Mod: _of_text(_remainder),
    exp.Replace: _replace,
    exp.Dot: _dot,
    exp.Add: _added,
    exp.Format: _formatted,
}
