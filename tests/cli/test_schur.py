"""--precond schur: what it solves, and what it refuses."""

from support import ON_CPU, POISSON, ProgramTest, relative_residual, tridiagonal

NODES = 300
SCHUR = ("--precond", "schur")


def enclosed_flow(stabilisation=0.0):
    """Pressures in the even rows and velocities between them. A constant pressure is a null vector."""
    entries = [(2 * i + 1, 2 * j + 1, value) for i, j, value in tridiagonal(NODES)]
    for u in range(1, 2 * NODES, 2):
        for p, sign in (u - 1, 1.0), (u + 1, -1.0):
            entries += [(u, p, sign), (p, u, sign)]
    return entries + [(p, p, -stabilisation) for p in range(0, 2 * NODES + 1, 2) if stabilisation]


def constrained_grid(side):
    """A 3-D Laplacian, whose factors are dear, with a constraint on each pair of unknowns."""
    n = side**3
    upper = [(i, i + step, -1.0) for step in (1, side, side**2) for i in range(n - step)]
    upper += [(i, n + i // 2, (-1.0) ** i) for i in range(n)]
    return [(i, i, 6.0) for i in range(n)] + upper + [(j, i, value) for i, j, value in upper]


class Schur(ProgramTest):
    def check_solves(self, entries, *words):
        b = [0.0] * (2 * NODES + 1)
        for i, j, value in entries:
            b[i] += value * (j % 7)
        report = self.report(self.write_matrix(entries), self.write_vectors(b), *SCHUR, *words, "-o", "x.mtx")
        self.assertLess(relative_residual(entries, self.read_vectors()[0], b), 1.01e-8)
        self.assertLess(report["iterations"], 100)
        self.assertEqual(report["warnings"], [])

    def test_a_singular_pressure(self):
        for method in "auto", "gmres", "minres":
            with self.subTest(method):
                self.check_solves(enclosed_flow(), "--method", method)

    def test_marked_constraints(self):
        marks = self.write_vectors([1, 0] * NODES + [1], name="marks.mtx")
        self.check_solves(enclosed_flow(0.01), "--constraints", marks)

    def test_compare_tries_it_for_marked_constraints(self):
        marks = self.write_vectors([1, 0] * NODES + [1], name="marks.mtx")
        matrix = self.write_matrix(enclosed_flow(0.01))
        self.assertIn("schur", self.call("compare", matrix, "--constraints", marks, *ON_CPU).stdout)
        self.assertNotIn("schur", self.call("compare", POISSON, *ON_CPU).stdout)

    def test_compare_tries_it_where_info_suggests_it(self):
        matrix = self.write_matrix(constrained_grid(16))
        self.assertIn("schur", self.call("info", matrix, *ON_CPU).stdout)
        for words in (), ("--method", "gmres"):
            with self.subTest(words):
                ranking = self.call("compare", matrix, "--maxiter", "1", *words, *ON_CPU, status=1)
                self.assertIn("schur", ranking.stdout)

    def test_hints_for_the_leading_block(self):
        nodes = self.write_vectors([i / 2 for i in range(NODES)], [0] * NODES, name="nodes.mtx")
        self.check_solves(enclosed_flow(), "--coordinates", nodes, "--near-null", "ones")

    def test_refusals(self):
        self.refused("no row has a zero diagonal.*--constraints", POISSON, *ON_CPU, *SCHUR)
        self.refused("every row is marked", POISSON, *ON_CPU, *SCHUR, "--constraints", "ones")
        self.refused(
            "cg needs .* use gmres", self.write_matrix(enclosed_flow()), "ones", *ON_CPU, *SCHUR, "--method", "cg"
        )
