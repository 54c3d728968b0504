"""Tests that can't run are reported as skipped, with the way to get them."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

RUNNER = Path(__file__).resolve().parents[1] / "run.py"


class Runner(unittest.TestCase):
    def test_without_numpy_the_python_tests_are_skipped_and_say_what_to_install(self):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "numpy.py").write_text("raise ImportError")
            command = [sys.executable, RUNNER, "--folder", "python"]
            done = subprocess.run(command, env={**os.environ, "PYTHONPATH": folder}, capture_output=True, text=True)
        self.assertRegex(done.stdout, r"tests/python: skipped, 0 run, [1-9]\d* left out")
        self.assertRegex(done.stdout, r"needs numpy; run `.* -m pip install numpy")
