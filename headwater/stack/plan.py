"""Which programs make up the stack, and what each is told."""

import os
import sys

from headwater.home import Home, kept_secret
from headwater.settings import StackSettings
from headwater.stack.local_neo4j import USER, Neo4jProgram, configure_neo4j
from headwater.stack.ports import HOST, free_port
from headwater.stack.state import NEO4J
from headwater.stack.supervisor import Plan, Program

# A client's settings, and the one secret that only the API needs.
_NOT_INHERITED = ("HEADWATER_URL", "HEADWATER_TOKEN", "HEADWATER_BOOTSTRAP_TOKEN")


def make_plan(home: Home, settings: StackSettings, port: int, neo4j: Neo4jProgram | None) -> Plan:
    # The rest is inherited, as a source's credentials may be references to the environment.
    shared = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}
    shared |= {
        "HEADWATER_HOME": str(home.root),
        "PYTHONUNBUFFERED": "1",
        # Otherwise setproctitle, which Celery uses if it is there, wipes our mark on its pool.
        "SPT_NOENV": "1",
    }
    if settings.secret_key is None:
        shared["HEADWATER_SECRET_KEY"] = kept_secret(home.secret_key_file)
    if settings.redis_url is None:
        shared["HEADWATER_BROKER_DIR"] = str(home.broker_dir)

    programs = []
    if neo4j:
        server = configure_neo4j(neo4j, home.neo4j_dir, free_port(), settings)
        plain = {name: value for name, value in shared.items() if not name.startswith("HEADWATER_")}
        programs.append(Program(NEO4J, server.command, plain))
        shared |= {
            "HEADWATER_NEO4J_URL": server.url,
            "HEADWATER_NEO4J_USER": USER,
            "HEADWATER_NEO4J_PASSWORD": server.password,
        }

    for_api = {
        "HEADWATER_HOST": HOST,
        "HEADWATER_PORT": str(port),
        "HEADWATER_BOOTSTRAP_TOKEN": kept_secret(home.token_file),
    }
    # These wait for Neo4j by themselves, so they load while it starts.
    programs += [
        Program("api", _module("api"), shared | for_api),
        Program("worker", _module("workers", "worker"), shared, check=_module("workers", "ping")),
        Program("beat", _module("workers", "beat"), shared),
    ]
    # Our Neo4j may need longer to recover than they wait. Someone else's is not worth more waiting.
    return Plan(f"http://{HOST}:{port}", programs, attempts=3 if neo4j else 1)


def _module(*arguments: str) -> list[str]:
    # -P keeps the working directory off the path, where a user's `api/` could shadow ours.
    return [sys.executable, "-P", "-m", *arguments]
