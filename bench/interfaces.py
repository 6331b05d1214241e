"""Times each feature through C++, the tool and Python at three sizes, beside a SciPy script.

C++, Python and SciPy run from data in memory to the result. The tool's time is that of its whole
process, which also reads the data. The four must agree on the answer.
"""

import argparse
import json
import math
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import scipy.sparse
from interfaces_inputs import GAMMA, folder_of, side
from measure import BENCH, PROGRAMS, Record, records_of
from peers.assembly import write_mesh
from peers.plain import SCRIPTS, Arrays, Keys
from tables import duration

sys.path.insert(0, str(PROGRAMS.parent / "python"))
import bellwether as bw

INPUTS = BENCH.parent / "build/interfaces"
SIZES = (5_000, 100_000, 1_000_000)
# A script that takes longer than this is not run at the next size.
PEER_PATIENCE = 0.15
WAYS = ("C++", "tool", "Python", "SciPy")


@dataclass(frozen=True)
class Job:
    command: str
    keys: Keys = field(default_factory=dict)
    features: str = "kuhn:{side}"
    script: str = ""  # The peer's, if it is not named as the command is.
    agreement: float = 1e-4


JOBS = {
    "read a CSV log": Job("read"),
    "kuhn": Job("solve"),
    "multilinear": Job("solve", features="multilinear:{side}"),
    "aggregate": Job("solve", features="aggregate:{side}"),
    "tiles": Job("solve", features="tiles:{third}"),
    "rbf": Job("solve", features="rbf:{half}"),
    "polynomial": Job("solve", features="polynomial:6"),
    "fourier": Job("solve", features="fourier:6"),
    "mesh": Job("solve", features="mesh"),
    "rg": Job("solve", {"method": "rg"}),
    "h2": Job("solve", {"method": "h2", "beta": 0.4}),
    "h1": Job("solve", {"method": "h1", "beta": 0.4}, script="h1"),
    "kaczmarz": Job("solve", {"method": "kaczmarz"}),
    "ntd": Job("solve", {"method": "ntd"}),
    "uniform": Job("solve", {"method": "uniform"}),
    "lambda 0.5": Job("solve", {"lambda": 0.5}),
    "ridge": Job("solve", {"ridge": 0.1}),
    "map": Job("solve", {"solver": "map"}, script="repeat_map"),
    "l1": Job("solve", {"l1": 300}, script="none"),
    "5,000 sweeps": Job("iterate", {"alpha": 1e-3, "sweeps": 5000}),
    "analyze": Job("analyze", agreement=0.03),
    "HTML report": Job("report"),
    "6 eigenvalues": Job("eigenvalues"),
    "21 betas": Job("study", {"betas": 21, "no-verdicts": ""}),
    "5 betas with verdicts": Job("study", {"betas": 5}),
    "compare 2 grids": Job("compare", {"betas": 5, "no-verdicts": "", "compare": "kuhn:5"}),
    "control, 5 policies": Job("control", {"iterations": 5}, agreement=0.1),
    "evaluate": Job("evaluate"),
    "export A": Job("export"),
    "solve an MDP": Job("model", features="tabular"),
    "stationary weights": Job("stationary", features="polynomial:1"),
    "read and solve A": Job("raw"),
}


def load(folder: Path) -> Arrays:
    with np.load(folder / "log.npz") as log:
        arrays = {name: np.load(folder / f"{name}.npy") for name in ("w", "R", "policy")}
        return {**log, **arrays, "P": scipy.sparse.load_npz(folder / "P.npz")}


