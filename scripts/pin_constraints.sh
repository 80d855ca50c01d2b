#!/usr/bin/env bash
# Rewrites constraints.txt with what a new environment resolves today.
set -euo pipefail
cd "$(dirname "$0")/.."

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"${PYTHON:-python3.11}" -m venv "$scratch/venv"
"$scratch/venv/bin/pip" install --quiet --no-compile --editable '.[test]'
{
    echo "# The versions that are tested together. Written by: make constraints"
    "$scratch/venv/bin/pip" freeze --exclude-editable
} >"$scratch/constraints.txt"
cp "$scratch/constraints.txt" constraints.txt
