import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from support import ROOT, need


class Example(unittest.TestCase):
    def test_the_convergence_plot(self):
        need("matplotlib")
        with tempfile.TemporaryDirectory() as folder:
            picture = Path(folder, "plot.svg")
            command = [sys.executable, ROOT / "examples" / "convergence.py", "gen:poisson2d:20", picture]
            self.assertEqual(subprocess.check_output(command, text=True).count("converged"), 3)
            self.assertIn("cg with amg", picture.read_text())

    def test_the_inverse_problem(self):
        need("matplotlib")
        need("torch")
        with tempfile.TemporaryDirectory() as folder:
            picture = Path(folder, "plot.svg")
            command = [sys.executable, ROOT / "examples" / "inverse_problem.py", "10", picture]
            before, after = map(float, re.findall(r"([\d.]+)%", subprocess.check_output(command, text=True)))
            self.assertLess(after, before / 5)
            self.assertIn("learnt", picture.read_text())
