#!/usr/bin/env bash
# installed.sh BUILD_FOLDER MPIEXEC [CMAKE_ARGS]: runs the installed tool, and examples/cluster.cpp
# built against the installed package.
set -euo pipefail
build=$1 mpiexec=$2
shift 2
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cmake --install "$build" --prefix "$work/prefix"
if [[ -e $build/bin/bellwether-mpi ]]; then
  "$mpiexec" -n 2 "$work/prefix/bin/bellwether-mpi" solve --example boyan --gamma 1 </dev/null
fi
cmake -S "$here/consumer" -B "$work/build" -DCMAKE_PREFIX_PATH="$work/prefix" \
  -DSOURCE="$here/../../examples/cluster.cpp" "$@"
cmake --build "$work/build"
"$mpiexec" -n 3 "$work/build/cluster" </dev/null
