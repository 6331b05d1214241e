#!/usr/bin/env bash
# Finds out why TD(0) diverges on an off-policy log, and repairs it.
set -euo pipefail
problem=("$(dirname "$0")/mountaincar.csv" --features kuhn:30 --gamma 0.99)

# expect TEXT ARGUMENTS...: runs the tool on the problem, and fails unless its report has the text.
expect() {
  local report
  report=$(bellwether "${@:2}" "${problem[@]}") || true
  printf '\n$ bellwether %s\n%s\n' "${*:2}" "$report"
  grep -qF "$1" <<<"$report"
}

expect 'TD(0) diverges at every learning rate' analyze
expect 'safely converges is H2 with beta 0.1,' study --beta 0:0.2:3
expect 'H2 with beta 0.1 converged' iterate --method h2 --beta 0.1 --tol 1e-3
