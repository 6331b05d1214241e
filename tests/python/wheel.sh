#!/usr/bin/env bash
# wheel.sh PYTHON: installs the package as a user would, but unoptimised and into a new folder.
set -euo pipefail
site=$(mktemp -d)
trap 'rm -rf "$site"' EXIT
cd "$(dirname "$0")/../.."
export PATH=$(dirname "$1"):$PATH PIP_TARGET=$site PIP_NO_CACHE_DIR=1 SKBUILD_CMAKE_BUILD_TYPE=None
pip install --no-build-isolation --no-deps .
cd "$site"
"$1" -c 'import bellwether as bw
assert bw.solve(bw.System([[-2.0]], [1.0])).weights[0] == 0.5'
