"""What a figure was measured on."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path


def describe_machine() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return (
        f"Measured on {model[1] if model else platform.machine()}, {os.cpu_count()} cores, "
        f"{platform.system()}, Python {platform.python_version()}, sqlglot {version('sqlglot')}."
    )
