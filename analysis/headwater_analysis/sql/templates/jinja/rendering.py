"""Folds a SQL file's Jinja to text, with a marker for each part that is not known."""

import json
import re
from collections import ChainMap
from contextlib import suppress
from functools import partial
from typing import Any

from jinja2 import nodes

from headwater_analysis.sql.templates.branches import (
    Both,
    Branches,
    Condition,
    Not,
    Unknown,
    either,
)
from headwater_analysis.sql.templates.jinja import airflow, values
from headwater_analysis.sql.templates.jinja.folding import ConstantFolder, Scope, assign
from headwater_analysis.sql.templates.jinja.tags import Template
from headwater_analysis.sql.templates.jinja.values import (
    UNKNOWN,
    Function,
    TemplateObject,
    applied,
    is_unknown,
    text_of,
)
from headwater_analysis.sql.templates.rewriting import Rewritten, Writer
from headwater_analysis.sql.templates.variables import Variables
from headwater_analysis.sql.text.unknowns import FROM_A_FILE, MARKER, marker, variables_in

_LONGEST_NAME = 120
_TYPED = re.compile(r"true|false|0|-?[1-9]\d{0,17}|\[.*\]|\{.*\}", re.DOTALL)
#: A name with an unknown part fits the same tables before and after these.
_KEEP_NAMES = frozenset({"lower", "upper", "trim", "string", "safe", "sqlsafe", "indent"})


def render(
    source: Rewritten, template: Template, variables: Variables, branches: Branches
) -> Rewritten:
    """Give one reading of a template. It raises `TooComplex` for one that cannot be folded."""
    folder = _FileFolder(source, template, variables, branches)
    folder.text(template.tree.body, ChainMap())
    return folder.writer.result()


