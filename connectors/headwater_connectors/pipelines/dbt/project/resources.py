"""The resources in a project's files, named and configured as dbt would."""

import csv
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from headwater_analysis.sql.templates.jinja.values import UNKNOWN, TemplateObject, is_unknown
from headwater_connectors.kit.addresses import read_start
from headwater_connectors.pipelines.dbt.files import items, mapping, named, read_text, read_yaml
from headwater_connectors.pipelines.dbt.manifest import to_node
from headwater_connectors.pipelines.dbt.nodes import BUILT, Node, Resources
from headwater_connectors.pipelines.dbt.project import properties
from headwater_connectors.pipelines.dbt.project.packages import (
    Package,
    blocks,
    combined,
    folder_settings,
)
from headwater_connectors.pipelines.dbt.project.properties import Given
from headwater_connectors.pipelines.dbt.templates.python_models import read_python
from headwater_connectors.pipelines.dbt.templates.reader import Templates
from headwater_graph.common.text import NotText, decode_text

_HEADER_BYTES = 262_144
_READ_SETTINGS = ("enabled", "materialized", "database", "schema", "alias", "group")
_OTHER_NAMES = {"project": "database", "catalog": "database", "dataset": "schema"}


def read_project(packages: Sequence[Package], templates: Templates) -> Resources:
    resources = Resources(packages[0].name)
    for package in packages:
        reader = _PackageReader(package, packages[0], templates)
        resources.groups |= reader.groups
        for given, path in reader.resources():
            relative = Path(os.path.relpath(path, package.folder)).as_posix()
            given |= {"package_name": package.name, "original_file_path": relative}
            node = to_node(given["unique_id"], given, path)
            enabled = templates.setting(node.config.get("enabled"), package.name) is not False
            (resources.nodes if enabled else resources.disabled)[node.unique_id] = node
    for node in resources.nodes.values():
        if node.resource_type in BUILT:
            _locate(node, templates)
        elif node.resource_type == "source":
            node.database = node.database or templates.target.get("database")
    return resources


def _locate(node: Node, templates: Templates) -> None:
    """Through the project's own generate_schema_name and the like, where it has them."""
    config, target = node.config, templates.target
    schema = target.get("schema", UNKNOWN)
    suffix = "" if node.version is None else f"_v{node.version.replace('.', '_')}"
    usual = {
        "database": config.get("database") or target.get("database"),
        "schema": f"{schema}_{config['schema']}".strip() if config.get("schema") else schema,
        "alias": config.get("alias") or node.name + suffix,
    }
    known = ("name", "resource_type", "package_name", "unique_id", "version")
    about = TemplateObject({key: getattr(node, key) for key in known})
    for part in usual:
        if f"generate_{part}_name" in templates.macros.get(templates.root, ()):
            call = f"{{{{ generate_{part}_name(custom, node) }}}}"
            usual[part] = templates.read(call, custom=config.get(part), node=about).text.strip()
    database = config.get("target_database") or usual["database"]
    node.database = database and str(database)
    node.schema_name = str(config.get("target_schema") or usual["schema"])
    node.identifier = str(usual["alias"])


