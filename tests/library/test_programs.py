"""Runs what make/library_tests.mk builds, and `make install`."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["CGSOLVE_BUILD"])


def run(*command):
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    assert done.returncode == 0, done.stdout
    return done.stdout


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in Path(folder).rglob("*") if not path.is_dir())


class Programs(unittest.TestCase):
    def test_heat_example_follows_the_theory(self):
        pairs = re.findall(r"amplitude (\S+), in theory (\S+)", run(BUILD / "examples" / "heat"))
        self.assertEqual(len(pairs), 2)
        for computed, exact in pairs:
            self.assertAlmostEqual(float(computed) / float(exact), 1, places=7)

    def test_allocations_on_the_cpu(self):
        self.assertRegex(run(BUILD / "allocations", "--cpu"), r"\n[1-9]\d* passed, 0 failed, 0 skipped")

    def test_allocations_on_the_gpu(self):
        if "\n0 passed" in run(BUILD / "allocations", "/gpu"):
            self.skipTest("no GPU")

    @unittest.skipUnless("MAKELEVEL" in os.environ, "outside `make test`, make would rebuild with other flags")
    def test_install_and_uninstall(self):
        with tempfile.TemporaryDirectory(prefix="with space ") as stage:
            places = [f"DESTDIR={stage}", "PREFIX=/opt/cg"]
            run("make", "install", *places)
            prefix = Path(stage, "opt/cg")
            version = run(prefix / "bin/cgsolve", "--version").split()[1]
            libraries = [f"lib/libcgsolve.{end}" for end in ("a", "so", "so.0", f"so.{version}")]
            shared = ["share/bash-completion/completions/cgsolve", "share/man/man1/cgsolve.1"]
            expected = ["bin/cgsolve", "include/cgsolve.h", *libraries, "lib/pkgconfig/cgsolve.pc", *shared]
            if (BUILD / "cgsolve-mpi").exists():
                expected += ["bin/cgsolve-mpi", "include/cgsolve_mpi.h", "lib/pkgconfig/cgsolve-mpi.pc"]
                expected += [f"lib/libcgsolve_mpi.{end}" for end in ("so", "so.0", f"so.{version}")]
                expected += [name.replace("/cgsolve", "/cgsolve-mpi") for name in shared]
            self.assertEqual(files_in(prefix), sorted(expected))
            self.assertTrue((prefix / "lib/libcgsolve.so").is_file())
            self.assertIn("\nlibdir=/opt/cg/lib\n", (prefix / "lib/pkgconfig/cgsolve.pc").read_text())
            run("make", "uninstall", *places)
            self.assertEqual(files_in(stage), [])
