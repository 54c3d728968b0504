"""Folders include one way only."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LAYERS = ["runtime", "matrices", "spmv", "precond", "solver", "mpi", "cli"]
SUFFIXES = {".c", ".h", ".cpp", ".cu", ".cuh"}


def may_include(folder, header):
    target = header.split("/")[0]
    if target not in LAYERS or ".." in header:
        return False
    if folder == "cli":
        return target == "cli" or header in ("solver/cgsolve.h", "mpi/cgsolve_mpi.h")
    return LAYERS.index(target) <= LAYERS.index(folder)


def includes(path):
    return re.findall(r'^\s*#\s*include\s*"([^"]+)"', path.read_text(), re.MULTILINE)


def sources(folder):
    return [path for path in (ROOT / folder).rglob("*") if path.suffix in SUFFIXES]


class Includes(unittest.TestCase):
    def test_the_rule_refuses_what_it_should(self):
        self.assertTrue(may_include("spmv", "runtime/device.h"))
        self.assertFalse(may_include("spmv", "precond/preconditioner.h"))
        self.assertFalse(may_include("spmv", "spmv/../solver/cgsolve.h"))
        self.assertFalse(may_include("solver", "tests/unit/test.h"))
        self.assertFalse(may_include("cli", "runtime/device.h"))

    def test_each_folder_includes_only_from_below(self):
        for folder in LAYERS:
            self.assertTrue(sources(folder), folder)
            wrong = [
                (path, name) for path in sources(folder) for name in includes(path) if not may_include(folder, name)
            ]
            self.assertEqual(wrong, [])

    def test_the_public_header_stands_alone(self):
        self.assertEqual(includes(ROOT / "solver/cgsolve.h"), [])
