import re
import tempfile
import unittest
from pathlib import Path

from support import ROOT, cgsolve, dense_system

A, B, _ = dense_system()
message = cgsolve._library.message
ARGUMENTS = {*cgsolve._options.SolverOptions.__annotations__, "x0", "format"}


def texts_with_flags():
    """The library's string literals, with adjacent ones joined."""
    for folder in ("matrices", "mpi", "precond", "runtime", "solver", "spmv"):
        for path in (ROOT / folder).rglob("*.[ch]*"):
            for run in re.findall(r'(?:"(?:[^"\\\n]|\\.)*"\s*)+', path.read_text()):
                if re.search("--[a-z]", text := re.sub(r'"\s*"', "", run.strip())[1:-1]):
                    yield text


class Wording(unittest.TestCase):
    def test_every_flag_in_the_library_becomes_an_argument(self):
        texts = list(texts_with_flags())
        self.assertGreater(len(texts), 15)
        for text in texts:
            with self.subTest(text):
                named = [a or b for a, b in re.findall(r'`(\w+)`|(\w+)="', message(text))]
                self.assertEqual(named, [flag.replace("-", "_") for flag in re.findall(r"--([\w-]+)", text)])
                self.assertLessEqual(set(named), ARGUMENTS)

    def test_phrases(self):
        for theirs, ours in (
            ("try --method gmres --precond ilu", 'try method="gmres", precond="ilu"'),
            ("use --method bicgstab or gmres", 'use method="bicgstab" or "gmres"'),
            ("--format dense or --format triplets settles it", 'format="dense" or format="triplets" settles it'),
            ("a higher --ilu-effort, or leave --format out", "a higher `ilu_effort`, or leave `format` out"),
            ("can't open a--tol or --tol.mtx or --mine", "can't open a--tol or --tol.mtx or --mine"),
        ):
            self.assertEqual(message(theirs), ours)

    def test_advice_errors_and_warnings(self):
        self.assertIn("raise `maxiter`", cgsolve.solve(A, B, maxiter=1).advice)
        self.assertRaisesRegex(cgsolve.InputError, "with `constraints`", cgsolve.solve, A, B, precond="schur")
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "a.txt")
            path.write_text("1 1 2\n2 2 3\n3 3 4\n")
            self.assertWarnsRegex(UserWarning, 'format="dense"', cgsolve.read_matrix, path)
