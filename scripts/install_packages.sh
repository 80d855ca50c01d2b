#!/usr/bin/env bash
# install_packages.sh VENV ARGUMENTS...: as `pip install`, in that environment, but with uv, which
# takes a tenth of the time. pip stands in where uv fails, as behind a mirror that only pip knows.
set -euo pipefail
python=$1/bin/python
shift
pip=("$python" -m pip install --quiet --disable-pip-version-check --no-compile)

"${pip[@]}" uv==0.13.15 && "$python" -m uv pip install --quiet --python "$python" "$@" ||
    "${pip[@]}" "$@"
