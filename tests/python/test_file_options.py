import os
import signal
import tempfile
import threading
import time
import unittest
from pathlib import Path

from support import cgsolve, np


class FileOptions(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def test_the_format_can_be_named(self):
        path = self.folder / "A.txt"
        path.write_text("4 1 2\n1 5 1\n2 1 6\n")
        self.assertEqual(cgsolve.read_matrix(path, format="dense").data.tolist(), [4, 1, 2, 1, 5, 1, 2, 1, 6])
        with self.assertWarnsRegex(UserWarning, "dense 3 x 3"):
            self.assertEqual(cgsolve.read_matrix(path).shape, (4, 5))
        self.assertRaisesRegex(cgsolve.InputError, "choices are auto", cgsolve.read_matrix, path, format="csv")

    def test_a_suffix_that_names_something_else_is_refused(self):
        self.assertRaisesRegex(cgsolve.InputError, r"\.npy", cgsolve.write_vectors, self.folder / "x.npz", [1.0])
        self.assertEqual(os.listdir(self.folder), [])

    def assert_interrupted(self, function, *arguments, **options):
        timer = threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT))
        self.addCleanup(timer.cancel)
        started = time.monotonic()
        with self.assertRaises(KeyboardInterrupt):
            timer.start()
            function(*arguments, **options)
        self.assertLess(time.monotonic() - started, 3)

    def test_ctrl_c_ends_a_write_and_leaves_nothing(self):
        values = np.random.default_rng(1).random(8_000_000)
        self.assert_interrupted(cgsolve.write_vectors, self.folder / "x.mtx.gz", values, threads=1)
        self.assertEqual(os.listdir(self.folder), [])

    def test_ctrl_c_ends_a_read_that_waits(self):
        reader, writer = os.pipe()
        self.addCleanup(os.close, reader)
        self.addCleanup(os.close, writer)
        self.assert_interrupted(cgsolve.read_matrix, f"/dev/fd/{reader}")
