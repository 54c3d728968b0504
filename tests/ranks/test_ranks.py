"""Runs this folder's C tests on real MPI ranks."""

import os
import subprocess
import unittest
from pathlib import Path

from tests.ranks.launch import mpiexec

PROGRAM = Path(os.environ["CGSOLVE_BUILD"]) / "unit-ranks"


@unittest.skipUnless(PROGRAM.exists(), "no mpicc")
class OnRanks(unittest.TestCase):
    def check(self, ranks):
        done = subprocess.run([*mpiexec(ranks), PROGRAM], capture_output=True, text=True, timeout=900, check=False)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assertRegex(done.stdout, r"\n[1-9]\d* passed, 0 failed")

    def test_two_ranks(self):
        self.check(2)

    def test_five_ranks(self):
        self.check(5)

    def test_the_example_follows_the_theory(self):
        command = [*mpiexec(3), PROGRAM.parent / "examples/mpi/poisson"]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertRegex(done.stdout, r"^converged after \d+ iterations; the peak is 0\.0737, in theory 0\.0737\n$")
