"""Runs Bellwether and its peers on one example, and checks their answers against each other."""

import importlib.util
import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

BENCH = Path(__file__).resolve().parent
PROGRAMS = BENCH.parent / "build/release/bin"
TOLERANCE = 1e-8
# A program that takes longer than this has given up, and reports what it had finished.
PATIENCE = 600

Record = dict[str, Any]


@dataclass(frozen=True)
class Case:
    example: str
    jobs: tuple[str, ...]
    peers: tuple[str, ...] = ("petsc", "eigen", "scipy")
    gamma: float = 0.99
    features: str = ""
    method: str = "td"
    sweeps: int = 1000
    targets: dict[str, float] = field(default_factory=dict)

    @property
    def label(self) -> str:
        gamma = "" if self.gamma == 0.99 else f"gamma {self.gamma}"
        method = "" if self.method == "td" else self.method
        return " ".join(filter(None, [self.example, self.features, method, gamma]))

    @property
    def flags(self) -> list[str]:
        features = ["--features", self.features] if self.features else []
        return [*features, "--method", self.method, "--gamma", str(self.gamma)]


def has_module(name: str) -> bool:
    return importlib.util.find_spec(name) is not None


def records_of(*command: object) -> list[Record]:
    """The lines of JSON that a program prints."""
    words = ["timeout", str(PATIENCE), *map(str, command)]
    done = subprocess.run(words, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode != 0:
        print(f"{' '.join(words)} ended with status {done.returncode}", file=sys.stderr)
    return [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]


def mpirun() -> list[str]:
    """One rank for each core that Bellwether uses, or nothing if PETSc is not installed."""
    if not (PROGRAMS / "bench_petsc").exists() or not shutil.which("mpirun"):
        return []
    as_root = ["--allow-run-as-root"] if os.geteuid() == 0 else []
    ranks = str(len(os.sched_getaffinity(0)))
    return ["mpirun", *as_root, "--use-hwthread-cpus", "-x", "OMP_NUM_THREADS=1", "-n", ranks]


def mark_wrong_answers(records: list[Record]) -> None:
    """A solve must pass the residual test, and sweeps must end where Bellwether's do."""
    ours = next((r["checksum"] for r in records if "checksum" in r), 0.0)
    for record in records:
        solved = record.get("error", 0) <= TOLERANCE
        record["right"] = solved and math.isclose(record.get("checksum", ours), ours, rel_tol=1e-9)


def measure(case: Case, runs: int) -> list[Record]:
    jobs = [job for job in case.jobs if job != "splu"] + ["eigen"] * ("eigen" in case.peers)
    with tempfile.TemporaryDirectory() as folder:
        records = records_of(
            *(PROGRAMS / "bench_jobs", case.example, *case.flags),
            *("--runs", runs, "--sweeps", case.sweeps, "--save", folder, "--jobs", ",".join(jobs)),
        )
        shared = (folder, runs, case.sweeps)
        if "petsc" in case.peers and mpirun():
            wanted = [job for job in case.jobs if job != "verdict" or "slepc" in case.peers]
            records += records_of(*mpirun(), PROGRAMS / "bench_petsc", *shared, *wanted)
        if "scipy" in case.peers and has_module("scipy"):
            records += records_of(sys.executable, BENCH / "peers/jobs.py", *shared, *case.jobs)
    if "solve" in case.jobs:
        records.append(solve_by_tool(case))
    mark_wrong_answers(records)
    return [{"case": case.label, **record} for record in records]


def solve_by_tool(case: Case) -> Record:
    """The peak memory of `bellwether solve`, and the time that its one, cold solve takes."""
    with tempfile.TemporaryFile() as output:
        command = [
            str(PROGRAMS / "bellwether"),
            "solve",
            "--example",
            case.example,
            *case.flags,
            "--json",
        ]
        process = subprocess.Popen(command, stdout=output)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        output.seek(0)
        seconds = json.load(output)["seconds"]["compute"]
    peak = 1024 * usage.ru_maxrss
    return {"job": "solve", "tool": "command line", "seconds": [seconds], "peak": peak}


def data_bytes(example: str) -> int:
    """The bytes of the input plus A."""
    sizes = records_of(PROGRAMS / "bench_jobs", example, "--runs", 1, "--jobs", "assembly")[0]
    return int(sizes["input_bytes"] + sizes["matrix_bytes"])
