"""tool.py MPIEXEC BELLWETHER_MPI BELLWETHER: runs the distributed tool beside the serial one."""

import contextlib
import fcntl
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

MPIEXEC, SHARED, SERIAL = sys.argv[1:4]
CAR = Path(__file__).resolve().parents[2] / "examples/mountaincar.csv"


def command(ranks, arguments):
    """No ranks stands for the serial tool."""
    return ([MPIEXEC, "-n", str(ranks), SHARED] if ranks else [SERIAL]) + arguments.split()


def family(process):
    """A process and all of its descendants. Some launchers start their ranks through a proxy."""
    children = subprocess.run(["pgrep", "-P", str(process)], capture_output=True).stdout
    return [process] + [member for child in children.split() for member in family(int(child))]


class Tool(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def run_tool(self, ranks, arguments, code=0):
        done = subprocess.run(
            command(ranks, arguments),
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=60,
        )
        self.assertEqual(done.returncode, code, done.stderr)
        return done

    def report(self, ranks, arguments, code=0):
        arguments = arguments.replace(" ", " --json ", 1)
        return json.loads(self.run_tool(ranks, arguments, code).stdout)

    def table(self, name):
        rows = [line.rsplit(",", 1) for line in (self.folder / name).read_text().splitlines()]
        return [row[0] for row in rows], [float(row[1]) for row in rows[1:]]

    def assert_same_table(self, got, want, tolerance):
        (labels, values), (wanted_labels, wanted) = self.table(got), self.table(want)
        self.assertEqual(labels, wanted_labels)
        error = max(abs(x - y) for x, y in zip(values, wanted, strict=True))
        self.assertLessEqual(error, tolerance * max(map(abs, wanted)))

    def compare(self, ranks, arguments):
        """Both tools give the same report and the same files."""
        want = self.report(0, f"{arguments} --out w0.csv --values v0.csv")
        got = self.report(ranks, f"{arguments} --out w.csv --values v.csv")
        self.assertEqual(list(got), list(want))
        for key in ("status", "solution", "features", "problem", "notes"):
            self.assertEqual(got[key], want[key], key)
        self.assert_same_table("w.csv", "w0.csv", 1e-6)
        self.assert_same_table("v.csv", "v0.csv", 1e-6)

    def test_labelled_features_go_to_the_states_of_their_names(self):
        for a, b, c in (("sun", "rain", "fog"), (4, 0, 10)):
            rows = f"{a},1,{b},1\n{b},2,{c},1\n{c},4,{a},1\n"
            (self.folder / "log.csv").write_text("state,reward,next_state,note\n" + rows)
            (self.folder / "model.csv").write_text("from,reward,to,probability\n" + rows)
            (self.folder / "phi.csv").write_text(f"state,x\n{a},1\n7,9\n{b},2\n{c},5\n")
            for data in ("log.csv", "--model model.csv"):
                self.compare(2, f"solve {data} --gamma 0.5 --features phi.csv")
        self.compare(2, "solve --model model.csv --gamma 0.5 --features polynomial:1")

    def test_points_with_default_bounds(self):
        self.compare(3, f"solve {CAR} --features kuhn:8 --gamma 0.9 --method h2 --beta 0.5")

    def test_text_ids_in_several_files(self):
        for name, rows in (("a.csv", "=up,1,down\ndown,2,7\n"), ("b.csv", "7,3,12\n12,0,7\n")):
            (self.folder / name).write_text("state,reward,next_state\n" + rows)
        self.compare(5, "iterate a.csv b.csv --gamma 0.5")

    def test_a_table_of_named_states_from_a_start(self):
        rows = "from,to,probability,reward\nx,y,1,1\ny,z,0.5,2\ny,x,0.5,0\nz,z,1,3\n"
        (self.folder / "model.csv").write_text(rows)
        (self.folder / "start.csv").write_text("1\n2\n3\n")
        self.compare(2, "iterate --model model.csv --gamma 0.5 --w0 start.csv")

    def test_the_report_of_an_analysis(self):
        arguments = "analyze --example baird --gamma 0.99"
        got, want = self.report(3, arguments, 1), self.report(0, arguments, 1)
        self.assertEqual(list(got), list(want))
        for key in ("verdict", "features", "biased", "problem", "total_weight"):
            self.assertEqual(got[key], want[key], key)
        self.assertAlmostEqual(got["critical_eigenvalue"][0], want["critical_eigenvalue"][0], 6)

    def test_the_bounds_hold_the_serial_limit_on_ranks_whose_lapack_differs(self):
        arguments = "analyze --example baird --gamma 0.88"
        want = self.report(0, arguments)["alpha_limit"]
        # The second rank takes the kernels of an old processor.
        old = f"-n 1 env OPENBLAS_CORETYPE=Nehalem {SHARED} {arguments} --json"
        low, high = self.report(1, f"{arguments} : {old}")["alpha_limit_bounds"]
        self.assertTrue(low <= want <= high <= 1.021 * low, (low, want, high))

    def test_petsc_takes_its_options(self):
        options = "-ksp_type gmres -pc_type jacobi -ksp_monitor -ksp_typo 1"
        (self.folder / "gmres").touch()
        got = self.report(2, f"solve --example garnet:50 --gamma 0.9 -- {options}")
        self.assertEqual(got["solver"], "gmres+jacobi")
        self.assertEqual(got["notes"], ["PETSc has not used the option -ksp_typo."])

    def test_a_refusal_is_one_message(self):
        rows = "".join(f"{i},{'x' if i == 95 else 1},{i + 1}\n" for i in range(100))
        (self.folder / "log.csv").write_text("state,reward,next_state\n" + rows)
        for arguments, cause in (
            ("solve log.csv --gamma 0.9", "log.csv: line 97"),
            ("solve -ksp_monitor log.csv --gamma 0.9", "after --"),
            ("study log.csv", "study is not distributed"),
            ("analyze log.csv --gamma 0.9 --eigenvalues 3", "--eigenvalues is not distributed"),
        ):
            done = self.run_tool(3, arguments, 2)
            self.assertEqual((done.stdout, done.stderr.count("error:")), ("", 1))
            self.assertIn(cause, done.stderr)

    def kill_after(self, ranks, arguments, seconds):
        """Sends SIGKILL to every process of a run, this long after it first saves."""
        checkpoint = self.folder / "run"
        before = checkpoint.read_bytes() if checkpoint.exists() else None
        with subprocess.Popen(
            command(ranks, arguments),
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=os.environ
            | {
                "TMPDIR": str(self.folder),
                "OMPI_MCA_btl_vader_backing_directory": str(self.folder),
            },
        ) as run:
            while run.poll() is None and (
                not checkpoint.exists() or checkpoint.read_bytes() == before
            ):
                time.sleep(0.001)
            time.sleep(seconds)
            for process in family(run.pid):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(process, signal.SIGKILL)
        self.assertEqual(run.returncode, -signal.SIGKILL)
        with (self.folder / ".run.lock").open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # The first rank may outlive mpirun by a moment.

    def test_a_killed_run_resumes_to_the_same_weights(self):
        problem = "iterate --example gridworld:100 --gamma 0.9999 --tol 0"
        saving = f"{problem} --checkpoint run --checkpoint-every 0"
        moments = random.Random(int(os.environ.get("SEED", "1")))
        for ranks in (2, 0, 3, 1):
            self.kill_after(ranks, f"{saving} --sweeps 1e9", moments.uniform(0, 0.03))
        saved = int.from_bytes((self.folder / "run").read_bytes()[24:32], "little")
        self.assertGreater(saved, 0)
        sweeps = f"--sweeps {saved + 100}"
        resumed = self.report(2, f"{saving} {sweeps} --out resumed.csv", 1)
        self.assertIn(f"after {saved} sweeps", resumed["findings"][0])
        self.report(0, f"{problem} {sweeps} --out whole.csv", 1)
        self.assert_same_table("resumed.csv", "whole.csv", 1e-12)
        self.assertEqual(list(self.folder.glob(".run*")), [])


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1] + sys.argv[4:])
