"""The inputs of interfaces.py, on which nothing in the library was tuned."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.io
import scipy.sparse

GAMMA = 0.95
STEPS = 100


def side(size: int) -> int:
    """The side of a grid that has a hundred transitions for each vertex."""
    return math.isqrt(size // 100)


def write_pendulum(folder: Path, size: int) -> None:
    """Episodes of a damped pendulum in a random wind, from uniform starts, under random torques."""
    random = np.random.default_rng(size)
    states = np.empty((size // STEPS, STEPS + 1, 2))
    states[:, 0] = random.uniform([-np.pi, -4], [np.pi, 4], (len(states), 2))
    actions = random.integers(0, 3, (len(states), STEPS))
    for t in range(STEPS):
        angle, speed = states[:, t].T
        speed = 0.99 * speed + 0.1 * (actions[:, t] - 1 - np.sin(angle))
        speed = speed + random.normal(0, 0.4, len(states))
        speed = np.where(abs(speed) > 4, np.sign(speed) * 8 - speed, speed)
        states[:, t + 1] = np.c_[(angle + 0.1 * speed + np.pi) % (2 * np.pi) - np.pi, speed]
    starts, ends = states[:, :-1].reshape(-1, 2), states[:, 1:].reshape(-1, 2)
    columns = {
        "actions": actions.ravel(),
        "rewards": -(starts[:, 0] ** 2) - 0.1 * starts[:, 1] ** 2,
        "terminals": np.zeros(size, bool),
        "timeouts": np.arange(size) % STEPS == STEPS - 1,
    }
    np.savez(folder / "log.npz", observations=starts, next_observations=ends, **columns)
    points = pd.DataFrame(np.c_[starts, ends], columns=["x", "v", "next_x", "next_v"])
    points.assign(**columns).to_csv(folder / "log.csv", index=False)
    np.save(folder / "states.npy", starts)
    np.save(folder / "w.npy", np.arange(side(size) ** 2, dtype=float))


def write_inventory(folder: Path, size: int) -> None:
    """Two products are sold a few at a time. Action a orders a tenth of a shelf of product a."""
    shelf = math.isqrt(size)
    stock = np.stack(np.divmod(np.arange(shelf**2), shelf))
    rows, columns, chances = [], [], []
    for action in (0, 1):
        filled = stock.copy()
        filled[action] = np.minimum(filled[action] + max(shelf // 10, 5), shelf - 1)
        for sold, chance in [((0, 1), 0.3), ((1, 0), 0.3), ((2, 1), 0.25), ((1, 3), 0.15)]:
            left = np.maximum(filled - np.array(sold)[:, None], 0)
            rows.append(2 * np.arange(shelf**2) + action)
            columns.append(left[0] * shelf + left[1])
            chances.append(np.full(shelf**2, chance))
    entries = np.concatenate(chances), (np.concatenate(rows), np.concatenate(columns))
    p = scipy.sparse.csr_array(entries, (2 * shelf**2, shelf**2))
    costs = (abs(stock - shelf / 2).sum(0) / shelf)[:, None] + [0.1, 0.2]
    first = 0.05 + 0.9 * (stock[0] < stock[1])
    scipy.sparse.save_npz(folder / "P.npz", p, compressed=False)
    np.save(folder / "R.npy", -costs)
    np.save(folder / "policy.npy", np.c_[first, 1 - first])
    scipy.io.mmwrite(folder / "A.mtx", GAMMA * p[::2] - scipy.sparse.eye_array(shelf**2))
    np.save(folder / "b.npy", -costs[:, 0])


def folder_of(root: Path, size: int) -> Path:
    """The folder with a log of this many transitions, and a model of about this many states."""
    folder = root / str(size)
    if not (folder / "b.npy").exists():
        folder.mkdir(parents=True, exist_ok=True)
        write_pendulum(folder, size)
        write_inventory(folder, size)
    return folder