class _PackageReader:
    def __init__(self, package: Package, root: Package, templates: Templates) -> None:
        self._package = package
        self._root = root
        self._templates = templates
        self._documents = {
            path: read_yaml(path)
            for resource in ("model", "seed", "snapshot")
            for path, _ in package.files(resource, ".yml", ".yaml")
        }
        self.groups = {str(g["name"]): g.get("owner") for g, _ in self._entries("groups")}

    def resources(self) -> Iterator[tuple[Given, Path]]:
        package = self._package
        yield from self._models()
        entries = self._by_name("seeds")
        for path, folders in package.files("seed", ".csv"):
            entry = entries.get(path.stem)
            for given, where in self._built("seed", path.stem, "", path, folders, entry):
                if given["resource_type"] == "seed":
                    given["raw_code"] = _header(path, given["config"].get("delimiter"))
                yield given, where
        yield from self._snapshots()
        for path, folders in package.files("test", ".sql"):
            if folders[:1] not in (("generic",), ("fixtures",)):
                yield from self._built("test", path.stem, read_text(path), path, folders, None)
        for path, document in self._documents.items():
            for source, table in properties.sources_in(document, package.name, self._templates):
                place = (package.name, source["source_name"], source["name"])
                own, roots = (folder_settings(p, "sources", place) for p in (package, self._root))
                source["config"] = combined([*own, source["config"], *roots])
                yield source, path
                yield from ((t, path) for t in properties.tests_in(table, source, package.name))
            yield from ((each, path) for each in properties.exposures_in(document, package.name))
        for moment in ("on-run-start", "on-run-end"):
            for number, hook in enumerate(items(package.settings.get(moment))):
                name = f"{package.name}-{moment}-{number}"
                given = {"unique_id": f"operation.{package.name}.{name}", "name": name}
                code = str(mapping(hook).get("sql", hook))
                yield given | {"resource_type": "operation", "raw_code": code}, package.folder

    def _entries(self, section: str) -> Iterator[tuple[Given, Path]]:
        for path, document in self._documents.items():
            yield from ((entry, path) for entry in named(document.get(section)))

    def _by_name(self, section: str) -> dict[str, tuple[Given, Path]]:
        return {str(entry["name"]): (entry, path) for entry, path in self._entries(section)}

    def _models(self) -> Iterator[tuple[Given, Path]]:
        files = list(self._package.files("model", ".sql", ".py"))
        stems, entries = {path.stem for path, _ in files}, self._by_name("models")
        for entry, path in list(entries.values()):
            for version in properties.versions_of(entry):
                stem = str(version.get("defined_in") or f"{entry['name']}_v{version['v']}")
                if stem in stems or version["v"] == version["latest"]:
                    entries[stem if stem in stems else str(entry["name"])] = (version, path)
        for path, folders in files:
            found = entries.get(path.stem)
            name = str(found[0]["name"]) if found else path.stem
            yield from self._built("model", name, read_text(path), path, folders, found)

    def _snapshots(self) -> Iterator[tuple[Given, Path]]:
        entries = self._by_name("snapshots")
        for path, folders in self._package.files("snapshot", ".sql"):
            for block in blocks(read_text(path), "snapshot"):
                found, place = entries.get(block.name), (*folders, path.stem)
                yield from self._built("snapshot", block.name, block.body, path, place, found)
        for name, (entry, path) in entries.items():
            if "relation" in entry:
                code = f"select * from {{{{ {entry['relation']} }}}}"
                yield from self._built("snapshot", name, code, path, (), (entry, path))

    def _built(
        self,
        resource: str,
        name: str,
        code: str,
        path: Path,
        folders: Sequence[str],
        found: tuple[Given, Path] | None,
    ) -> Iterator[tuple[Given, Path]]:
        """The resource in a file, and then its tests."""
        package, is_python = self._package, path.suffix.lower() == ".py"
        entry, described_in = found or ({}, path)
        parsed = read_python(code) if is_python else self._templates.read(code, package.name)
        place, section = (package.name, *folders, name), f"{resource}s"
        levels = [*folder_settings(package, section, place), mapping(entry.get("config"))]
        levels.append(parsed.config)
        if package is not self._root:
            levels += folder_settings(self._root, section, place)
        config = {_OTHER_NAMES.get(key, key): value for key, value in combined(levels).items()}
        for key in config.keys() & {*_READ_SETTINGS, "target_schema", "target_database"}:
            config[key] = self._templates.setting(config[key], package.name)
        if "materialized" not in config or is_unknown(config["materialized"]):
            is_view = resource == "model" and not is_python and "materialized" not in config
            config["materialized"] = "view" if is_view else "table"
        version: Any = entry.get("v")
        given = properties.described(entry) | {
            "unique_id": f"{resource}.{package.name}.{name}"
            + ("" if version is None else f".v{version}"),
            "resource_type": resource,
            "name": name,
            "version": version,
            "latest_version": entry.get("latest"),
            "config": config,
            "language": "python" if is_python else "sql",
            "raw_code": code,
            "patch_path": Path(os.path.relpath(described_in, package.folder)).as_posix(),
        }
        yield given, path
        yield from ((t, described_in) for t in properties.tests_in(entry, given, package.name))


def _header(path: Path, delimiter: object) -> str:
    """A seed's column names, one on each line. Its rows are not kept."""
    separator = delimiter if isinstance(delimiter, str) and len(delimiter) == 1 else ","
    try:
        lines = decode_text(read_start(path, _HEADER_BYTES)).splitlines()
        return "\n".join(next(csv.reader(lines, delimiter=separator), []))
    except (csv.Error, ValueError, NotText):
        return ""
