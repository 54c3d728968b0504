"""A search for a false success on complex systems, judged in rational arithmetic."""

import cmath
import random
from collections import Counter
from fractions import Fraction

from support import ON_CPU, ProgramTest, strict_json

METHODS = {
    "hermitian": ["auto", "cg", "minres", "bicgstab", "gmres"],
    "symmetric": ["auto", "cocg", "bicgstab", "gmres"],
    "general": ["auto", "bicgstab", "gmres"],
}


def turned(rng, size):
    return cmath.rect(size, rng.choice([0, cmath.pi / 2, rng.uniform(-cmath.pi, cmath.pi)]))


def hard_system(rng, kind):
    """Stiff springs between unknowns, so that the terms of A x are far larger than b."""
    n = rng.randint(2, 9)
    unit = rng.choice([1, 1, 1e-140, 1e140])
    a = Counter({(i, i): unit * (1 + rng.random() if kind == "hermitian" else turned(rng, 1)) for i in range(n)})
    for _ in range(rng.randint(1, n)):
        i, j = rng.sample(range(n), 2)
        size = unit * 10 ** rng.uniform(0, 13)
        spring = turned(rng, size)
        a[i, i] += size if kind == "hermitian" else spring
        a[i, j] -= spring
        if kind != "general":
            a[j, j] += size if kind == "hermitian" else spring
            a[j, i] -= spring.conjugate() if kind == "hermitian" else spring
    coarse = rng.random() < 0.5  # rounded terms can meet such a b exactly
    b = [complex(rng.randint(1, 8), rng.randint(-8, 8)) if coarse else turned(rng, rng.random()) for _ in range(n)]
    return {place: complex(value) for place, value in a.items()}, [*b[:-1], b[-1] + 1j]


def squared_residual(a, x, b):
    rows = [[Fraction(value.real), Fraction(value.imag)] for value in b]
    for (i, j), value in a.items():
        p, q, u, v = map(Fraction, (value.real, value.imag, x[j].real, x[j].imag))
        rows[i][0] -= p * u - q * v
        rows[i][1] -= p * v + q * u
    return sum(re * re + im * im for re, im in rows)


class ExactResiduals(ProgramTest):
    rounds, seed, flags = 120, 1, ON_CPU

    def write_system(self, a, b):
        n = len(b)
        entries = "".join(f"{i + 1} {j + 1} {value.real!r} {value.imag!r}\n" for (i, j), value in a.items())
        values = "".join(f"{value.real!r} {value.imag!r}\n" for value in b)
        banner = "%%MatrixMarket matrix {} complex general\n"
        (self.folder / "A.mtx").write_text(banner.format("coordinate") + f"{n} {n} {len(a)}\n{entries}")
        (self.folder / "b.mtx").write_text(banner.format("array") + f"{n} 1\n{values}")

    def read_x(self, n):
        return [complex(*map(float, line.split())) for line in self.text_of("x.mtx").splitlines()[-n:]]

    def test_every_success_holds_exactly(self):
        rng = random.Random(self.seed)
        outcomes = Counter()
        for trial in range(self.rounds):
            kind = rng.choice(sorted(METHODS))
            a, b = hard_system(rng, kind)
            tol = 10 ** rng.uniform(-16, -4)
            self.write_system(a, b)
            choices = ["--method", rng.choice(METHODS[kind]), "--precond", rng.choice(["jacobi", "none", "ilu"])]
            limits = ["--tol", repr(tol), "--maxiter", "200"]
            done = self.call("A.mtx", "b.mtx", "-o", "x.mtx", "--json", *choices, *limits, *self.flags, status=None)
            self.assertIn(done.returncode, (0, 1), f"trial {trial}: {done.stderr}")
            converged = strict_json(done.stdout)["converged"]
            outcomes[converged] += 1
            if converged:
                goal = Fraction(tol * (1 + 1e-12)) ** 2 * squared_residual({}, [], b)
                self.assertTrue(squared_residual(a, self.read_x(len(b)), b) <= goal, f"trial {trial}")
        self.assertGreater(min(outcomes[True], outcomes[False]), self.rounds / 10)
