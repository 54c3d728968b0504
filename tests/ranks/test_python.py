"""Runs the Python package on real MPI ranks."""

import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from tests.ranks.launch import mpiexec

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ["CGSOLVE_BUILD"])
SOLVE = "import cgsolve; from mpi4py import MPI; {}; cgsolve.solve([[1]], [1], comm=MPI.COMM_SELF)"


def run_python(ranks, *arguments, folder=BUILD, **settings):
    paths = {"CGSOLVE_LIBRARY": str(folder / "libcgsolve.so"), "PYTHONPATH": str(HERE.parents[1] / "python")}
    command = [*mpiexec(ranks), sys.executable, *arguments]
    environment = os.environ | paths | settings
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600, check=False)


@unittest.skipUnless((BUILD / "libcgsolve_mpi.so").exists(), "no mpicc")
@unittest.skipUnless(all(map(importlib.util.find_spec, ("mpi4py", "scipy"))), "needs mpi4py and scipy")
class PythonOnRanks(unittest.TestCase):
    def setUp(self):
        if b"__asan_init" in (BUILD / "libcgsolve.so").read_bytes():
            self.skipTest("Python can't load a library that is built with AddressSanitizer")

    def check(self, ranks, **settings):
        done = run_python(ranks, "-m", "mpi4py", HERE / "python_cases.py", **settings)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assertRegex(done.stdout, r"[1-9]\d* passed")

    def test_two_ranks(self):
        self.check(2, FINALISE_EARLY="1")

    def test_three_ranks(self):
        self.check(3)

    def test_a_missing_library_is_named(self):
        with tempfile.TemporaryDirectory() as folder:
            shutil.copy(BUILD / "libcgsolve.so", folder)
            done = run_python(1, "-c", SOLVE.format("cgsolve.solve([[1]], [1])"), folder=Path(folder))
        self.assertIn("ImportError: can't load libcgsolve_mpi", done.stderr)

    def test_another_mpi_is_named(self):
        done = run_python(1, "-c", SOLVE.format("MPI.Get_library_version = lambda: 'Other MPI 1.0'"))
        self.assertRegex(done.stderr, "ImportError: cgsolve was built with .*, but mpi4py uses Other MPI 1.0")
