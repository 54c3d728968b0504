"""A factorisation can be interrupted."""

import math
import random
import signal

from support import ON_CPU, ProgramTest, Terminal, relative_residual, strict_json


def expander(n):
    """Jacobi gets nowhere on this, and its factors fill in."""
    rng = random.Random(1)
    return [(i, j, rng.uniform(-1, 1)) for i in range(n) for j in {i, *rng.sample(range(n), 5)}]


class Factorisations(ProgramTest):
    def interrupt(self, number, *words):
        words = *words, "--ilu-effort", "3", "-o", "x.mtx", "--history", "h.csv", "--json", *ON_CPU
        with Terminal(self.folder, words) as terminal:
            terminal.wait_for("Setting up: factoring")
            terminal.process.send_signal(number)
            status, piped = terminal.finish()
        report = strict_json(piped)
        self.assertEqual((status, report["reason"]), (130, "interrupted"))
        self.assertEqual(len(self.read_history()), report["iterations"] + 1)
        return report

    def test_a_signal_ends_the_first_one(self):
        self.interrupt(signal.SIGTERM, "gen:poisson3d:50", "--precond", "ilu")
        self.assertEqual(set(self.read_vectors()[0]), {0})

    def test_a_signal_in_a_later_one_keeps_the_earlier_x(self):
        n = 12000
        entries, b = expander(n), [1.0] * n
        system = self.write_matrix(entries), self.write_vectors(b)
        report = self.interrupt(signal.SIGINT, *system, "--method", "gmres")
        self.assertEqual([attempt["precond"] for attempt in report["attempts"]], ["jacobi"])
        residual = relative_residual(entries, self.read_vectors()[0], b)
        self.assertLess(residual, 1)
        self.assertTrue(math.isclose(residual, report["relative_residual"]))
