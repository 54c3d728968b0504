"""Complex systems, from the files that other programs write to the x that they read back."""

import ctypes.util
import unittest

from support import ProgramTest, strict_json, tridiagonal

try:
    import numpy as np
    import scipy.io
    import scipy.sparse as sp
except ImportError:
    sp = None

N = 12
GENERAL = tridiagonal(N, below=-1 + 0.5j, diagonal=4 + 1j, above=0.25 - 1j)
SYMMETRIC = tridiagonal(N, below=-1 + 0.5j, diagonal=4 + 1j, above=-1 + 0.5j)
HERMITIAN = tridiagonal(N, below=-1 + 0.5j, diagonal=4, above=-1 - 0.5j)
X = [complex(i, 3 - i * i / 8) for i in range(N)]


def product(entries, x):
    return [sum(value * x[j] for row, j, value in entries if row == i) for i in range(N)]


class ComplexTest(ProgramTest):
    def write_complex(self, entries):
        lines = ["%%MatrixMarket matrix coordinate complex general", f"{N} {N} {len(entries)}"]
        lines += [f"{i + 1} {j + 1} {value.real} {value.imag}" for i, j, value in entries]
        (self.folder / "A.mtx").write_text("\n".join(lines) + "\n")
        return "A.mtx"

    def write_table(self, *columns, name="b.txt"):
        (self.folder / name).write_text("".join(" ".join(map(str, row)) + "\n" for row in zip(*columns, strict=True)))
        return name

    def assert_solves(self, *words, x=X):
        report = self.report(*words, "--tol", "1e-13", "-o", "x.mtx")
        banner, _, *lines = self.text_of("x.mtx").splitlines()
        self.assertEqual((banner, report["complex"]), ("%%MatrixMarket matrix array complex general", True))
        for line, expected in zip(lines, x, strict=True):
            self.assertAlmostEqual(complex(*map(float, line.split())), expected, delta=1e-10)
        return report


class Commands(ComplexTest):
    def test_each_symmetry_is_told_and_gets_its_method(self):
        for entries, words, flags, method in (
            (HERMITIAN, "Hermitian\n", (False, True), "cg"),
            (SYMMETRIC, "complex symmetric", (True, False), "cocg"),
            (GENERAL, "general", (False, False), "bicgstab"),
        ):
            with self.subTest(method):
                system = self.write_complex(entries), self.write_table(product(entries, X))
                self.assertEqual(self.assert_solves(*system, "--precond", "jacobi")["method"], method)
                self.assertIn(f"Symmetry   {words}", self.solve("info", "A.mtx").stdout)
                info = self.report("info", "A.mtx")
                self.assertEqual((info["symmetric"], info["hermitian"]), flags)
                self.assertAlmostEqual(info["frobenius_norm"] ** 2, sum(abs(entry[2]) ** 2 for entry in entries))
                runs = self.assert_solves("compare", *system)["runs"]
                self.assertEqual([run["error"] for run in runs], [None] * 6)
                self.assertIn(method, [run["method"] for run in runs])

    def test_any_complex_input_makes_the_system_complex(self):
        real = tridiagonal(N)
        a, b = self.write_matrix(real, "R.mtx"), self.write_table(product(real, X), product(real, X[::-1]))
        self.assert_solves(a, b, "--x0", "ones", x=X + X[::-1])
        self.assert_solves(a, "--x0", self.write_table(X, name="x0.txt"), x=[1] * N)
        self.solve(self.write_complex(GENERAL), "ones", "--tol", "1e-13", "-o", "x.csv")
        for value in product(GENERAL, [complex(line) for line in self.text_of("x.csv").split()]):
            self.assertAlmostEqual(value, 1)
        self.assertEqual(self.report("A.mtx", "ones", "--x0", "x.csv")["iterations"], 0)

    def test_values_without_imaginary_parts_are_real(self):
        report = self.report(self.write_complex(tridiagonal(N)), self.write_table([1 + 0j] * N), "-o", "x.mtx")
        self.assertEqual((report["complex"], self.text_of("x.mtx").split()[3]), (False, "real"))

    def test_two_real_columns_may_be_meant_as_one(self):
        b = self.write_table(range(1, 2 * N, 2), [1] * N)
        self.assertIn("two right-hand sides", self.solve(self.write_complex(GENERAL), b, "-q").stderr)

    def test_the_error_of_x_has_both_parts(self):
        x0 = self.write_table([4 + 4j] * N)
        self.assertEqual(self.report(self.write_complex(GENERAL), "--x0", x0, "--atol", "1e9")["x_error"], 5)

    def test_generated_systems(self):
        for kind in "helmholtz3d", "magnetic3d":
            self.assertTrue(
                strict_json(self.call("gen", kind, "4", "-o", "A.mtx", "--rhs", "b.npy", "--json").stdout)["complex"]
            )
            self.assert_solves("A.mtx", "b.npy", "--report", "r.html", x=[1] * 64)
            self.assertIn("complex nonzeros", self.text_of("r.html"))
            self.assertEqual(self.report("spmv", "A.mtx")["check"], "pass")

    def test_refusals(self):
        a = self.write_complex(GENERAL)
        self.refused("amg.*complex", a, "--precond", "amg")
        self.refused("complex", a, "--near-null", self.write_table(X))
        self.refused("sum of row 2 overflows", self.write_complex([*GENERAL, (1, 5, 1e308j), (1, 6, 1e308j)]))


@unittest.skipUnless(sp, "needs SciPy")
class OtherPrograms(ComplexTest):
    def setUp(self):
        super().setUp()
        rows, columns, values = zip(*GENERAL, strict=True)
        self.a = sp.csr_array((values, (rows, columns)))
        self.b = self.a @ np.array(X)

    def test_numpy_text_and_arrays_both_ways(self):
        np.savetxt(self.folder / "A.txt", self.a.toarray())
        np.savetxt(self.folder / "b.csv", np.c_[self.b, 2 * self.b], delimiter=",")
        self.assert_solves("A.txt", "b.csv", x=X + [2 * value for value in X])
        expected = scipy.io.mmread(self.folder / "x.mtx")
        for name, delimiter in ("x.txt", " "), ("x.csv", ","), ("x.tsv", "\t"), ("x.npy", None):
            self.solve("A.txt", "b.csv", "--tol", "1e-13", "-o", name)
            found = (
                np.loadtxt(self.folder / name, complex, delimiter=delimiter)
                if delimiter
                else np.load(self.folder / name)
            )
            np.testing.assert_array_equal(found, expected, strict=True)
        for dtype in "<c8", ">c8", ">c16":
            np.save(self.folder / "A.npy", self.a.toarray().astype(dtype))
            self.assert_solves("A.npy", self.write_table(self.b))

    @unittest.skipUnless(ctypes.util.find_library("archive"), "needs libarchive")
    def test_every_layout_that_scipy_saves(self):
        a = self.a
        for matrix in a, a.tocsc(), a.tocoo(), a.todia(), a.tobsr((2, 3)), a.astype(np.complex64):
            with self.subTest(repr(matrix)):
                sp.save_npz(self.folder / "A.npz", matrix)
                self.assert_solves("A.npz", self.write_table(self.b))

    @unittest.skipUnless(ctypes.util.find_library("matio"), "needs matio")
    def test_matlab(self):
        for a in self.a, self.a.toarray(), self.a.toarray().astype(np.complex64):
            scipy.io.savemat(self.folder / "system.mat", {"A": a, "b": self.b})
            self.assert_solves("system.mat")
