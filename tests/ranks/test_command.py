"""cgsolve-mpi on real ranks: one voice, the plain program's files, and faults on a single rank."""

import gzip
import math
import os
import pty
import re
import resource
import select
import shutil
import signal
import subprocess
import unittest
from pathlib import Path

from tests.cli.support import ENDLESS, ON_CPU, PATIENCE, ROOT, ProgramTest, environment, strict_json, tridiagonal
from tests.ranks.launch import mpiexec

PROGRAM = Path(os.environ["CGSOLVE_BUILD"]) / "cgsolve-mpi"
SANITIZED = "sanitize" in PROGRAM.parts

# Open MPI would add a notice of its own to any status but 0, and wait before it ends.
QUIET = {
    "OMPI_MCA_orte_execute_quiet": "1",
    "PRTE_MCA_prte_execute_quiet": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
}


@unittest.skipUnless(PROGRAM.exists(), "no mpicc")
class RanksTest(ProgramTest):
    def start(self, *words, ranks=3, last=(), **streams):
        """The last rank runs behind the words in `last`, and leaves its process number in a file."""
        own = [PROGRAM, *ON_CPU, *words]
        noted = ["sh", "-c", 'echo $$ >pid; exec "$@"', "sh", *last, *own]
        command = [*mpiexec(ranks - 1), *own, ":", "-n", "1", *noted] if ranks > 1 else [*mpiexec(1), *noted]
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams}
        job = subprocess.Popen(command, cwd=self.folder, env=environment(**QUIET), encoding="utf-8", **streams)
        self.addCleanup(job.communicate)
        self.addCleanup(job.terminate)
        return job

    def finish(self, job, status=0, text=None):
        out, errors = job.communicate(text, timeout=PATIENCE)
        self.assertEqual(job.returncode, status, f"{out}{errors}")
        self.assertEqual([path.name for path in self.folder.glob(".cgsolve-*")], [])
        return out, errors

    def together(self, *words, status=0, text=None, **settings):
        return self.finish(self.start(*words, **settings), status, text)

    def last_rank(self):
        return int(self.text_of("pid"))

    def fifo(self, name):
        os.mkfifo(self.folder / name)
        return self.folder / name

    def assert_one_message(self, outputs, pattern):
        self.assertEqual((outputs[0], len(outputs[1].splitlines())), ("", 1), outputs)
        self.assertRegex(outputs[1], pattern)


class OneVoice(RanksTest):
    def test_complex_files_are_those_of_one_process(self):
        self.call("gen", "helmholtz3d", "5", "-o", "A.mtx", "--rhs", "b.mtx")
        for a, name in ("A.mtx", "x.npy"), ("gen:helmholtz3d:5", "x.csv"):
            self.together(a, "b.mtx", "--tol", "1e-12", "-o", name)
            self.assertEqual(self.report("A.mtx", "b.mtx", "--x0", name, "-o", f"alone-{name}")["iterations"], 0)
            self.assertEqual((self.folder / name).read_bytes(), (self.folder / f"alone-{name}").read_bytes())

    def test_every_output_comes_once(self):
        self.write_matrix(tridiagonal(50))
        self.write_vectors(range(50), [1] * 50)
        files = "-o", "x.mtx", "--history", "h.csv", "--plot", "p.svg", "--report", "r.html"
        out, errors = self.together("A.mtx", "b.mtx", "--x0", "ones", "--tol", "1e-12", "--profile", "--plot", *files)
        self.assertEqual(errors, "")
        self.assertNotIn("\033", out)
        for line in (
            "Matrix +A.mtx: 50 x 50, 148 nonzeros",
            "Ranks +3 through MPI.*12-24 rows",
            "Part +Mean +Least +Most",
            "All-reduce",
        ):
            self.assertEqual(len([1 for own in out.splitlines() if re.match(f" *{line}", own)]), 1, f"{line}\n{out}")
        self.solve("A.mtx", "b.mtx", "--tol", "1e-12", "-o", "alone.mtx", "--report", "alone.html")
        for shared, alone in zip(self.read_vectors(), self.read_vectors("alone.mtx"), strict=True):
            self.assertLess(math.dist(shared, alone), 1e-8)
        self.assertEqual({row["column"] for row in self.read_history()}, {"1", "2"})
        about_matrix = [
            self.text_of(name).split("The matrix")[1].split("To run it again")[0] for name in ("r.html", "alone.html")
        ]
        self.assertEqual(*about_matrix)

    def test_json_adds_the_ranks_to_the_plain_keys(self):
        words = "gen:poisson2d:12", "--profile"
        plain = self.report(*words)
        for ranks, transport in (1, "none"), (5, "mpi"):
            report = strict_json(self.together(*words, "--json", ranks=ranks)[0])
            self.assertEqual(
                set(report) - set(plain), {"ranks", "transport", "shares", "profile_least", "profile_most"}
            )
            self.assertEqual(set(report["profile"]) - set(plain["profile"]), {"halo", "allreduce"})
            self.assertEqual((report["ranks"], report["transport"]), (ranks, transport))
            for key in "rows", "nnz", "iterations":
                self.assertEqual(report[key], plain[key])
            self.assertLess(report["x_error"], 1e-6)

    def test_streams_go_through_rank_0_and_some_ranks_have_no_rows(self):
        self.write_matrix(tridiagonal(3, above=0))
        out, errors = self.together("-", "-o", "-", "--history", "h.csv.gz", ranks=5, text=self.text_of("A.mtx"))
        self.assertEqual([round(float(line), 6) for line in out.splitlines()[2:]], [1, 1, 1])
        self.assertEqual((errors.count("only one triangle"), errors.count("Result")), (1, 1))
        self.assertIn(b"iteration", gzip.decompress((self.folder / "h.csv.gz").read_bytes()))

    def test_an_unsolved_system_still_gives_x(self):
        outputs = self.together("gen:poisson2d:12", "--maxiter", "2", "-qo", "x.mtx", status=1)
        self.assert_one_message(outputs, "not converged")
        self.assertEqual(len(self.read_vectors()[0]), 144)

    def test_usage(self):
        self.assert_one_message(self.together("info", "A.mtx", ranks=2, status=2), "'info' doesn't run across ranks")
        self.assertEqual(self.together("--help", ranks=2)[0].count("--transport"), 1)
        self.refused("unknown option '--transport'", "gen:poisson2d:4", "--transport", "mpi")


