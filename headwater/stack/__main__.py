"""The supervisor's process: `python -m headwater.stack HOME`, with its plan on standard input."""

import logging
import sys
from pathlib import Path

from headwater.home import Home
from headwater.stack.supervisor import Plan, Supervisor

if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    Supervisor(Home(Path(sys.argv[1])), Plan.from_json(sys.stdin.read())).run()
