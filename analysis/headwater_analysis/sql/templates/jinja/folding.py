"""Folds a Jinja syntax tree to the text that follows from its constants.

Jinja only parses here. A template is never compiled or rendered, so it can reach nothing.
"""

from collections import ChainMap
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from typing import Any

from jinja2 import Environment, nodes

from headwater_analysis.sql.templates.jinja import values
from headwater_analysis.sql.templates.jinja.values import (
    UNKNOWN,
    Function,
    TemplateObject,
    applied,
    is_unknown,
    text_of,
)

Scope = ChainMap[str, Any]

_MOST_STEPS = 200_000
_PARSER = Environment(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"])


class MacroReturn(Exception):
    """dbt's `return()`, with its value."""


@lru_cache(maxsize=512)
def parse(text: str) -> nodes.Template:
    return _PARSER.parse(text)


class ConstantFolder:
    def __init__(self, look_up: Callable[[str], Any]) -> None:
        self._look_up = look_up
        self._steps = 0
        #: Above 0 inside a branch that may or may not be taken.
        self.doubt = 0

    def text(self, body: Iterable[nodes.Node], scope: Scope) -> str:
        parts, size = [], 0
        for node in body:
            parts.append(self._statement(node, scope))
            if (size := size + len(parts[-1])) > values.MOST_CHARACTERS:
                raise values.TooComplex
        return "".join(parts)

    def call_macro(self, macro: nodes.Macro, outer: Scope, /, *given: Any, **named: Any) -> Any:
        names = [argument.name for argument in macro.args]
        scope = outer.new_child(dict.fromkeys(names, UNKNOWN))
        scope.update(zip(names, given, strict=False))
        scope.update(named)
        scope["varargs"] = given[len(names) :]
        scope["kwargs"] = {name: value for name, value in named.items() if name not in names}
        for name, default in zip(reversed(names), reversed(macro.defaults), strict=False):
            if name not in named and names.index(name) >= len(given):
                scope[name] = self.value(default, scope)
        try:
            return self.text(macro.body, scope)
        except MacroReturn as returned:
            return returned.args[0]

    def _step(self) -> None:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise values.TooComplex

    def _statement(self, node: nodes.Node, scope: Scope) -> str:
        self._step()
        match node:
            case nodes.Output():
                return self.text(node.nodes, scope)
            case nodes.TemplateData():
                return node.data
            case nodes.Expr():
                return text_of(self.value(node, scope))
            case nodes.If():
                return self._branch([node, *node.elif_], node.else_, scope)
            case nodes.For():
                return self._loop(node, scope)
            case nodes.Assign():
                assign(node.target, self.value(node.node, scope), scope)
            case nodes.AssignBlock():
                text = self.text(node.body, scope)
                assign(node.target, UNKNOWN if node.filter else text, scope)
            case nodes.ExprStmt():
                self.value(node.node, scope)
            case nodes.Macro():
                scope[node.name] = Function(partial(self.call_macro, node, scope))
            case nodes.Break() | nodes.Continue():
                raise values.TooComplex
            case _:
                self._either([list(node.iter_child_nodes())], scope)
                return UNKNOWN
        return ""

    def _branch(self, branches: list[nodes.If], otherwise: list[nodes.Node], scope: Scope) -> str:
        for position, branch in enumerate(branches):
            if is_unknown(test := self.value(branch.test, scope)):
                return self._either([*(b.body for b in branches[position:]), otherwise], scope)
            if test:
                return self.text(branch.body, scope)
        return self.text(otherwise, scope)

    def _either(self, bodies: list[list[nodes.Node]], scope: Scope) -> str:
        """Each is read for its references. What it prints, sets or returns is not known."""
        prints = returns = False
        self.doubt += 1
        for body in bodies:
            inner = scope.new_child()
            try:
                prints |= bool(self.text(body, inner).strip())
            except MacroReturn:
                returns = True
            scope.update(dict.fromkeys(inner.maps[0], UNKNOWN))
        self.doubt -= 1
        if returns:
            raise MacroReturn(UNKNOWN)
        # Twice, so that it can pass neither for one value nor for the end of a comment.
        return f" {UNKNOWN}\n{UNKNOWN} " if prints else ""

    def _loop(self, node: nodes.For, scope: Scope) -> str:
        given, inner = self.value(node.iter, scope), scope.new_child()
        kept = []
        known = isinstance(given, list | tuple | dict) and not is_unknown(given)
        for item in list(given) if known else ():
            assign(node.target, item, inner)
            test = self.value(node.test, inner) if node.test else True
            known = known and not is_unknown(test)
            if test:
                kept.append(item)
        if not known:
            assign(node.target, UNKNOWN, inner)
            inner["loop"] = UNKNOWN
            return self._either([node.body, node.else_], inner)
        return self._rounds(node, kept, scope)

    def _rounds(self, node: nodes.For, kept: list[Any], scope: Scope) -> str:
        text = ""
        for at, item in enumerate(kept):
            self._step()
            place = {"index": at + 1, "index0": at, "length": len(kept)}
            ends = {"first": at == 0, "last": at == len(kept) - 1}
            inner = scope.new_child({"loop": TemplateObject(place | ends)})
            assign(node.target, item, inner)
            text = values.bounded(text + self.text(node.body, inner))
        return text if kept else self.text(node.else_, scope)

    def value(self, node: nodes.Node, scope: Scope) -> Any:
        self._step()
        of = partial(self.value, scope=scope)
        match node:
            case nodes.Const():
                return node.value
            case nodes.Name():
                return scope[node.name] if node.name in scope else self._look_up(node.name)
            case nodes.List() | nodes.Tuple():
                return (list if isinstance(node, nodes.List) else tuple)(map(of, node.items))
            case nodes.Dict():
                return applied(dict, [(of(pair.key), of(pair.value)) for pair in node.items])
            case nodes.Concat():
                return self.text(node.nodes, scope)
            case nodes.Getattr():
                return self._member(of(node.node), node.attr)
            case nodes.Getitem():
                return self._member(of(node.node), of(node.arg))
            case nodes.And() | nodes.Or():
                if is_unknown(left := of(node.left)):
                    self._either([[node.right]], scope)
                    return UNKNOWN
                return of(node.right) if bool(left) is isinstance(node, nodes.And) else left
            case nodes.Not():
                return applied(lambda value: not value, of(node.node))
            case nodes.Neg():
                return applied(lambda value: -value, of(node.node))
            case nodes.BinExpr():
                return applied(values.OPERATORS.get(node.operator), of(node.left), of(node.right))
            case nodes.Compare() if len(node.ops) == 1:
                compare = values.OPERATORS.get(node.ops[0].op)
                return applied(compare, of(node.expr), of(node.ops[0].expr))
            case nodes.CondExpr() if not is_unknown(test := of(node.test)):
                chosen = node.expr1 if test else node.expr2
                return of(chosen) if chosen else ""
            case nodes.Filter() | nodes.Test() if node.node is not None:
                known = values.FILTERS if isinstance(node, nodes.Filter) else values.TESTS
                named = {str(keyword.key): of(keyword.value) for keyword in node.kwargs}
                return applied(known.get(node.name), of(node.node), *map(of, node.args), **named)
            case nodes.Call():
                return self._call(node, scope)
        self._either([list(node.iter_child_nodes())], scope)
        return UNKNOWN

    def _call(self, node: nodes.Call, scope: Scope) -> Any:
        function = self.value(node.node, scope)
        given = [self.value(argument, scope) for argument in node.args]
        named = {keyword.key: self.value(keyword.value, scope) for keyword in node.kwargs}
        if node.dyn_args or node.dyn_kwargs:
            rest = self.value(node.dyn_args, scope) if node.dyn_args else ()
            more = self.value(node.dyn_kwargs, scope) if node.dyn_kwargs else {}
            if not isinstance(rest, list | tuple) or not isinstance(more, dict) or is_unknown(rest):
                return UNKNOWN
            given, named = [*given, *rest], named | more
        if isinstance(function, TemplateObject):
            function = function.attributes.get("__call__")
        try:
            return function.call(*given, **named) if isinstance(function, Function) else UNKNOWN
        except TypeError:
            return UNKNOWN

    def _member(self, owner: Any, key: Any) -> Any:
        if isinstance(owner, TemplateObject) and isinstance(key, str):
            return owner.attributes[key] if key in owner.attributes else owner.other_attribute(key)
        if isinstance(key, str) and (method := values.METHODS.get((type(owner), key))):
            return Function(partial(applied, method, owner))
        if isinstance(owner, list) and isinstance(key, str):
            return Function(partial(self._change_list, owner, key))
        if isinstance(owner, dict) and key in ("update", "pop", "setdefault", "clear"):
            return Function(lambda *_, **__: owner.setdefault(UNKNOWN, UNKNOWN))
        return applied(lambda all_, one: all_[one], owner, key)

    def _change_list(self, owner: list[Any], method: str, *given: Any) -> Any:
        appends = method == "append" and len(given) == 1 and not self.doubt
        values.bounded(owner).append(given[0] if appends else UNKNOWN)
        return None if method == "append" else UNKNOWN


def assign(target: nodes.Node, value: Any, scope: Scope) -> None:
    if isinstance(target, nodes.Name):
        scope[target.name] = value
    elif isinstance(target, nodes.Tuple):
        fits = isinstance(value, list | tuple) and len(value) == len(target.items)
        for position, part in enumerate(target.items):
            assign(part, value[position] if fits else UNKNOWN, scope)
