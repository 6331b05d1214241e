#!/usr/bin/env bash
# linkage.sh LIBRARY OPENBLAS: the library exports its own names alone, and every BLAS and LAPACK
# that it loads comes from the folder of the OpenBLAS that the build chose.
set -euo pipefail
exports=$(nm --dynamic --defined-only --demangle --format=just-symbols "$1")
grep -q '^bellwether::System::apply' <<<"$exports"
if grep -Ev '^((typeinfo|typeinfo name|vtable) for )?bellwether::' <<<"$exports"; then
  echo "The names above are exported, but are not Bellwether's."
  exit 1
fi
if ldd "$1" | grep -E 'lib(open)?blas|liblapack' | grep -vF "$(dirname "$2")/"; then
  echo "The libraries above are not from $(dirname "$2")."
  exit 1
fi
