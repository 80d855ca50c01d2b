"""Updates dbt's results from the project files that have changed since dbt last ran."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from headwater_analysis.sql.templates.jinja.values import is_unknown
from headwater_connectors.kit.wording import listed
from headwater_connectors.pipelines.dbt.files import modified, read_text
from headwater_connectors.pipelines.dbt.nodes import BUILT, Macro, Node, Resources
from headwater_connectors.pipelines.dbt.project.packages import Package

_PLACING = ("database", "schema", "alias", "target_database", "target_schema")
_YAML = (".yml", ".yaml")
_COMMENT = re.compile(r"\{#.*?#\}", re.DOTALL)


def apply_edits(
    built: Resources, current: Resources, packages: Sequence[Package], macros: Iterable[Macro]
) -> None:
    """Change `built`, which dbt wrote, to agree with `current`, which is from the files."""
    # A folder that holds none of its models is a copy of the results, not a project emptied.
    folders = {p.name: p.folder for p in packages if any(map(Path.is_dir, p.folders("model")))}
    edits = _Edits(built, current, folders)
    edits.follow_code(_changed_macros(built.macros, macros))
    edits.follow_properties()
    edits.forget_outdated_columns()
    built.groups |= current.groups
    if edits.changed:
        names = sorted({built.nodes[key].name for key in edits.changed})
        built.notices.append(
            "These resources have changed since dbt last read them, and were read from their"
            f" files: {listed(names)}."
        )


class _Edits:
    def __init__(self, built: Resources, current: Resources, folders: Mapping[str, Path]) -> None:
        self._built = built
        self._current = current
        self._folders = folders
        self.changed: set[str] = set()

    def _path(self, node: Node) -> Path:
        return self._folders[node.package_name] / node.original_file_path

    def _ours(self, resources: Resources, *, in_yaml: bool) -> list[Node]:
        return [
            node
            for node in resources.nodes.values()
            if node.package_name in self._folders
            and node.original_file_path
            and node.resource_type in (*BUILT, "source", "test", "exposure")
            and in_yaml == (node.resource_type not in BUILT and _is_yaml(node))
        ]

    def follow_code(self, changed_macros: set[str]) -> None:
        built, current = self._built, self._current
        for old in self._ours(built, in_yaml=False):
            key = old.unique_id
            new = current.nodes.get(key) or current.disabled.get(key)
            if new is None:
                old.deleted = not self._path(old).exists() or not self._same_file(old, old)
            elif not self._is_unchanged(old, new):
                old.deleted = key not in current.nodes
                if not old.deleted:
                    self._replace(old, new)
            elif old.resource_type == "seed":
                old.raw_code = new.raw_code
            elif old.depends_on and changed_macros.intersection(old.depends_on.macros):
                self._replace(old, new)
        for new in self._ours(current, in_yaml=False):
            off = built.disabled.get(new.unique_id)
            if new.unique_id not in built.nodes and not (off and self._is_unchanged(off, new)):
                built.nodes[new.unique_id] = new
                self.changed.add(new.unique_id)

    def follow_properties(self) -> None:
        """Apply edits to YAML files, judged by their times: the manifest has no checksums."""
        built = self._built
        newer = {
            node.unique_id: node
            for node in self._ours(self._current, in_yaml=True)
            if self._is_newer(self._path(node)) or node.attached_node in self.changed
        }
        for old in self._ours(built, in_yaml=True):
            new = newer.pop(old.unique_id, None) if old.resource_type == "source" else None
            if new is not None:
                self._follow_source(old, new)
            elif old.resource_type == "source":
                known = old.unique_id in self._current.nodes | self._current.disabled
                old.deleted = not known and self._is_newer(self._path(old))
            elif self._is_newer(self._path(old)):
                del built.nodes[old.unique_id]
        built.nodes |= {key: node for key, node in newer.items() if key not in built.disabled}
        for node in self._ours(self._current, in_yaml=False):
            patch = self._folders[node.package_name] / node.patch_path
            if patch.suffix in _YAML and node.unique_id in built.nodes and self._is_newer(patch):
                _describe(built.nodes[node.unique_id], node)

    def _follow_source(self, old: Node, new: Node) -> None:
        _describe(old, new)
        names = [(new.schema_name, old.schema_name), (new.identifier, old.identifier)]
        if all(is_unknown(now) or now == then for now, then in names):
            return
        self._built.nodes[old.unique_id] = new
        self.changed.add(old.unique_id)
        self._uncompile_readers(old)

    def forget_outdated_columns(self) -> None:
        """Drop the catalog's columns for each changed model, and for any `*` over it."""
        built = self._built
        outdated = self.changed | {
            node.unique_id
            for node in self._ours(built, in_yaml=False)
            if node.resource_type == "model"
            and not node.deleted
            and 0 < built.catalogued_at < node.created_at
            and self._path(node).exists()
            and modified(self._path(node)) > built.catalog_written_at
        }
        readers: dict[str, list[Node]] = {}
        for node in built.nodes.values():
            for key in node.depends_on.nodes if node.depends_on else ():
                readers.setdefault(key, []).append(node)
        waiting = list(outdated)
        while waiting:
            built.nodes[key := waiting.pop()].catalog = None
            for reader in readers.get(key, ()):
                code = reader.compiled_code or reader.raw_code
                if reader.unique_id not in outdated and "*" in code:
                    outdated.add(reader.unique_id)
                    waiting.append(reader.unique_id)

    def _replace(self, old: Node, new: Node) -> None:
        if new.is_ephemeral == old.is_ephemeral and all(
            is_unknown(new.config.get(key)) or new.config.get(key) == old.config.get(key)
            for key in _PLACING
        ):
            new.database, new.schema_name = old.database, old.schema_name
            new.identifier, new.relation_name = old.identifier, old.relation_name
        else:
            self._uncompile_readers(old)
        new.description = new.description or old.description
        self._built.nodes[old.unique_id] = new
        self.changed.add(old.unique_id)

    def _uncompile_readers(self, moved: Node) -> None:
        for node in self._built.nodes.values():
            if node.depends_on and moved.unique_id in node.depends_on.nodes:
                node.compiled_code = None

    def _is_newer(self, path: Path) -> bool:
        return not path.exists() or modified(path) > self._built.written_at

    def _is_unchanged(self, old: Node, new: Node) -> bool:
        if old.resource_type == "seed":
            known = [column.name.lower() for column in old.catalog or ()]
            return known == new.raw_code.lower().split("\n") or not self._is_newer(self._path(new))
        if _is_yaml(new):
            return not self._is_newer(self._path(new))
        return _plain(old.raw_code) == _plain(new.raw_code) or self._same_file(old, new)

    def _same_file(self, old: Node, new: Node) -> bool:
        path = self._path(new)
        if old.checksum.get("name") != "sha256" or old.resource_type == "seed":
            return not self._is_newer(path)
        text = read_text(path)
        # dbt has hashed files both with and without the space around their text.
        return old.checksum.get("checksum") in {
            hashlib.sha256(form.encode()).hexdigest() for form in (text, text.strip(), _plain(text))
        }


def _describe(old: Node, new: Node) -> None:
    for name, column in new.columns.items():
        if name in old.columns:
            column.description = column.description or old.columns[name].description
    old.description = new.description or old.description
    old.columns, old.constraints, old.meta = new.columns, new.constraints, new.meta
    old.config["meta"] = new.config.get("meta")


def _is_yaml(node: Node) -> bool:
    return node.original_file_path.endswith(_YAML)


def _plain(text: str) -> str:
    return text.replace("\r\n", "\n").strip()


def _changed_macros(then: Mapping[str, Macro], now: Iterable[Macro]) -> set[str]:
    """With those that call them."""
    texts = {(macro.package, macro.name): macro.text.split() for macro in now}
    changed = {
        key
        for key, macro in then.items()
        if (macro.package, macro.name) in texts
        and texts[macro.package, macro.name] != _COMMENT.sub("", macro.text).split()
    }
    while more := {k for k, macro in then.items() if changed.intersection(macro.calls)} - changed:
        changed |= more
    return changed
