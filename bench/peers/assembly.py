"""Times assembly with each feature map against vectorised NumPy and SciPy, on the same log."""

import argparse
import itertools
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse
import scipy.spatial
from numpy.typing import NDArray

BUILD = Path(__file__).resolve().parents[2] / "build"
GAMMA = 0.99

Floats = NDArray[np.float64]
Rows: TypeAlias = Any  # A CSR array, or a dense one.
# From points in the unit square to their rows of Phi.
FeatureMap = Callable[[Floats], Rows]


def fixed_width(columns: NDArray[Any], values: Floats, size: int) -> Rows:
    """CSR straight from arrays with a row per point, which skips SciPy's conversions."""
    offsets = np.arange(0, values.size + 1, values.shape[1], dtype=np.int32)
    return scipy.sparse.csr_array((values.ravel(), columns.ravel(), offsets), (len(values), size))


def locate(points: Floats, cells: int) -> tuple[NDArray[np.int32], Floats]:
    position = points * cells
    cell = np.minimum(position.astype(np.int32), cells - 1)
    return cell, position - cell


def kuhn(side: int, points: Floats) -> Rows:
    cell, fraction = locate(points, side - 1)
    x, y = fraction.T
    low = cell[:, 0] * side + cell[:, 1]
    middle = low + np.where(x >= y, np.int32(side), np.int32(1))
    values = np.stack([1 - np.maximum(x, y), abs(x - y), np.minimum(x, y)], 1)
    return fixed_width(np.stack([low, middle, low + side + 1], 1), values, side**2)


def multilinear(side: int, points: Floats) -> Rows:
    cell, fraction = locate(points, side - 1)
    x, y = fraction.T
    columns = (cell[:, :1] * side + cell[:, 1:]) + np.array([0, 1, side, side + 1], np.int32)
    values = np.stack([(1 - x) * (1 - y), (1 - x) * y, x * (1 - y), x * y], 1)
    return fixed_width(columns, values, side**2)


def aggregate(side: int, points: Floats) -> Rows:
    cell, _ = locate(points, side)
    return fixed_width(cell[:, :1] * side + cell[:, 1:], np.ones((len(points), 1)), side**2)


def tiles(side: int, points: Floats) -> Rows:
    tiling = np.arange(8, dtype=np.int32)
    position = np.minimum(points * side, side - 1e-9)
    x = (position[:, :1] + tiling / 8).astype(np.int32)
    y = (position[:, 1:] + 3 * tiling % 8 / 8).astype(np.int32)
    columns = (tiling * (side + 1) + x) * (side + 1) + y
    return fixed_width(columns, np.ones(columns.shape), 8 * (side + 1) ** 2)


def rbf(side: int, points: Floats) -> Rows:
    """Dense where the grid is coarse, and otherwise a window of centres around each point."""
    width, reach = 0.75, 3
    position = points * (side - 1)
    window = side if side <= 4 * reach else 2 * reach + 1
    first = np.clip(np.ceil(position - reach), 0, side - window).astype(np.int32)
    centres = first[:, :, None] + np.arange(window, dtype=np.int32)
    squares = (centres - position[:, :, None]) ** 2
    factors = np.exp(squares / (-2 * width**2))
    values = (factors[:, 0, :, None] * factors[:, 1, None, :]).reshape(len(points), -1)
    values *= (squares[:, 0, :, None] + squares[:, 1, None, :] <= reach**2).reshape(values.shape)
    if window == side:
        return values
    phi = fixed_width(centres[:, 0, :, None] * side + centres[:, 1, None, :], values, side**2)
    phi.eliminate_zeros()
    return phi


def polynomial(degree: int, points: Floats) -> Rows:
    x, y = np.ascontiguousarray(2 * points.T - 1)
    monomials = [np.ones(len(points))]
    for total in range(1, degree + 1):
        monomials += [m * x for m in monomials[-total:]] + [monomials[-1] * y]
    return np.stack(monomials).T


def fourier(order: int, points: Floats) -> Rows:
    frequencies = np.pi * np.array(list(itertools.product(range(order + 1), repeat=2)))
    return np.cos(points @ frequencies.T)


