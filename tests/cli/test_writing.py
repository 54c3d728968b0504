"""Outputs are what their names say, don't depend on each other, and give way to a signal."""

import os
import signal
import struct
import subprocess
import time

from support import ENDLESS, ON_CPU, PATIENCE, POISSON, ProgramTest, Terminal

PROMPTLY = 3  # seconds: a second is promised, and the machine may be busy


class Names(ProgramTest):
    def test_a_suffix_that_names_something_else_is_refused_before_any_work(self):
        for option, names in {
            "-o": "x.npz x.mat x.xz x.mtx.bz2 x.npz.gz",
            "--history": "h.json h.csv.zst h.npy",
            "--report": "r.pdf",
        }.items():
            for name in names.split():
                self.refused(f"{name}: can't be written as .*end the name in", "missing.mtx", option, name)
        self.refused("Matrix Market", "gen", "poisson2d", "3", "-o", "A.npy")
        self.refused("b.mat", "gen", "poisson2d", "3", "-o", "A.mtx", "--rhs", "b.mat")

    def test_other_names_get_what_they_say(self):
        b = self.write_vectors([1] * 144, [2] * 144)
        self.solve(POISSON, b, "-o", "x.tsv")
        self.assertRegex(self.text_of("x.tsv"), r"\A([\d.]+\t[\d.]+\n){144}\Z")
        self.solve(POISSON, "-o", "x.out", "--history", "h.txt")
        self.assertRegex(self.text_of("x.out"), "^%%MatrixMarket")


class ClosedPipes(ProgramTest):
    def setUp(self):
        super().setUp()
        reader, self.closed = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, self.closed)

    def test_the_other_outputs_are_written(self):
        done = self.solve(POISSON, "-o", "-", "--history", "h.csv", stdout=self.closed, status=3)
        self.assertRegex(done.stderr, "(?s)standard output.*Broken pipe.*converged")
        self.assertTrue(self.read_history())
        words = "-o", f"/dev/fd/{self.closed}"
        self.assertTrue(self.report(POISSON, *words, pass_fds=[self.closed], status=3)["converged"])
        self.call("gen", "poisson2d", "3", "-o", "-", "--rhs", "b.mtx", stdout=self.closed, status=3)
        self.assertEqual(len(self.read_vectors("b.mtx")[0]), 9)

    def test_a_warning_that_nobody_reads_costs_nothing(self):
        self.solve(self.write_matrix([(0, 0, 1), (1, 0, 1), (1, 1, 1)]), "-o", "x.mtx", stderr=self.closed)
        self.assertEqual(len(self.read_vectors()[0]), 2)


class Signals(ProgramTest):
    def interrupt(self, terminal, number=signal.SIGINT):
        sent = time.monotonic()
        terminal.process.send_signal(number)
        status, piped = terminal.finish()
        self.assertLess(time.monotonic() - sent, PROMPTLY)
        self.assertEqual(status, 130)
        return piped

    def test_gen_leaves_the_old_file(self):
        (self.folder / "A.mtx.gz").write_text("old")
        words = "gen", "box3d", "70", "-o", "A.mtx.gz", "--rhs", "b.mtx", "--threads", "1"
        with Terminal(self.folder, words) as terminal:
            terminal.wait_for("Writing A.mtx.gz: ")
            self.interrupt(terminal, signal.SIGTERM)
        self.assertEqual(self.snapshot(), {"A.mtx.gz": b"old"})

    def test_an_x_that_is_cut_short_is_kept_as_npy(self):
        rows, columns = 200 * 200, 100
        header = f"{{'descr': '<f8', 'fortran_order': True, 'shape': ({rows}, {columns}), }}\n".encode()
        values = struct.pack(f"<{rows}d", *(1 / (3 + i) for i in range(rows))) * columns
        (self.folder / "b.npy").write_bytes(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + values)
        words = "gen:poisson2d:200", "b.npy", "--x0", "b.npy", "--tol", "1e9", "--precond", "none", *ON_CPU
        with Terminal(self.folder, [*words, "-o", "x.mtx.gz", "--history", "h.csv"]) as terminal:
            terminal.wait_for("Writing x.mtx.gz: ")
            self.assertIn("converged", self.interrupt(terminal))
        files = self.snapshot()
        self.assertEqual(sorted(files), ["b.npy", "h.csv", "x.mtx.gz.interrupted.npy"])
        self.assertTrue(files["x.mtx.gz.interrupted.npy"].endswith(values))
        self.assertIn(b"x is kept in x.mtx.gz.interrupted.npy", terminal.shown)

    def test_a_pipe_that_is_not_read_gives_way(self):
        os.mkfifo(self.folder / "x")
        words = "gen:poisson2d:100", "random", "-o", "x", "--history", "h.csv", *ON_CPU
        for has_reader in False, True:
            if has_reader:
                self.addCleanup(os.close, os.open(self.folder / "x", os.O_RDONLY | os.O_NONBLOCK))
            with Terminal(self.folder, words) as terminal:
                terminal.wait_for("Writing x: ")
                self.interrupt(terminal)
            self.assertEqual(list(self.snapshot()), ["h.csv"])
            (self.folder / "h.csv").unlink()

    def test_a_signal_during_the_solve_does_not_stop_a_slow_write(self):
        os.mkfifo(self.folder / "x")
        with Terminal(self.folder, [*ENDLESS, "-o", "x"]) as terminal:
            terminal.wait_for("iteration")
            terminal.process.send_signal(signal.SIGTERM)
            terminal.wait_for("Writing x: ")
            time.sleep(0.6)
            x = subprocess.check_output(["cat", self.folder / "x"], timeout=PATIENCE)
            self.assertEqual((terminal.finish()[0], x.count(b"\n")), (130, 300 * 300 + 2))
