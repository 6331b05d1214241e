"""Times SciPy on a system that bench_jobs saved: jobs.py FOLDER RUNS SWEEPS JOB..."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import scipy.sparse as sparse
import scipy.sparse.linalg as linalg

Array = np.ndarray


def report(job: str, tool: str, runs: int, work: Callable[[], object], **check: Callable) -> None:
    """Prints the times of `work` as bench/timing.hpp does, with each check of its result."""
    seconds: list[float] = []
    while len(seconds) < runs and sum(seconds) < 5:
        start, repeats = time.perf_counter(), 0
        while repeats == 0 or time.perf_counter() - start < 0.02:
            result = work()
            repeats += 1
        seconds.append((time.perf_counter() - start) / repeats)
    details = {name: min(1e300, float(function(result))) for name, function in check.items()}
    print(json.dumps({"job": job, "tool": tool, "seconds": seconds, **details}), flush=True)


def main(folder: Path, runs: int, sweeps: int, jobs: list[str]) -> None:
    b, masses = np.fromfile(folder / "rhs"), np.fromfile(folder / "masses")
    offsets = np.fromfile(folder / "offsets", np.int64).astype(np.int32)
    entries = (np.fromfile(folder / "values"), np.fromfile(folder / "columns", np.int32), offsets)
    a = sparse.csr_matrix(entries, shape=(len(b), len(b)))
    identity = sparse.identity(len(b), format="csr")
    alpha = np.fromfile(folder / "alpha")[0]
    scales = np.where(masses > 0, masses, 1)

    def error(w: Array) -> float:
        r = a @ w + b
        norm = np.linalg.norm
        return float(max(norm(r) / norm(b), norm(r / scales) / norm(b / scales)))

    def sweep() -> Array:
        step, shift, w = identity + alpha * a, alpha * b, np.zeros_like(b)
        for _ in range(sweeps):
            w = step @ w
            w += shift
        return w

    def bicgstab() -> Array:
        diagonal = a.diagonal()
        jacobi = sparse.diags(1 / np.where(diagonal != 0, diagonal, 1))
        return linalg.bicgstab(a, -b, rtol=0.5e-8, M=jacobi, maxiter=500)[0]

    if "sweep" in jobs:
        report("sweep", "SciPy", runs, sweep, checksum=np.linalg.norm)
    if "solve" in jobs:
        report("solve", "SciPy bicgstab+jacobi", runs, bicgstab, error=error)
    if "direct" in jobs:
        report("solve", "SciPy spsolve", runs, lambda: linalg.spsolve(a, -b), error=error)
    if "splu" in jobs:
        shifted = (a - 1e-3 * abs(a).max() * identity).tocsc()
        report("splu", "SciPy", runs, lambda: linalg.splu(shifted))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]), sys.argv[4:])