def mesh(triangulation: scipy.spatial.Delaunay, points: Floats) -> Rows:
    """SciPy walks from each point's simplex to the next, so the points are sorted into strips."""
    order = np.argsort(np.floor(points[:, 0] * 200) + points[:, 1])
    simplex = np.empty(len(points), np.int32)
    simplex[order] = triangulation.find_simplex(points[order])
    transform = triangulation.transform[simplex]
    first = np.einsum("nij,nj->ni", transform[:, :2], points - transform[:, 2])
    values = np.c_[first, 1 - first.sum(1)]
    return fixed_width(triangulation.simplices[simplex], values, triangulation.npoints)


def bounds(log: dict[str, Floats]) -> tuple[Floats, Floats]:
    axes = [[log[key][:, a] for key in ("observations", "next_observations")] for a in (0, 1)]
    low = [min(column.min() for column in columns) for columns in axes]
    high = [max(column.max() for column in columns) for columns in axes]
    return np.array(low), np.array(high)


def assemble(log: dict[str, Floats], features: FeatureMap) -> tuple[Rows, Floats]:
    low, high = bounds(log)
    phi = features((log["observations"] - low) / (high - low))
    theta = features((log["next_observations"] - low) / (high - low))
    discount = np.where(log["terminals"], 0, GAMMA)
    if isinstance(theta, np.ndarray):
        theta *= discount[:, None]
        theta -= phi
        return phi.T @ theta, log["rewards"] @ phi
    theta.data *= np.repeat(discount, np.diff(theta.indptr))
    return phi.T.tocsr() @ (theta - phi), log["rewards"] @ phi


def write_mesh(folder: Path, log: dict[str, Floats], count: int) -> tuple[str, FeatureMap]:
    """A Delaunay triangulation of random points and the corners of the log's range."""
    corners = np.array(list(itertools.product((0.0, 1.0), repeat=2)))
    triangulation = scipy.spatial.Delaunay(
        np.r_[corners, np.random.default_rng(0).random((count, 2))]
    )
    _ = triangulation.transform  # It is computed on first use.
    low, high = bounds(log)
    np.save(folder / "vertices.npy", low + triangulation.points * (high - low))
    np.save(folder / "simplices.npy", triangulation.simplices)
    return f"mesh:{folder}/vertices.npy,{folder}/simplices.npy", partial(mesh, triangulation)


MAPS = {f.__name__: f for f in (kuhn, multilinear, aggregate, tiles, rbf, polynomial, fourier)}
MEDIUM = "mountain-car-medium"
CASES = [
    (MEDIUM, spec)
    for spec in (
        "kuhn:200",
        "multilinear:200",
        "aggregate:200",
        "tiles:40",
        "rbf:40",
        "rbf:10",
        "polynomial:5",
        "fourier:7",
        "mesh:10000",
    )
] + [("mountain-car", "kuhn:1000")]


def compare(program: Path, folder: Path, example: str, spec: str, runs: int) -> dict[str, object]:
    path = folder / f"{example}.npz"
    if not path.exists():
        subprocess.run(
            [program, example, "aggregate:1", "1", path], check=True, capture_output=True
        )
    with np.load(path) as arrays:
        log = {
            key: arrays[key]
            for key in ("observations", "next_observations", "rewards", "terminals")
        }
    name, size = spec.split(":")
    argument, features = (
        write_mesh(folder, log, int(size))
        if name == "mesh"
        else (spec, partial(MAPS[name], int(size)))
    )
    ours = json.loads(subprocess.check_output([program, example, argument, str(max(runs, 5))]))
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        a, b = assemble(log, features)
        seconds.append(time.perf_counter() - start)
    probe = np.cos(np.arange(len(b)))
    if not np.allclose(ours["sums"], [probe @ (a @ probe), probe @ b], rtol=1e-7):
        raise SystemExit(f"{spec}: the two systems differ")
    ratio = statistics.median(seconds) / statistics.median(ours["seconds"])
    return {
        "example": example,
        "features": spec,
        "entries": ours["entries"],
        "bellwether": ours["seconds"],
        "scipy": seconds,
        "ratio": ratio,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("features", nargs="*", help="only these cases, such as kuhn:200")
    parser.add_argument("--program", type=Path, default=BUILD / "release/bin/bench_assembly")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for example, spec in CASES:
            if spec in options.features or not options.features:
                result = compare(options.program, Path(folder), example, spec, options.runs)
                print(json.dumps(result), flush=True)


if __name__ == "__main__":
    main()
