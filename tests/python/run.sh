#!/usr/bin/env bash
# run.sh PYTHON BUILD_FOLDER: installs what a wheel holds into a new folder, and tests it there.
set -euo pipefail
site=$(mktemp -d)
trap 'rm -rf "$site"' EXIT
cmake --install "$2" --component python --prefix "$site"
PYTHONPATH=$site "$1" -B -m pytest -q -p no:cacheprovider "$(dirname "$0")"
