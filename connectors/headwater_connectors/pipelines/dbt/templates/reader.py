"""What a dbt template says, as far as its text, the project's variables and its macros prove."""

import re
from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from jinja2 import TemplateSyntaxError, nodes

from headwater_analysis.sql.templates.jinja.folding import ConstantFolder, MacroReturn, parse
from headwater_analysis.sql.templates.jinja.values import (
    UNKNOWN,
    Function,
    TemplateObject,
    TooComplex,
    applied,
    counting,
    is_unknown,
    text_of,
)
from headwater_connectors.pipelines.dbt.nodes import Macro, Ref
from headwater_connectors.pipelines.dbt.templates.builtin_macros import BUILTIN_MACROS, TYPES

_TAG = re.compile(r"\{\{|\{%")
_COMMENT = re.compile(r"\{#.*?(?:#\}|\Z)", re.DOTALL)
_PLAIN_CALL = re.compile(r"""\b(?:ref|source)\(\s*['"][\w\s'",.=-]{1,300}\)""")
_REFERRING = ("ref", "source")
_SILENT = Function(lambda *_, **__: "")
#: Whose macros an adapter uses where it has none of its own.
_PARENT_ADAPTERS = {"redshift": "postgres", "databricks": "spark"}


@dataclass(slots=True)
class ParsedCode:
    #: With UNKNOWN for each part that is not known.
    text: str = ""
    #: Each reference, and whether it is sure to be made.
    refs: dict[Ref, bool] = field(default_factory=dict)
    config: dict[str, Any] = field(default_factory=dict)
    #: It refers to something by a name that is worked out when dbt runs.
    hidden_refs: bool = False
    #: Why the text could not be read at all.
    problem: str | None = None

    def note(self, function: str, given: list[Any], named: dict[str, Any], sure: bool) -> Any:
        """Record and return the `Ref` of a call of `ref` or `source`, if its names are known."""
        names = [*given, *(named[key] for key in ("source_name", "table_name") if key in named)]
        version = named.get("v", named.get("version"))
        counts = (1, 2) if function == "ref" else (2,)
        if len(names) not in counts or is_unknown([*names, version]):
            self.hidden_refs = True
            return None
        first, name = text_of(names[0]) if len(names) == 2 else None, text_of(names[-1])
        if function == "source":
            ref = Ref(name, source=first)
        else:
            ref = Ref(name, first, None if version is None else text_of(version))
        self.refs[ref] = sure or self.refs.get(ref, False)
        return ref


class Templates:
    def __init__(
        self,
        root: str,
        macros: Iterable[Macro] = (),
        variables: Mapping[str, Mapping[str, Any]] | None = None,
        target: Mapping[str, Any] | None = None,
        search_orders: Mapping[str, list[str]] | None = None,
    ) -> None:
        """`variables` are by package. None means that a default may have been overridden."""
        self.root = root
        self.variables = variables
        self.target = dict(target or {})
        #: The project's `dispatch` setting: in which packages to look for each one's macros.
        self.search_orders = dict(search_orders or {})
        self.macros: dict[str, dict[str, Macro]] = {}
        for macro in (*BUILTIN_MACROS, *macros):
            package = "dbt" if macro.package == f"dbt_{self.target.get('type')}" else macro.package
            self.macros.setdefault(package, {})[macro.name] = macro

    def read(
        self,
        text: str,
        package: str | None = None,
        relation: Callable[[Ref], Any] = lambda _: UNKNOWN,
        **names: Any,
    ) -> ParsedCode:
        if "{" not in text:
            return ParsedCode(text)
        context = _Context(self, package or self.root, relation, names)
        parsed = context.parsed
        try:
            parsed.text = context.evaluator.text(parse(text).body, ChainMap())
        except TemplateSyntaxError as error:
            parsed.problem = f"its Jinja has a syntax error at line {error.lineno}"
        except (TooComplex, RecursionError, MacroReturn):
            parsed.problem = "its Jinja is too involved to be read without running it"
        if parsed.problem:
            parsed.text = UNKNOWN
            for call in _PLAIN_CALL.findall(_COMMENT.sub("", text)):
                parsed.refs = dict.fromkeys(self.refs_in(call), False) | parsed.refs
        return parsed

    def refs_in(self, expression: str, package: str | None = None) -> list[Ref]:
        """Find the references in a property such as `to: ref('orders')`, with or without braces."""
        context = _Context(self, package or self.root, lambda _: UNKNOWN, {})
        text = expression if _TAG.search(expression) else f"{{{{ {expression} }}}}"
        try:
            context.evaluator.text(parse(text).body, ChainMap())
        except (TemplateSyntaxError, TooComplex, RecursionError, MacroReturn):
            return []
        return list(context.parsed.refs)

    def setting(self, value: Any, package: str | None = None) -> Any:
        """Evaluate a value from YAML, whose text may be a template."""
        if not isinstance(value, str) or not _TAG.search(value):
            return value
        text = self.read(value, package).text.strip()
        return {"true": True, "false": False}.get(text.lower(), text)


