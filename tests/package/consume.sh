#!/usr/bin/env bash
# consume.sh installed|fetched BUILD_FOLDER [CMAKE_ARGS]: builds and runs a consumer outside the
# checkout, with find_package or with FetchContent.
set -euo pipefail
way=$1 build=$2
shift 2
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$root/tests/package/consumer" "$work"

if [[ $way == installed ]]; then
  cmake --install "$build" --prefix "$work/prefix"
  if [[ -e $build/bin/bellwether ]]; then
    "$work/prefix/bin/bellwether" solve --example baird --gamma 0.5
  fi
  set -- "$@" -DCMAKE_PREFIX_PATH="$work/prefix"
else
  # A repository of the working tree, so that changes are tested before they are committed.
  git init -q -b main "$work/repository"
  cp -r "$root"/{CMakeLists.txt,LICENSE,cmake,include,lib} "$work/repository"
  git -C "$work/repository" add .
  git -C "$work/repository" -c user.name=test -c user.email=test@localhost \
    -c commit.gpgsign=false commit -qm "Working tree"
  set -- "$@" -DREPOSITORY="file://$work/repository" -DCMAKE_UNITY_BUILD=ON
fi
cmake -S "$work/consumer" -B "$work/build" "$@"
cmake --build "$work/build" --parallel 2
ctest --test-dir "$work/build" --output-on-failure --no-tests=error
