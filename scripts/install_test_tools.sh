#!/usr/bin/env bash
# Installs the programs that the tests need and the machine lacks: from Debian's packages when
# run as root, or else from conda-forge into .tools/. tests/support/programs.py finds them.
set -euo pipefail
cd "$(dirname "$0")/.."

have() {
    command -v "$1" >/dev/null ||
        compgen -G ".tools/*/bin/$1" >/dev/null ||
        compgen -G "/usr/lib/postgresql/*/bin/$1" >/dev/null
}

from_debian() {
    [[ $(id -u) == 0 ]] && command -v apt-get >/dev/null || return 1
    echo "Installing $1 with apt-get"
    { [[ ${updated:-} ]] || apt-get update -qq; } && updated=yes &&
        DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$1" >/dev/null
}

from_conda_forge() {
    command -v micromamba >/dev/null || return 1
    echo "Installing $1 into .tools/"
    # What an interrupted install left would make the next one fail.
    rm -rf ".tools/$1"
    micromamba create --quiet --yes --prefix "$PWD/.tools/$1" \
        --override-channels --channel conda-forge "$1${2:+=$2}"
}

give_up() {
    echo "The tests need $1, and it could not be installed: install it yourself," \
        "or install micromamba and try again." >&2
    exit 1
}

# Debian's comes first: under root PostgreSQL runs as nobody, who may not be able to read .tools/.
{ have initdb && have psql; } || from_debian postgresql || from_conda_forge postgresql 15 ||
    give_up PostgreSQL
have redis-server || from_debian redis-server || from_conda_forge redis-server ||
    give_up redis-server
# conda-forge's comes first: Debian 12 has only the retired version 1.
have docker-compose || docker compose version >/dev/null 2>&1 ||
    from_conda_forge docker-compose || from_debian docker-compose || give_up docker-compose
have chromium || have chromium-browser || have google-chrome || from_debian chromium ||
    give_up Chromium
have mariadbd || have mysqld || [[ -x /usr/sbin/mariadbd ]] || from_debian mariadb-server ||
    from_conda_forge mysql-server || give_up "MariaDB or MySQL"

# dbt gets an environment of its own, since it holds back libraries that we need newer.
# dbt-core 1.12 downloads a program from GitHub while it installs, which a package mirror lacks.
dbt=(dbt-core==1.11.16 dbt-adapters==1.25.0 dbt-common==1.39.0 dbt-duckdb==1.12.0
    "$(grep '^duckdb==' constraints.txt)")
if [[ $(cat .tools/dbt/.installed 2>/dev/null) != "${dbt[*]}" ]]; then
    echo "Installing dbt into .tools/"
    "${PYTHON:-python3.11}" -m venv --clear .tools/dbt
    scripts/install_packages.sh .tools/dbt "${dbt[@]}"
    echo "${dbt[*]}" >.tools/dbt/.installed
fi