class _Context:
    """The names that dbt gives to one template."""

    def __init__(
        self,
        templates: Templates,
        package: str,
        relation: Callable[[Ref], Any],
        names: Mapping[str, Any],
    ) -> None:
        self._templates = templates
        self._package = package
        self._relation = relation
        self.parsed = ParsedCode()
        self.evaluator = ConstantFolder(self._look_up)
        self._names = {
            **{name: Function(partial(self._overridable, name)) for name in _REFERRING},
            "builtins": TemplateObject(
                {name: Function(partial(self._refer, name)) for name in _REFERRING}
            ),
            "var": Function(self._variable),
            "config": TemplateObject({"__call__": Function(self._configure)}),
            "return": Function(_return),
            "range": Function(partial(applied, counting)),
            "target": TemplateObject(templates.target),
            "adapter": TemplateObject({"dispatch": Function(self._dispatch)}),
            "is_incremental": Function(lambda: False),
            "execute": True,
            "api": TemplateObject(
                {"Column": TemplateObject({"translate_type": Function(_sql_type)})}
            ),
            "exceptions": TemplateObject(other_attribute=lambda _: _SILENT),
            **dict.fromkeys(("log", "print"), _SILENT),
            **names,
        }

    def _look_up(self, name: str) -> Any:
        if name in self._names:
            return self._names[name]
        if name in self._templates.macros:
            return TemplateObject(other_attribute=lambda macro: self._macro([name], [macro]))
        return self._macro([self._package, self._templates.root, "dbt"], [name])

    def _macro(self, packages: list[str], names: list[str]) -> Any:
        macros = self._templates.macros
        found = (macros[p][n] for p in packages for n in names if n in macros.get(p, ()))
        try:
            macro = next(found, None)
            tree = parse(macro.text).find(nodes.Macro) if macro else None
        except TemplateSyntaxError:
            return UNKNOWN
        return Function(partial(self.evaluator.call_macro, tree, ChainMap())) if tree else UNKNOWN

    def _dispatch(self, macro_name: str, macro_namespace: str | None = None) -> Any:
        root, adapter = self._templates.root, self._templates.target.get("type", "")
        own = macro_namespace in (None, "dbt")
        packages = [root, self._package, "dbt"] if own else [root, text_of(macro_namespace)]
        packages = self._templates.search_orders.get(text_of(macro_namespace)) or packages
        prefixes = (adapter, _PARENT_ADAPTERS.get(adapter), "default")
        return self._macro(packages, [f"{prefix}__{macro_name}" for prefix in prefixes])

    def _overridable(self, function: str, *given: Any, **named: Any) -> Any:
        """A project may have a `ref` macro of its own."""
        macro = self._macro([self._package, self._templates.root], [function])
        if not isinstance(macro, Function):
            return self._refer(function, *given, **named)
        earlier, self.parsed.refs = self.parsed.refs, {}
        try:
            relation = macro.call(*given, **named)
            if not self.parsed.refs:
                self.parsed.note(function, list(given), named, sure=False)
        finally:
            self.parsed.refs |= {
                ref: sure or self.parsed.refs.get(ref, False) for ref, sure in earlier.items()
            }
        return relation

    def _refer(self, function: str, *given: Any, **named: Any) -> Any:
        ref = self.parsed.note(function, list(given), named, sure=not self.evaluator.doubt)
        return self._relation(ref) if ref else UNKNOWN

    def _configure(self, *given: Any, **named: Any) -> str:
        settings = given[0] if given and isinstance(given[0], dict) else named
        self.parsed.config |= dict.fromkeys(settings, UNKNOWN) if self.evaluator.doubt else settings
        return ""

    def _variable(self, name: str, default: Any = UNKNOWN) -> Any:
        variables = self._templates.variables
        if variables is None or is_unknown(name):
            return UNKNOWN
        value = variables.get(self._package, {}).get(name, default)
        if isinstance(value, str) and _TAG.search(value):
            try:
                return self.evaluator.text(parse(value).body, ChainMap())
            except TemplateSyntaxError:
                return UNKNOWN
        return deepcopy(value) if isinstance(value, list | dict) else value


def _sql_type(name: str) -> str:
    return TYPES.get(text_of(name).lower(), text_of(name))


def _return(value: Any = None) -> None:
    raise MacroReturn(value)