def in_python(command: str, data: Arrays, keys: Keys) -> float:
    folder, gamma = keys["folder"], keys["gamma"]
    if command == "read":
        return float(bw.read_transitions(folder / "log.csv").rewards.mean())
    if command == "raw":
        a = bw.read_matrix(folder / "A.mtx")
        return float(bw.solve(bw.System(a, np.load(folder / "b.npy"))).weights.mean())
    if command == "evaluate":
        grid = bw.KuhnGrid(bw.Bounds([-4, -4], [4, 4]), [math.isqrt(len(data["w"]))])
        return float(grid.values(data["w"], data["observations"]).mean())
    source: Any = {name: data[name] for name in data if name not in ("w", "R", "policy", "P")}
    if command in ("model", "stationary"):
        source = bw.Model(data["P"], data["R"], policy=data["policy"])
    if command == "stationary":
        weights = bw.stationary_distribution(source)
        source = bw.Model(data["P"], data["R"], policy=data["policy"], distribution=weights)
    problem = bw.Problem(source, keys["features"])
    betas = np.linspace(0, 1, keys.get("betas", 2))
    if command == "control":
        return float(
            bw.control(problem, "td", gamma, iterations=keys["iterations"]).decide()[1].mean()
        )
    if command == "study":
        path = bw.study(problem, gamma, betas, holdout=0, verdicts="no-verdicts" not in keys)
        return float(path.points[-1].bellman_error)
    if command == "compare":
        return float(
            bw.compare(problem, [keys["features"], keys["compare"]], gamma, betas).best.error
        )
    method = keys.get("method", bw.TD(keys.get("lambda", 0)))
    if "beta" in keys:
        method = getattr(bw, keys["method"].upper())(keys["beta"])
    return on_system(command, bw.assemble(problem, method, gamma, ridge=keys.get("ridge", 0)), keys)


def on_system(command: str, system: Any, keys: Keys) -> float:
    if command == "eigenvalues":
        return float(abs(bw.eigenvalues(system, 6)[0].value))
    if command == "export":
        bw.write_matrix(keys["folder"] / "out.mtx", system.matrix())
        return float(system.rhs.mean())
    if command in ("analyze", "report"):
        analysis = bw.analyze(system)
        if command == "report":
            analysis.save_report(keys["folder"] / "out.html")
        return float(analysis.alpha_limit or 0)
    if command == "iterate":
        solution = bw.iterate(system, alpha=keys["alpha"], sweeps=keys["sweeps"], tol=0)
    else:
        solution = bw.solve(system, solver=keys.get("solver", "auto"), l1=keys.get("l1", 0))
    return float(solution.values().mean())


def tool_line(job: Job, keys: Keys) -> list[str]:
    """It is run in the inputs' folder."""
    log = f"log.npz --features {keys['features']}"
    grid = f"--features {keys['features']} --bounds=-4:4,-4:4 --periodic none"
    model = f"solve --model P.npz --rewards R.npy --policy policy.npy --features {keys['features']}"
    line = {
        "read": "export log.csv --features aggregate:1 --out-log out.npz",
        "raw": "solve --matrix A.mtx --rhs b.npy --out out.npy",
        "model": f"{model} --values out.npy",
        "stationary": f"{model} --distribution stationary --values out.npy",
        "iterate": f"iterate {log} --tol 0 --values out.npy",
        "analyze": f"analyze {log}",
        "report": f"analyze {log} --report out.html",
        "eigenvalues": f"analyze {log} --eigenvalues 6",
        "study": f"study {log} --holdout 0",
        "compare": f"study {log}",
        "evaluate": f"evaluate {grid} --weights w.npy --at states.npy --values out.npy",
        "export": f"export {log} --out-matrix out.mtx --out-rhs out.npy",
    }.get(job.command, f"{job.command} {log} --values out.npy")
    if job.command not in ("read", "raw", "evaluate"):
        line += f" --gamma {keys['gamma']}"
    for key, value in job.keys.items():
        line += f" --beta 0:1:{value}" if key == "betas" else f" --{key} {value}"
    return [str(PROGRAMS / "bellwether"), *line.split(), "--json"]


