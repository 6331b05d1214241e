"""Times Bellwether's readers against pandas and SciPy, on files that those two wrote."""

import argparse
import json
import math
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.io
import scipy.sparse

BUILD = Path(__file__).resolve().parents[2] / "build"
# pandas takes minutes to write 10^7 rows, so a log repeats a block of this many.
BLOCK = 250_000

# The seconds, and the count and the sum of the numbers read.
Reading = tuple[float, int, float]


def write_log(path: Path, kind: str, rows: int) -> None:
    """Steps between points in the plane, whole numbers or names, as Gymnasium's users save them."""
    rng = np.random.default_rng(0)
    size = min(rows, BLOCK)
    frame = pd.DataFrame({"episode": np.arange(size) // 200})
    for prefix in ("", "next_"):
        if kind == "points":
            frame[prefix + "pos"] = rng.uniform(-1.2, 0.6, size).astype(np.float32)
            frame[prefix + "vel"] = rng.uniform(-0.07, 0.07, size).astype(np.float32)
        else:
            frame[prefix + "state"] = rng.integers(0, 10_000, size)
        if kind == "names":
            frame[prefix + "state"] = "cell-" + frame[prefix + "state"].astype(str)
    frame["action"] = rng.integers(0, 3, size)
    frame["reward"] = -1.0
    frame["terminated"] = rng.random(size) < 0.01
    frame["truncated"] = False
    header, body = frame.to_csv().split("\n", 1)
    with path.open("w") as file:
        file.writelines([header + "\n", *[body] * (rows // size)])


def write_matrix(path: Path, kind: str, rows: int) -> None:
    """Five random entries to a row, listed by rows or by columns."""
    rng = np.random.default_rng(0)
    matrix = scipy.sparse.random_array((rows, rows), density=5 / rows, rng=rng)
    scipy.io.mmwrite(path, matrix.tocsr() if kind == "by-rows" else matrix.tocsc())


def read_with_pandas(path: Path) -> Reading:
    start = time.perf_counter()
    frame = pd.read_csv(path)
    seconds = time.perf_counter() - start
    successors = frame.filter(like="next_")
    if successors.select_dtypes("number").empty:
        positions, _ = pd.factorize(frame["next_state"], sort=True)
        return seconds, len(positions), float(positions.sum())
    return seconds, successors.size, float(successors.to_numpy().sum())


def read_with_scipy(path: Path) -> Reading:
    """Only the reading is timed. Bellwether's time includes making compressed rows."""
    start = time.perf_counter()
    matrix = scipy.io.mmread(path, spmatrix=False)
    return time.perf_counter() - start, matrix.nnz, float(matrix.sum())


def read_with_bellwether(path: Path) -> Reading:
    kind = "log" if path.suffix == ".csv" else "matrix"
    command = [str(BUILD / "release/bin/bench_reading"), kind, str(path)]
    result = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    return result["seconds"], result["count"], result["sum"]


def compare(path: Path, peer: str, read: Callable[[Path], Reading], repeats: int) -> None:
    runs = [(read_with_bellwether(path), read(path)) for _ in range(repeats)]
    ours, theirs = (min(readings) for readings in zip(*runs, strict=True))
    if ours[1] != theirs[1] or not math.isclose(ours[2], theirs[2], rel_tol=1e-8):
        raise SystemExit(f"{path.name}: Bellwether read {ours[1:]}, but {peer} read {theirs[1:]}")
    print(
        f"{path.name:26} {path.stat().st_size / 1e6:5.0f} MB  Bellwether {ours[0]:.3f} s  "
        f"{peer} {theirs[0]:.3f} s  {theirs[0] / ours[0]:.1f}x",
        flush=True,
    )


def main() -> None:
    logs, matrices = ["points", "ids", "names"], ["by-rows", "by-columns"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=logs + matrices, default=logs + matrices)
    parser.add_argument("--rows", type=int, default=10**7, help="of a log; a matrix has a tenth")
    parser.add_argument("--repeats", type=int, default=3, help="0 only writes the files")
    parser.add_argument("--folder", type=Path, default=BUILD / "reading", help="keeps the files")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    for kind in options.only:
        is_log = kind in logs
        rows = options.rows if is_log else options.rows // 10
        path = options.folder / f"{kind}-{rows}.{'csv' if is_log else 'mtx'}"
        if not path.exists():
            (write_log if is_log else write_matrix)(path, kind, rows)
        if options.repeats > 0 and is_log:
            compare(path, f"pandas {pd.__version__}", read_with_pandas, options.repeats)
        elif options.repeats > 0:
            compare(path, f"SciPy {scipy.__version__}", read_with_scipy, options.repeats)


if __name__ == "__main__":
    main()
