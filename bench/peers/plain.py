"""The obvious SciPy script for each job of interfaces.py. Each returns a summary of its answer."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.io
import scipy.sparse as sp
from scipy.sparse.linalg import bicgstab, eigs, splu, spsolve

from .assembly import MAPS, Floats, Rows, bounds

Keys = dict[str, Any]
Arrays = dict[str, Any]


def rows_of(log: Arrays, keys: Keys) -> tuple[Rows, Rows]:
    """Phi, and gamma times the next features."""
    name, size = keys["features"].split(":")[:2]
    features = keys.get("mesh") or partial(MAPS[name], int(size))
    low, high = bounds(log)
    phi, following = (
        features((log[key] - low) / (high - low)) for key in ("observations", "next_observations")
    )
    return phi, keys["gamma"] * following


def traces(log: Arrays, phi: Rows, decay: float) -> Rows:
    episode = np.cumsum(log["timeouts"]) - log["timeouts"]
    lags = np.arange(int(np.log(1e-6) / np.log(decay)) + 1)
    bands = [decay**lag * (episode[lag:] == episode[: len(episode) - lag]) for lag in lags]
    return sp.diags_array(bands, offsets=-lags, format="csr") @ phi


def psi_of(log: Arrays, phi: Rows, following: Rows, keys: Keys) -> Rows:
    method = keys.get("method", "td")
    if method in ("rg", "h2"):
        return phi - keys.get("beta", 1) * following
    if method in ("kaczmarz", "ntd"):
        return sp.diags_array(1 / ((method == "ntd") + (phi * phi).sum(1))) @ phi
    if method == "uniform":
        return sp.diags_array(1 / (phi != 0).sum(1)) @ (phi != 0)
    return traces(log, phi, keys["gamma"] * keys["lambda"]) if "lambda" in keys else phi


def system(log: Arrays, keys: Keys) -> tuple[Rows, Rows, Floats]:
    phi, following = rows_of(log, keys)
    psi = psi_of(log, phi, following, keys)
    return phi, psi.T @ (following - phi), log["rewards"] @ psi


def fixed_point(a: Rows, b: Floats, ridge: float = 1e-9) -> Any:
    """A tiny ridge is the usual way past dependent features."""
    if isinstance(a, np.ndarray):
        return np.linalg.solve(a - ridge * np.eye(len(b)), -b)
    return spsolve(sp.csc_array(a - ridge * sp.eye_array(len(b))), -b)


def solve(log: Arrays, keys: Keys) -> float:
    phi, a, b = system(log, keys)
    return float(np.mean(phi @ fixed_point(a, b, keys.get("ridge", 1e-9))))


def h1(log: Arrays, keys: Keys) -> float:
    phi, following = rows_of(log, keys)
    theta, beta, r = following - phi, keys["beta"], log["rewards"]
    td = phi.T @ theta
    blocks = sp.block_array([[-beta * (theta.T @ theta), (beta - 1) * td.T], [td, -phi.T @ phi]])
    return float(
        np.mean(phi @ fixed_point(blocks, np.r_[-beta * r @ theta, r @ phi])[: td.shape[0]])
    )


def repeat_map(log: Arrays, keys: Keys) -> float:
    phi, a, b = system(log, keys)
    gram, w = splu(sp.csc_array(phi.T @ phi + 1e-9 * sp.eye_array(len(b)))), np.zeros(len(b))
    while np.linalg.norm(residual := a @ w + b) > 1e-8 * np.linalg.norm(b):
        w += gram.solve(residual)
    return float(np.mean(phi @ w))


def iterate(log: Arrays, keys: Keys) -> float:
    phi, a, b = system(log, keys)
    a, w = a.tocsr(), np.zeros(len(b))
    for _ in range(keys["sweeps"]):
        w += keys["alpha"] * (a @ w + b)
    return float(np.mean(phi @ w))


def rate_limit(a: Rows) -> float:
    values = np.linalg.eigvals(a.toarray())
    values = values[abs(values) > 1e-9]
    return max(float(np.min(-2 * values.real / abs(values) ** 2)), 0)


def study(log: Arrays, keys: Keys) -> float:
    phi, following = rows_of(log, keys)
    theta, r = following - phi, log["rewards"]
    td, rg, td_rhs, rg_rhs = phi.T @ theta, -theta.T @ theta, r @ phi, -r @ theta
    for beta in np.linspace(0, 1, keys["betas"]):
        a = (1 - beta) * td + beta * rg
        w = fixed_point(a, (1 - beta) * td_rhs + beta * rg_rhs)
        error = np.mean((theta @ w + r) ** 2) / 2
        if "no-verdicts" not in keys:
            rate_limit(a)
    return float(error)


def control(log: Arrays, keys: Keys) -> float:
    phi, following = rows_of(log, keys)

    def paired(rows: Rows, actions: Any) -> Rows:
        columns = 3 * rows.indices + np.repeat(actions, np.diff(rows.indptr))
        return sp.csr_array((rows.data, columns, rows.indptr), (len(actions), 3 * rows.shape[1]))

    taken, greedy = paired(phi, log["actions"]), log["actions"]
    for _ in range(keys["iterations"]):
        a = taken.T @ (paired(following, greedy) - taken)
        w = fixed_point(a, log["rewards"] @ taken).reshape(-1, 3)
        greedy = (following @ w).argmax(1)
    return float(np.mean((phi @ w).max(1)))


def evaluate(log: Arrays, keys: Keys) -> float:
    phi = MAPS["kuhn"](int(keys["features"].split(":")[1]), (log["observations"] + 4) / 8)
    return float(np.mean(phi @ log["w"]))


def export(log: Arrays, keys: Keys) -> float:
    _, a, b = system(log, keys)
    scipy.io.mmwrite(keys["folder"] / "out.mtx", a)
    return float(np.mean(b))


def chain_of(model: Arrays) -> tuple[Rows, Floats]:
    p, policy = model["P"], model["policy"]
    mixing = sp.csr_array(
        (policy.ravel(), np.arange(policy.size), np.arange(0, policy.size + 1, 2))
    )
    return mixing @ p, (policy * model["R"]).sum(1)


def krylov(a: Rows, b: Floats) -> float:
    return float(np.mean(bicgstab(a, -b, rtol=1e-8)[0]))


def solve_model(model: Arrays, keys: Keys) -> float:
    p, r = chain_of(model)
    return krylov(keys["gamma"] * p - sp.eye_array(len(r)), r)


def stationary(model: Arrays, keys: Keys) -> float:
    p, r = chain_of(model)
    pi = abs(eigs(p.T, 1, which="LR", tol=1e-9)[1][:, 0])
    phi = np.c_[np.ones(len(r)), np.linspace(-1, 1, len(r))]
    psi = pi[:, None] * phi
    return float(np.mean(phi @ fixed_point(psi.T @ (keys["gamma"] * p @ phi - phi), r @ psi, 0)))


def raw(_: Arrays, keys: Keys) -> float:
    folder: Path = keys["folder"]
    return krylov(
        scipy.io.mmread(folder / "A.mtx", spmatrix=False).tocsr(), np.load(folder / "b.npy")
    )


SCRIPTS: dict[str, Callable[[Arrays, Keys], float]] = {
    "read": lambda _, keys: float(pd.read_csv(keys["folder"] / "log.csv")["rewards"].mean()),
    "analyze": lambda log, keys: rate_limit(system(log, keys)[1]),
    "eigenvalues": lambda log, keys: float(max(abs(eigs(system(log, keys)[1], 6)[0]))),
    "model": solve_model,
    **{f.__name__: f for f in (solve, h1, repeat_map, iterate, study, control, evaluate)},
    **{f.__name__: f for f in (export, stationary, raw)},
}
