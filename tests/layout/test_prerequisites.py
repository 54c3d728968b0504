"""A missing prerequisite is named with its package."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


class Prerequisites(unittest.TestCase):
    def assert_names(self, package, *arguments):
        environment = {name: value for name, value in os.environ.items() if name not in ("MAKEFLAGS", "EMULATE")}
        done = subprocess.run(["make", *arguments], cwd=ROOT, env=environment, capture_output=True, text=True)
        self.assertNotEqual(done.returncode, 0)
        self.assertIn(f"package {package}", done.stderr)
        return done.stderr

    def test_compiler(self):
        self.assert_names("gcc", "prerequisites", "CC=no-such-compiler", "CUDA=0")

    def test_zlib(self):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "zlib.h").write_text("#include <no-such-header.h>\n")
            self.assert_names("zlib1g-dev", "prerequisites", f"CPPFLAGS=-I{folder}", "CUDA=0")

    def test_cuda(self):
        self.assert_names("cuda-toolkit", "prerequisites", "CUDA=1", "NVCC=")

    def test_a_toolkit_that_is_too_old(self):
        with tempfile.TemporaryDirectory() as folder:
            nvcc = Path(folder, "nvcc")
            nvcc.write_text("#!/bin/sh\necho 'Cuda compilation tools, release 11.8, V11.8.89'\n")
            nvcc.chmod(0o755)
            message = self.assert_names("cuda-toolkit", "prerequisites", "CUDA=1", f"NVCC={nvcc}")
        self.assertRegex(message, r"CUDA 12\.0 or later .* is from CUDA 11\.8")

    def test_python(self):
        self.assert_names("python3", "python-prerequisite", "PYTHON=no-such-python")
