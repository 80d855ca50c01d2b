#!/usr/bin/env bash
# Installs fakesnow, which the Snowflake tests run as a server, into .tools/fakesnow.
# It needs an environment of its own, since it needs an older sqlglot and Snowflake driver than ours.
set -euo pipefail
cd "$(dirname "$0")/.."

# All that it needs is listed, so that nothing has to be resolved.
packages=(anyio==4.16.0 asn1crypto==1.5.1 boto3==1.45.8 botocore==1.45.8 certifi==2026.10.19.post1
    cffi==2.1.1 charset-normalizer==3.5.3 click==8.5.1 cryptography==51.0.1 duckdb==2.0.1
    fakesnow==0.12.1 filelock==4.7.0 h11==0.16.0 idna==3.22 jmespath==1.1.0 packaging==26.4
    platformdirs==4.16.0 pyarrow==27.0.0 pycparser==3.12 pyjwt==2.15.1 pyopenssl==26.5.1
    python-dateutil==4.0.0 pytz==2026.6 requests==2.34.2 s3transfer==0.19.5
    snowflake-connector-python==4.8.1 sortedcontainers==2.4.0 sqlglot==30.22.0 starlette==1.11.2
    tomlkit==0.15.3 typing-extensions==4.16.0 tzdata==2026.6 urllib3==2.8.1 uvicorn==0.58.0)
if [[ $(cat .tools/fakesnow/.installed 2>/dev/null) != "${packages[*]}" ]]; then
    echo "Installing fakesnow into .tools/"
    "${PYTHON:-python3.11}" -m venv --clear .tools/fakesnow
    scripts/install_packages.sh .tools/fakesnow --no-deps "${packages[@]}"
    echo "${packages[*]}" >.tools/fakesnow/.installed
fi
