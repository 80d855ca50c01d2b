"""The processes of docker-compose.yml. The stack's test_lifecycle.py has them at work."""

import os
import subprocess
import sys

import pytest


@pytest.mark.parametrize("command", [["api"], ["workers", "worker"], ["workers", "beat"]])
def test_a_missing_setting_is_one_sentence(command):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("HEADWATER_")}
    all_but_the_key = {
        "HEADWATER_NEO4J_URL": "bolt://127.0.0.1:1",
        "HEADWATER_NEO4J_PASSWORD": "unused",
        "HEADWATER_REDIS_URL": "redis://127.0.0.1:1/0",
    }
    ended = subprocess.run(
        [sys.executable, "-m", *command],
        env=inherited | all_but_the_key,
        capture_output=True,
        text=True,
    )
    [sentence] = ended.stderr.splitlines()
    assert (ended.returncode, "HEADWATER_SECRET_KEY" in sentence) == (os.EX_CONFIG, True)
