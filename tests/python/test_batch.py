import unittest

from support import assert_close, cgsolve, dense_system, need, np

A = dense_system(skew=0.3)[0]
RNG = np.random.default_rng(7)
MATRICES = A * (1 + RNG.random((5, *A.shape)) / 20)
VALUES, BS = MATRICES[:, A != 0], RNG.random((5, len(A)))
XS = np.linalg.solve(MATRICES, BS[..., None])[..., 0]


class Batches(unittest.TestCase):
    def test_each_system_has_its_own_outcome(self):
        result = cgsolve.solve_batch(A, VALUES, BS, tol=1e-10)
        assert_close(result.x, XS, 1e-8)
        self.assertEqual((set(result.reason), set(result.method)), ({"converged"}, {"bicgstab"}))
        residuals = np.linalg.norm(BS - np.einsum("sij,sj->si", MATRICES, result.x), axis=1)
        np.testing.assert_allclose(result.residual, residuals, atol=1e-13)
        np.testing.assert_allclose(result.relative_residual, residuals / np.linalg.norm(BS, axis=1), atol=1e-13)

    def test_a_bad_system_does_not_disturb_the_rest(self):
        values, b = VALUES.copy(), BS.copy()
        values[1, 4], b[3] = np.nan, 0
        result = cgsolve.solve_batch(A, values, b)
        self.assertEqual(result.converged.tolist(), [True, False, True, True, True])
        self.assertEqual((result.reason[1], result.iterations[3], result.relative_residual[3]), ("not_finite", 0, 0))
        assert_close(result.x[::2], XS[::2])

    def test_values_are_in_the_stored_order(self):
        sparse = need("scipy.sparse")
        places = sparse.coo_array(A)
        backwards = sparse.coo_array((places.data, (places.row[::-1], places.col[::-1])))
        assert_close(cgsolve.solve_batch(backwards, VALUES[:, ::-1], BS).x, XS)
        for kind in (sparse.csr_array, sparse.csc_array, lambda a: sparse.bsr_array(a, blocksize=(2, 3))):
            values = [kind(each).data.ravel() for each in MATRICES]
            assert_close(cgsolve.solve_batch(kind(A), values, np.asfortranarray(BS)).x, XS)
        self.assertRaisesRegex(cgsolve.InputError, "tocsr", cgsolve.solve_batch, sparse.dia_array(A), VALUES, BS)

    def test_a_pattern_serves_many_batches(self):
        with cgsolve.Batch(A) as batch:
            self.assertEqual(set(batch.solve(VALUES, BS, maxiter=2).reason), {"max_iterations"})
            assert_close(batch.solve(VALUES[:2], BS[:2]).x, XS[:2])
            self.assertEqual(batch.solve(VALUES, BS, XS).iterations.tolist(), [0] * 5)
            self.assertEqual(batch.solve(VALUES[:0], BS[:0]).x.shape, (0, len(A)))
            self.assertRaises(ZeroDivisionError, batch.solve, VALUES, BS, monitor=lambda _: 1 / 0, monitor_x=True)
            with self.assertRaisesRegex(cgsolve.InputError, "can't use the Batch"):
                batch.solve(VALUES, BS, monitor=lambda _: batch.close(), monitor_x=True)
            assert_close(batch.solve(VALUES, BS).x, XS)
        self.assertRaisesRegex(cgsolve.InputError, "closed", batch.solve, VALUES, BS)

    def test_other_methods(self):
        result = cgsolve.solve_batch(A, VALUES, BS, method="gmres", precond="amg", near_null=np.ones(len(A)))
        self.assertEqual(set(result.method), {"gmres"})
        assert_close(result.x, XS)

    def test_refusals(self):
        for error, words, arguments in (
            (ValueError, r"values has shape \(4, 88\), but must have \(5, 88\)", (A, VALUES[1:], BS)),
            (ValueError, r"B has shape \(30, 5\), but must have \(systems, 30\)", (A, VALUES, BS.T)),
            (ValueError, "x0 has shape", (A, VALUES, BS, XS[0])),
            (ValueError, "square", (A[1:], VALUES, BS)),
            (TypeError, "real numbers", (A, VALUES * 1j, BS)),
            (TypeError, "entries of A", (cgsolve.Operator(A), VALUES, BS)),
        ):
            with self.subTest(words):
                self.assertRaisesRegex(error, words, cgsolve.solve_batch, *arguments)
        self.assertRaisesRegex(TypeError, "unexpected option 'M'", cgsolve.solve_batch, A, VALUES, BS, M=A)
