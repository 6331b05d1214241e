"""Turns the benchmark's records into Markdown tables and a plot."""

from pathlib import Path
from statistics import median

from measure import Case, Record

HEADER = [
    "| Job | Workload | Bellwether | Fastest peer | Ratio | Target | Notes |",
    "| --- | --- | --- | --- | --- | --- | --- |",
]
OURS = ("bellwether", "direct baseline", "command line")


def duration(seconds: list[float]) -> str:
    """The median, and half of the range as a share of it."""
    middle = median(seconds)
    unit, factor = next(u for u in [("s", 1), ("ms", 1e3), ("us", 1e6)] if middle * u[1] >= 1)
    spread = f" ±{(max(seconds) - min(seconds)) / middle / 2:.0%}" if len(seconds) > 1 else ""
    return f"{middle * factor:.3g} {unit}{spread}"


def verdict_on(ratio: float, target: float | None) -> str:
    return "" if target is None else f"{target:g}x: {'met' if ratio >= target else 'missed'}"


def row(job: str, case: str, ours: Record, peer: Record | None, target: float | None) -> str:
    own = duration(ours["seconds"]) + ("" if ours.get("right", True) else " (wrong)")
    if peer is None:
        return f"| {job} | {case} | {own} | none finished | | | {ours.get('notes', '')} |"
    ratio = median(peer["seconds"]) / median(ours["seconds"])
    theirs = f"{peer['tool']} {duration(peer['seconds'])}"
    cells = [job, case, own, theirs, f"{ratio:.1f}x", verdict_on(ratio, target)]
    return f"| {' | '.join(cells)} | {ours.get('notes', '')} |"


def notes_on(ours: Record, records: list[Record], bandwidth: float) -> str:
    if ours["job"] == "sweep":
        return f"{ours['bytes'] / median(ours['seconds']) / bandwidth:.0%} of memory bandwidth"
    if ours["job"] == "verdict":
        high = f"{ours['high']:.4g}" if ours["high"] else "null"
        return f"{ours['verdict']}, {ours['evidence']}, [{ours['low']:.4g}, {high}]"
    notes = [f"{ours['solver']}, {ours['iterations']}"]
    for record in (r for r in records if r["tool"] in OURS[1:]):
        peak = f" and {record['peak'] / 1e6:,.0f} MB" if "peak" in record else ""
        notes.append(f"{record['tool']} {duration(record['seconds'])}{peak}")
    return "; ".join(notes)


def verdict_peer(case: Case, records: list[Record]) -> Record | None:
    """Where no peer gives a verdict, the yardstick is a number of its other operations."""
    for job, tool, count, name in [
        ("verdict", "SLEPc", 1, "SLEPc"),
        ("splu", "SciPy", 3, "3 SciPy splu"),
        ("sweep", "PETSc", 5000 / case.sweeps, "5,000 PETSc sweeps"),
    ]:
        for record in records:
            if (record["job"], record["tool"]) == (job, tool):
                return {"tool": name, "seconds": [count * s for s in record["seconds"]]}
    return None


def rows_of(case: Case, records: list[Record], bandwidth: float) -> list[str]:
    rows = []
    for ours in (r for r in records if r["tool"] == "bellwether"):
        job = ours["job"]
        peers = [r for r in records if r["job"] == job and r["tool"] not in OURS and r["right"]]
        peer = min(peers, key=lambda r: median(r["seconds"]), default=None)
        if job == "verdict":
            peer = verdict_peer(case, records)
        noted = {**ours, "notes": notes_on(ours, records, bandwidth)}
        name = f"{case.sweeps:,} sweeps" if job == "sweep" else job
        rows.append(row(name, case.label, noted, peer, case.targets.get(job)))
    return rows


def plot_scaling(records: list[Record], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 3.2), layout="constrained")
    for axes, family in zip(figure.subplots(1, 2), ["gridworld", "garnet"], strict=True):
        curves: dict[str, dict[int, float]] = {}
        for record in records:
            if record["right"] and record["family"] == family and "peak" not in record:
                curve = curves.setdefault(record["tool"].split()[0], {})
                seconds = median(record["seconds"])
                curve[record["states"]] = min(seconds, curve.get(record["states"], seconds))
        for tool, curve in curves.items():
            axes.loglog(list(curve), list(curve.values()), marker="o", label=tool)
        axes.set(title=family, xlabel="states", ylabel="seconds to solve")
        axes.legend()
    figure.savefig(path, dpi=100)
