import gc
import tempfile
import unittest
from pathlib import Path

from support import assert_close, cgsolve, np

RNG = np.random.default_rng(3)
WIDE = RNG.random((20, 45)) * (RNG.random((20, 45)) < 0.2)
X, Y = RNG.random(45), RNG.random(20)


class Files(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write_matrix(self, body):
        path = self.folder / "a.mtx"
        path.write_text(f"%%MatrixMarket matrix coordinate real symmetric\n{body}")
        return path

    def test_arrays_outlive_their_matrix(self):
        a = cgsolve.read_matrix(self.write_matrix("2 2 2\n1 1 4\n2 1 -1\n"))
        self.assertEqual((a.shape, a.indptr.tolist(), a.indices.tolist()), ((2, 2), [0, 2, 3], [0, 1, 0]))
        self.assertIsNone(a.rhs)
        data = a.data
        del a
        gc.collect()
        self.assertEqual(data.tolist(), [4, -1, -1])

    def test_faults_and_warnings_reach_python(self):
        with self.assertRaisesRegex(cgsolve.InputError, "a.mtx"):
            cgsolve.read_matrix(self.write_matrix("2 2 1\n3 1 4\n"))
        with self.assertWarnsRegex(UserWarning, "triangle"):
            cgsolve.read_matrix(self.write_matrix("2 2 2\n1 2 4\n2 1 4\n"))
        self.assertRaises(ValueError, cgsolve.read_matrix, "gen:poisson2d:3\0.mtx")
        self.assertRaises(OSError, cgsolve.write_vectors, self.folder / "absent" / "x.mtx", X)

    def test_vectors_read_back_to_the_same_bits(self):
        for name in ("x.mtx", "x.npy", "x.csv"):
            for values in (X, WIDE):
                cgsolve.write_vectors(self.folder / name, values)
                np.testing.assert_array_equal(cgsolve.read_vectors(self.folder / name, len(values)), values)
        np.testing.assert_array_equal(np.load(self.folder / "x.npy"), WIDE)


class Products(unittest.TestCase):
    def test_products(self):
        for precision, dtype, tolerance in (("double", np.float64, 1e-14), ("single", np.float32, 1e-6)):
            with cgsolve.Operator(WIDE, precision=precision) as a:
                self.assertEqual((a.shape, (a @ X).dtype), (WIDE.shape, dtype))
                assert_close(a @ X, WIDE @ X, tolerance)
                a.set_values(-WIDE[WIDE != 0])
                y = Y.astype(dtype)
                self.assertIs(a.multiply(X, alpha=2, beta=0.5, out=y), y)
                assert_close(y, Y / 2 - 2 * WIDE @ X, tolerance)

    def test_the_transpose_follows_new_values(self):
        for precision, tolerance in (("double", 1e-14), ("single", 1e-6)):
            a = cgsolve.Operator(WIDE, precision=precision)
            transpose = a.T
            self.assertEqual((transpose.shape, transpose.dtype, transpose.T), (WIDE.T.shape, a.dtype, a))
            for factor in (1, -3):
                a.set_values(factor * WIDE)
                for product in (a.rmatvec(Y), transpose @ Y, a.H @ Y, Y @ a):
                    assert_close(product, factor * Y @ WIDE, tolerance)
                assert_close(transpose.rmatvec(X), factor * WIDE @ X, tolerance)

    def test_several_columns_in_any_order(self):
        a, x, y = cgsolve.Operator(WIDE), RNG.random((45, 3)), RNG.random((20, 3))
        for order in "CF":
            assert_close(a @ x.copy(order), WIDE @ x, 1e-14)
            assert_close(a.rmatmat(y.copy(order)), WIDE.T @ y, 1e-14)
            out = y.copy(order)
            self.assertIs(a.multiply(x, beta=2, out=out), out)
            assert_close(out, WIDE @ x + 2 * y, 1e-14)
        assert_close(y.T @ a, y.T @ WIDE, 1e-14)
        self.assertEqual(a.matmat(x[:, :0]).shape, (20, 0))

    def test_columns_that_overlap_their_product(self):
        square, block = WIDE[:, :20], np.asfortranarray(RNG.random((20, 4)))
        expected = square @ block[:, :3]
        assert_close(cgsolve.Operator(square).multiply(block[:, :3], out=block[:, 1:]), expected, 1e-14)

    def test_refusals(self):
        a = cgsolve.Operator(WIDE)
        self.assertRaisesRegex(ValueError, "x has shape", a.multiply, Y)
        self.assertRaisesRegex(ValueError, "beta needs", a.multiply, X, beta=1)
        self.assertRaisesRegex(ValueError, "overlap", a.multiply, X, out=X[:20])
        self.assertRaisesRegex(TypeError, "'tol'", cgsolve.Operator, WIDE, tol=1)