def tool_answer(job: Job, folder: Path, output: str) -> float | None:
    found = json.loads(output)
    readers: dict[str, Callable[[], Any]] = {
        "read": lambda: np.load(folder / "out.npz")["rewards"].mean(),
        "analyze": lambda: found["alpha_limit"] or 0,
        "report": lambda: found["alpha_limit"] or 0,
        "eigenvalues": lambda: math.hypot(*found["eigenvalues"][0]),
        "study": lambda: found["points"][-1]["bellman_error"],
        "compare": lambda: min(one["error"] for one in found["comparison"]["standings"]),
    }
    return float(readers.get(job.command, lambda: np.load(folder / "out.npy").mean())())


def timed(way: str, runs: int, work: Callable[[], Any]) -> Record:
    """Work that takes over a second is run once."""
    seconds: list[float] = []
    while len(seconds) < runs and sum(seconds) < 1:
        start = time.perf_counter()
        answer = work()
        seconds.append(time.perf_counter() - start)
    return {"tool": way, "seconds": seconds, "answer": answer}


def measure_job(job: Job, size: int, folder: Path, runs: int, with_peer: bool) -> list[Record]:
    data, n = load(folder), side(size)
    features = job.features.format(side=n, half=n // 2, third=n // 3)
    keys = {**job.keys, "gamma": GAMMA, "features": features}
    mesh = None
    if features == "mesh":
        keys["features"], mesh = write_mesh(folder, data, n * n)
    pairs = [f"{key}={value}" for key, value in keys.items()]
    keys |= {"folder": folder, "mesh": mesh}

    line = tool_line(job, keys)
    tool = timed("tool", runs, lambda: subprocess.run(line, cwd=folder, stdout=subprocess.PIPE))
    tool["answer"] = tool_answer(job, folder, tool["answer"].stdout)
    repeats = runs if median(tool["seconds"]) < 0.5 else 1
    records = [
        *records_of(PROGRAMS / "bench_interfaces", job.command, folder, repeats, *pairs),
        tool,
        timed("Python", runs, lambda: in_python(job.command, data, keys)),
    ]
    script = SCRIPTS.get(job.script or job.command)
    if script and with_peer:
        records.append(timed("SciPy", runs, lambda: script(data, keys)))
    for record in records:
        record["right"] = math.isclose(record["answer"], tool["answer"], rel_tol=job.agreement)
    return records


def row_of(name: str, size: int, records: list[Record]) -> str:
    found = {r["tool"]: r for r in records}
    cells = [
        duration([median(found[way]["seconds"])]) + ("" if found[way]["right"] else " (differs)")
        if way in found
        else ""
        for way in WAYS
    ]
    slowest = max(median(found[way]["seconds"]) for way in ("C++", "Python"))
    ratio = f"{median(found['SciPy']['seconds']) / slowest:.1f}x" if "SciPy" in found else ""
    return f"| {name} | {size:,} | {' | '.join(cells)} | {ratio} |"


def warm_up(folder: Path) -> None:
    """After a pause, the kernel can keep two threads on one core for some seconds."""
    end = time.perf_counter() + 4
    while time.perf_counter() < end:
        bw.read_transitions(folder / "log.csv")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", help="only the jobs whose names hold one of these")
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    warm_up(folder_of(INPUTS, SIZES[1]))
    print(f"| Job | Size | {' | '.join(WAYS)} | SciPy over the slower library |")
    print("| --- " * (len(WAYS) + 3) + "|")
    for name, job in JOBS.items():
        if options.jobs and not any(word in name for word in options.jobs):
            continue
        with_peer = True
        for size in options.sizes:
            folder = folder_of(INPUTS, size)
            records = measure_job(job, size, folder, options.runs, with_peer)
            print(row_of(name, size, records), flush=True)
            last = records[-1]
            with_peer = last["tool"] == "SciPy" and median(last["seconds"]) < PEER_PATIENCE


if __name__ == "__main__":
    main()
