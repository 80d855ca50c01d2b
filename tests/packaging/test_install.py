"""Installed as a user would install it, away from the checkout, it serves the workbench."""

import csv
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import httpx
import pytest

from scripts import tutorial
from tests.support.cli import Cli, temporary_cli
from tests.support.programs import REPOSITORY

SCRIPT_TAG = r'<script[^>]* src="([^"]+)"'


def run(*command: object, cwd: Path) -> None:
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    subprocess.run(list(map(str, command)), cwd=cwd, env=environment, check=True)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory) -> Path:
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "build", "--wheel", "--outdir", folder, REPOSITORY, cwd=folder)
    [built] = folder.glob("*.whl")
    return built


@pytest.fixture(scope="module")
def venv(tmp_path_factory) -> Path:
    """A new environment with the last commit in it, which lacks any file that was never added."""
    folder = tmp_path_factory.mktemp("venv")
    run(sys.executable, "-m", "venv", folder, cwd=folder)
    arguments = ("--constraint", REPOSITORY / "constraints.txt", f"git+{REPOSITORY.as_uri()}")
    run(REPOSITORY / "scripts/install_packages.sh", folder, *arguments, cwd=folder)
    return folder


def workbench_script(cli: Cli) -> str:
    with httpx.Client(base_url=cli.json("status")["url"], trust_env=False) as http:
        [script] = re.findall(SCRIPT_TAG, http.get("/").text)
        return http.get(script).raise_for_status().text


def add_packages_of_plain_names(folder: Path, venv: Path) -> None:
    """Put a user's own packages in a folder, and check that they and ours can all be imported."""
    packages = [folder / name for name in ("jobs", "api", "connectors", "workers")]
    code = "import jobs.nightly, api.nightly, connectors.nightly; from headwater import *"
    # Without an __init__.py, a folder loses to any installed package of its name.
    # With one, it hides the installed package.
    for file in ("nightly.py", "__init__.py"):
        for package in packages:
            package.mkdir(exist_ok=True)
            (package / file).touch()
        run(venv / "bin/python", "-c", code, cwd=folder)


@pytest.mark.timeout(900)
def test_from_a_git_url_the_demo_and_the_tutorial_run_beside_a_users_packages(venv):
    # Bytecode is written for just the modules that are used, which is quicker than pip's way.
    with temporary_cli({"PYTHONPATH": "", "PYTHONDONTWRITEBYTECODE": ""}) as cli:
        cli.executable, cli.home = venv / "bin/headwater", cli.cwd / tutorial.HOME
        terminal = tutorial.Terminal(cli.cwd, venv / "bin", cli.environment())
        demo = script = ""
        for step in tutorial.steps():
            if not isinstance(step, tutorial.Command):
                continue
            if is_demo := step.line == "headwater demo --detach":
                add_packages_of_plain_names(cli.home.parent, venv)
            stdout, stderr = terminal.run(step.line)
            assert step.fits(stdout, stderr), "\n".join((f"$ {step.line}", stdout, stderr))
            if is_demo:
                demo = stdout
            if step.line == "headwater open":
                script = workbench_script(cli)
        assert "card" in demo
        assert "└─" in demo
        assert "not yet scanned" in script
        assert "AS member_ref" in (cli.home.parent / "report.html").read_text()


@pytest.mark.timeout(900)
def test_the_wheel_holds_the_files_that_the_tutorial_ran_on(wheel, venv):
    def ours(names):
        # The bundles are named after their content, which an uncommitted edit changes.
        return {name for name in names if not re.search(r"\.dist-info/|/static/.*/assets/", name)}

    [record] = venv.glob("lib/*/site-packages/headwater-*.dist-info/RECORD")
    installed = {row[0] for row in csv.reader(record.read_text().splitlines()) if row[1]}
    with zipfile.ZipFile(wheel) as archive:
        assert ours(archive.namelist()) == ours(installed) - {"../../../bin/headwater"}
        page = archive.read("headwater_api/static/workbench/index.html").decode()
        [script] = re.findall(SCRIPT_TAG, page)
        [bundle] = [name for name in archive.namelist() if name.endswith(script)]
        assert b"not yet scanned" in archive.read(bundle)


def test_the_wheel_holds_only_our_own_names_and_no_program_of_neo4js(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
    assert {"headwater_api/static/workbench/index.html", "headwater/stack/neo4j.lock"} <= set(names)
    assert not [name for name in names if name.endswith(".jar") or not name.startswith("headwater")]
