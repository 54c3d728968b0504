"""A method that swaps a vector, a scalar and a sum, or outgrows their arrays, doesn't compile."""

import os
import shlex
import subprocess
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ENGINE = '#include "solver/engines/cpu_double.c"\n'


def compiles(text):
    compiler = shlex.split(os.environ.get("CC", "cc"))
    command = [*compiler, "-std=c11", "-fopenmp", "-fsyntax-only", "-I", ROOT, "-xc", "-"]
    return subprocess.run(command, input=ENGINE + text, text=True, capture_output=True, check=False).returncode == 0


class MethodIds(unittest.TestCase):
    def test_ids_of_different_kinds_cannot_be_swapped(self):
        self.assertTrue(compiles("STEP(step) { axpy(row, R, CG_ALPHA, CG_P); dot(row, CG_RR, R, R); }"))
        self.assertFalse(compiles("STEP(step) { axpy(row, R, CG_P, CG_ALPHA); }"))
        self.assertFalse(compiles("SCALARS(after) { set(s, CG_RHO, get(s, CG_RZ)); }"))

    def test_an_id_must_fit_its_array(self):
        self.assertTrue(compiles("const VectorId v = OWN_VECTOR(MAX_VECTORS - FIRST_OWN_VECTOR - 1);"))
        self.assertFalse(compiles("const VectorId v = OWN_VECTOR(MAX_VECTORS - FIRST_OWN_VECTOR);"))