class Faults(RanksTest):
    def test_bad_input_gets_the_plain_message(self):
        self.write_matrix(tridiagonal(60))
        (self.folder / "bad.mtx").write_text(self.text_of("A.mtx").replace("\n58 59 -1.0", "\n58 59 oops"))
        self.write_matrix([*tridiagonal(60), (55, 0, 1e308), (55, 1, 1e308)], name="large.mtx")
        self.write_vectors([1] * 60)
        for words in ["bad.mtx"], ["b.mtx", "A.mtx"], ["large.mtx"]:
            with self.subTest(words):
                self.assertEqual(
                    self.together(*words, "-o", "x.mtx", status=2), ("", self.solve(*words, status=2).stderr)
                )
                self.assertFalse((self.folder / "x.mtx").exists())

    def test_a_signal_while_reading(self):
        pipe = self.fifo("A.mtx")
        job = self.start("A.mtx", "-o", "x.mtx")
        with pipe.open("w"):
            os.kill(self.last_rank(), signal.SIGTERM)
            self.assertEqual(self.finish(job, 130), ("", ""))
        self.assertFalse((self.folder / "x.mtx").exists())

    def test_a_signal_while_solving_keeps_x(self):
        screen, theirs = pty.openpty()
        self.addCleanup(os.close, screen)
        job = self.start(*ENDLESS, "--json", "-o", "x.mtx", stderr=theirs)
        os.close(theirs)
        shown = b""
        while b"Solving: iteration" not in shown:
            self.assertTrue(select.select([screen], [], [], PATIENCE)[0], shown)
            shown += os.read(screen, 4096)
        os.kill(self.last_rank(), signal.SIGINT)
        self.assertEqual(strict_json(self.finish(job, 130)[0])["reason"], "interrupted")
        self.assertEqual(len(self.read_vectors()[0]), 300 * 300)

    def test_a_signal_while_writing_to_a_blocked_pipe(self):
        pipe = self.fifo("x.mtx")
        job = self.start("gen:grid2d:200", "random", "--maxiter", "1", "-qo", "x.mtx")
        with pipe.open() as x:
            x.read(1)
            os.kill(self.last_rank(), signal.SIGINT)
            self.assertEqual(self.finish(job, 130)[1].count("x.mtx: writing was cancelled"), 1)

    def test_a_failed_write_leaves_the_old_file(self):
        (self.folder / "x.mtx").write_text("old")
        pipe = self.fifo("b")
        job = self.start("gen:poisson2d:30", "b", "--precond", "jacobi", "-qo", "x.mtx")
        with pipe.open("w") as b:  # MPI has made its own files by now
            resource.prlimit(self.last_rank(), resource.RLIMIT_FSIZE, (1000, 1000))
            b.write("1.5\n" * 30 * 30)
        outputs = self.finish(job, 3)
        self.assert_one_message(outputs, r"x.mtx: can't be written: File too large \(on rank 2\)")
        self.assertEqual(self.text_of("x.mtx"), "old")

    @unittest.skipIf(SANITIZED or not shutil.which("cc"), "needs a compiler, and the system's calloc")
    def test_the_command_runs_out_of_memory(self):
        shim = self.folder / "failing_calloc.so"
        subprocess.run(["cc", "-shared", "-fPIC", ROOT / "tests/cli/failing_calloc.c", "-o", shim], check=True)
        last_rows = 27 * 27 - 2 * 240
        for stage, count, skips in ("b", last_rows, 0), ("x", last_rows, 1), ("spy plot", 128 * 128, 0):
            with self.subTest(stage):
                failing = "env", f"LD_PRELOAD={shim}", f"FAILING_COUNT={count}", f"FAILING_SKIPS={skips}"
                outputs = self.together("gen:poisson2d:27", "-o", "x.mtx", "--report", "r.html", last=failing, status=3)
                self.assert_one_message(outputs, r"^cgsolve: out of memory \(on rank 2\)")
                self.assertFalse((self.folder / "x.mtx").exists())