class _FileFolder(ConstantFolder):
    def __init__(
        self, source: Rewritten, template: Template, variables: Variables, branches: Branches
    ) -> None:
        super().__init__(self._built_in)
        self.writer = Writer(source)
        self._text = source.text
        self._runs = template.runs
        self._variables = variables
        self._branches = branches
        #: Above 0 where text is a value, as in a macro, and does not go straight to the output.
        self._capturing = 0
        self._last_run = 0
        self._imported: set[str] = set()

    def _statement(self, node: nodes.Node, scope: Scope) -> str:
        match node:
            case nodes.TemplateData():
                return "".join(self._run(int(number)) for number in node.data.split())
            case nodes.Expr():
                return self._printed(text_of(self.value(node, scope)))
            case nodes.Include() | nodes.Extends():
                name = FROM_A_FILE + self._name(node.template, scope)
                return self._printed(text_of(self._variable(name)))
            case nodes.Import():
                self._imported.add(node.target)
                return ""
            case nodes.FromImport():
                self._imported.update(n if isinstance(n, str) else n[1] for n in node.names)
                return ""
            case nodes.With():
                inner = scope.new_child()
                for target, given in zip(node.targets, node.values, strict=True):
                    assign(target, self.value(given, scope), inner)
                return self.text(node.body, inner)
            case nodes.FilterBlock() if node.filter.name not in _KEEP_NAMES:
                raise values.TooComplex
            case nodes.Block() | nodes.FilterBlock() | nodes.Scope():
                return self.text(node.body, scope)
            case nodes.CallBlock():
                return self._printed(marker(self._name(node.call, scope)))
        captures = isinstance(node, nodes.AssignBlock)
        self._capturing += captures
        text = super()._statement(node, scope)
        self._capturing -= captures
        return text

    def _run(self, number: int) -> str:
        start, end = self._runs[number]
        if self._capturing:
            return self._text[start:end]
        self._step()
        self._last_run = number
        self.writer.copy(start, end)
        return self._check_length()

    def _printed(self, text: str) -> str:
        if self._capturing:
            return text
        before, after = self._runs[self._last_run : self._last_run + 2]
        self.writer.replace(before[1], after[0], text)
        return self._check_length()

    def _check_length(self) -> str:
        if self.writer.length > len(self._text) + values.MOST_CHARACTERS:
            raise values.TooComplex
        return ""

    def _branch(self, branches: list[nodes.If], otherwise: list[nodes.Node], scope: Scope) -> str:
        if not branches:
            return self.text(otherwise, scope)
        first, *others = branches
        with self._branches.choose(id(first), self._condition(first.test, scope)) as taken:
            return self.text(first.body, scope) if taken else self._branch(others, otherwise, scope)

    def _condition(self, node: nodes.Node, scope: Scope) -> Condition:
        match node:
            case nodes.Not():
                return Not(self._condition(node.node, scope))
            case nodes.And() | nodes.Or():
                join = Both if isinstance(node, nodes.And) else either
                return join(self._condition(node.left, scope), self._condition(node.right, scope))
            case nodes.Compare(ops=[nodes.Operand(op="eq" | "ne") as operand]):
                sides = [self.value(side, scope) for side in (node.expr, operand.expr)]
                if is_unknown(sides):
                    subject, other = sorted(map(text_of, sides), key=is_unknown, reverse=True)
                    equal = Unknown(subject, other)
                    return equal if operand.op == "eq" else Not(equal)
        value = self.value(node, scope)
        return (
            Unknown(f"{value} {node!r}")
            if isinstance(value, str) and is_unknown(value)
            else bool(value)
        )

    def _loop(self, node: nodes.For, scope: Scope) -> str:
        """A loop over something unknown is read once, and each other as it would run."""
        given = self.value(node.iter, scope)
        is_known = isinstance(given, list | tuple | dict)
        items = list(given) if is_known else [self._unknown_item(node.target, text_of(given))]
        kept = []
        for item in items:
            assign(node.target, item, inner := scope.new_child())
            if node.test is None or self.value(node.test, inner):
                kept.append(item)
        return self._rounds(node, kept, scope)

    def _unknown_item(self, target: nodes.Node, whole: str) -> Any:
        name = next(iter(variables_in(whole)), "item")
        if isinstance(target, nodes.Tuple):
            return [marker(f"{name}[{index}]") for index in range(len(target.items))]
        return marker(f"{name}[]")

    def value(self, node: nodes.Node, scope: Scope) -> Any:
        self._capturing += 1
        value = self._value(node, scope)
        self._capturing -= 1
        if not isinstance(value, str) or value != UNKNOWN:
            return value
        name = self._name(node, scope)
        if isinstance(node, nodes.Call) and re.split(r"[.(]", name)[0] in self._imported:
            name = FROM_A_FILE + name
        is_variable = isinstance(node, nodes.Name | nodes.Getattr | nodes.Getitem | nodes.Call)
        return self._variable(name) if is_variable else marker(name)

    def _value(self, node: nodes.Node, scope: Scope) -> Any:
        match node:
            case nodes.CondExpr():
                with self._branches.choose(id(node), self._condition(node.test, scope)) as taken:
                    chosen = node.expr1 if taken else node.expr2
                    return self.value(chosen, scope) if chosen else ""
            case nodes.Add():
                left, right = self.value(node.left, scope), self.value(node.right, scope)
                if type(left) is type(right) and isinstance(left, str | list):
                    return values.bounded(left + right)
                return applied(values.OPERATORS["+"], left, right)
            case nodes.Filter(
                name="default" | "d", node=nodes.Node() as inner, args=[other, *rest]
            ):
                value = self.value(inner, scope)
                is_unset = isinstance(value, str) and MARKER.fullmatch(value)
                return self.value(other, scope) if is_unset or (rest and not value) else value
            case nodes.Filter(node=nodes.Node() as inner) if node.name in _KEEP_NAMES:
                value = self.value(inner, scope)
                return (
                    value
                    if is_unknown(value)
                    else applied(values.FILTERS.get(node.name, str), value)
                )
            case nodes.Call(
                node=nodes.Getattr(attr="get", node=owner), args=[nodes.Const() as key, *_]
            ):
                found = self.value(owner, scope)
                if isinstance(found, str):
                    name = f"{self._name(owner, scope)}.{key.value}"
                    return self._variable(name, *(self.value(a, scope) for a in node.args[1:2]))
        return super().value(node, scope)

    def _built_in(self, name: str) -> Any:
        """The functions of Jinja, and those of dbt that a file outside a project may still use."""
        if name in ("var", "env_var"):
            return Function(lambda key, *default: self._variable(text_of(key), *default[:1]))
        if name == "range":
            return Function(partial(applied, values.counting))
        if name == "config" and self._variables.get(name) is None:
            return TemplateObject({"__call__": Function(lambda *_, **__: "")})
        if name in ("ref", "source"):
            return Function(partial(self._relation, name))
        return UNKNOWN

    def _relation(self, function: str, *parts: Any) -> str:
        """Only dbt knows the schema of a `ref` or a `source`, but its table has the given name."""
        table = text_of(parts[-1]) if parts else ""
        schema = ".".join([function, *map(text_of, parts[:-1])])
        return f"{self._variable(schema)}.{table}" if table.isidentifier() else UNKNOWN

    def _variable(self, name: str, *default: Any) -> Any:
        text = self._variables.get(name)
        if text is not None:
            with suppress(ValueError):
                is_word = text.lower() in ("true", "false")
                typed = text.lower() if is_word else text
                return json.loads(typed) if _TYPED.fullmatch(typed) else text
            return text
        if name in airflow.MACROS:
            return Function(partial(applied, airflow.MACROS[name]))
        if name in airflow.DATES and (day := self._variables.get("ds")):
            return applied(airflow.DATES[name], day)
        return default[0] if default else marker(name)

    def _name(self, node: nodes.Node, scope: Scope) -> str:
        """What to call an unknown value: its variable, or the call that gives it."""
        match node:
            case nodes.Name():
                held = scope.get(node.name)
                is_alias = isinstance(held, str) and held != UNKNOWN and MARKER.fullmatch(held)
                return variables_in(held)[0] if is_alias and held else node.name
            case nodes.Const():
                return str(node.value)
            case nodes.Neg():
                return f"-{self._name(node.node, scope)}"
            case nodes.Getattr():
                return f"{self._name(node.node, scope)}.{node.attr}"
            case nodes.Getitem():
                return f"{self._name(node.node, scope)}.{self._argument(node.arg, scope)}"
            case nodes.Call():
                given = [*node.args, *(keyword.value for keyword in node.kwargs)]
                arguments = ", ".join(self._argument(each, scope) for each in given)
                return f"{self._name(node.node, scope)}({arguments[:_LONGEST_NAME]})"
        inner = (each for each in node.iter_child_nodes() if not isinstance(each, nodes.Const))
        return next((self._name(each, scope) for each in inner), "expression")

    def _argument(self, node: nodes.Node, scope: Scope) -> str:
        held = scope.get(node.name) if isinstance(node, nodes.Name) else None
        is_plain = isinstance(held, str | int) and not is_unknown(held)
        return str(held) if is_plain else self._name(node, scope)
