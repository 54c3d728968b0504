import contextlib
import inspect
import io
import itertools
import unittest

from support import assert_close, cgsolve, dense_system, need, np

sparse = need("scipy.sparse")
linalg = need("scipy.sparse.linalg")

A, B, X = dense_system(skew=0.3)
SPD, _, SPD_X = dense_system()


class Matrices(unittest.TestCase):
    def test_every_format(self):
        for kind in (sparse.csr_array, sparse.csr_matrix):
            for name in ("csr", "csc", "coo", "bsr", "dia", "lil", "dok"):
                with self.subTest(name):
                    assert_close(cgsolve.solve(kind(A).asformat(name), B).x, X)

    def test_values_are_replaced_in_the_order_of_data(self):
        for name in ("csr", "csc", "coo"):
            a = sparse.csr_array(A).asformat(name)
            solver = cgsolve.Solver(a)
            a.data *= 1 + np.random.default_rng(1).random(a.nnz) / 10
            solver.set_values(a.data)
            assert_close(solver.solve(B).x, np.linalg.solve(a.toarray(), B))

    def test_duplicates_are_summed_and_the_input_is_left_alone(self):
        a = sparse.coo_array(([1, 1, 3, 1], ([1, 0, 1, 0], [1, 0, 1, 0])))
        assert_close(cgsolve.solve(a, [2, 2]).x, np.array([1, 0.5]))
        self.assertEqual(a.row.tolist(), [1, 0, 1, 0])

    def test_scipy_takes_our_operator_and_our_matrix(self):
        a = cgsolve.read_matrix("gen:poisson2d:6")
        x, info = linalg.cg(cgsolve.Operator(a), np.ones(36))
        self.assertEqual(info, 0)
        assert_close(a.to_scipy() @ x, np.ones(36), 1e-4)


class Callbacks(unittest.TestCase):
    def test_one_that_is_an_empty_list_is_called(self):
        class Log(list):
            __call__ = list.append

        cases = [(method, {}) for method in (cgsolve.cg, cgsolve.bicgstab, cgsolve.minres, cgsolve.gmres)]
        for method, options in [*cases, (cgsolve.gmres, {"callback_type": "x"})]:
            log, plain = Log(), []
            for callback in (log, plain.append):
                method(SPD, B, callback=callback, **options)
            self.assertTrue(plain)
            self.assertEqual(len(log), len(plain))


class OurOperatorInScipy(unittest.TestCase):
    def test_least_squares(self):
        tall = sparse.csr_array(A[:, :20])
        expected = np.linalg.lstsq(A[:, :20], B, rcond=None)[0]
        self.assertRaisesRegex(cgsolve.InputError, "lsqr", cgsolve.solve, tall, B)
        for method in (linalg.lsqr, linalg.lsmr):
            assert_close(method(cgsolve.Operator(tall), B, atol=1e-12, btol=1e-12)[0], expected, 1e-4)
        assert_close(linalg.lsqr(cgsolve.Operator(tall), B)[0], expected, 1e-3)

    def test_methods_that_need_the_transpose(self):
        for method in (linalg.bicg, linalg.qmr):
            x, info = method(cgsolve.Operator(A), B)
            self.assertEqual(info, 0)
            assert_close(x, X, 1e-3)

    def test_singular_values(self):
        for a in (A[:, :20], A[:20]):
            values = linalg.svds(cgsolve.Operator(a), k=3)[1]
            assert_close(np.sort(values), np.linalg.svd(a)[1][2::-1])

    def test_eigenvalues(self):
        start = np.random.default_rng(0).random((len(B), 3))
        inverse = cgsolve.Operator(np.linalg.inv(SPD))
        values = linalg.lobpcg(cgsolve.Operator(SPD), start, M=inverse, largest=False, tol=1e-7, maxiter=200)[0]
        assert_close(values, np.linalg.eigvalsh(SPD)[:3])


class StandIns(unittest.TestCase):
    def test_signatures(self):
        def outline(function):
            return [(p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()]

        if "tol" in inspect.signature(linalg.cg).parameters:
            self.skipTest("needs SciPy 1.14")
        for name in ("cg", "bicgstab", "gmres", "minres"):
            self.assertEqual(outline(getattr(cgsolve, name)), outline(getattr(linalg, name)))

    def test_the_same_iterates_as_scipy(self):
        for name, dense in (("cg", SPD), ("bicgstab", A), ("minres", SPD)):
            entries, rough = sparse.csr_array(dense), np.linalg.inv(SPD + np.eye(len(B)))
            ms = (
                None,
                sparse.diags(1 / dense.diagonal()),
                rough,
                sparse.coo_array(rough),
                linalg.aslinearoperator(rough),
            )
            for a, m in itertools.product((entries, linalg.aslinearoperator(entries)), ms):
                with self.subTest(name, a=type(a), m=type(m)):
                    ours, theirs = [], []
                    x, info = getattr(cgsolve, name)(a, B, rtol=1e-12, maxiter=5, M=m, callback=ours.append)
                    expected = getattr(linalg, name)(
                        a, B, rtol=1e-12, maxiter=5, M=m, callback=lambda xk, seen=theirs: seen.append(xk.copy())
                    )
                    self.assertEqual(info, expected[1])
                    assert_close(x, expected[0], 1e-10)
                    assert_close(np.array(ours), np.array(theirs), 1e-10)

    def test_the_inverse_diagonal_is_recognised_for_every_kind_of_a(self):
        a = sparse.csr_array(SPD)
        m = sparse.diags(1 / a.diagonal())
        expected = cgsolve.cg(a, B, M="jacobi")[0]
        ours = cgsolve.CsrMatrix(a.data, a.indices, a.indptr, a.shape)
        for given in (SPD, SPD.tolist(), sparse.csr_matrix(a).todense(), ours):
            with self.subTest(type(given).__name__):
                np.testing.assert_array_equal(cgsolve.cg(given, B, M=m)[0], expected)
                self.assertEqual(cgsolve._scipy.preconditioning(m, given), {"precond": "jacobi"})
                self.assertEqual(list(cgsolve._scipy.preconditioning(2 * m, given)), ["M"])

    def test_convergence(self):
        x, info = cgsolve.cg(SPD, B.reshape(-1, 1), rtol=1e-10, M="ilu")
        self.assertEqual(info, 0)
        assert_close(x, SPD_X)
        self.assertEqual(cgsolve.bicgstab(A, B, X, rtol=0, atol=1e-9)[1], 0)

    def test_failure_is_never_reported_as_zero(self):
        self.assertGreater(cgsolve.cg(SPD, B, maxiter=0)[1], 0)
        self.assertLess(cgsolve.bicgstab(np.array([[0.0, 1], [-1, 0]]), [1, 0])[1], 0)

    def test_gmres_counts_and_reports_as_scipy_does(self):
        for kind, maxiter in itertools.product(("x", "pr_norm", "legacy"), (2, 6, 500)):
            with self.subTest(kind, maxiter=maxiter):
                ours, theirs = [], []
                options = {"restart": 4, "maxiter": maxiter, "callback_type": kind}
                x, info = cgsolve.gmres(A, B, callback=ours.append, **options)
                expected = linalg.gmres(A, B, callback=lambda v, seen=theirs: seen.append(np.copy(v)), **options)
                self.assertEqual(info, expected[1])
                assert_close(x, expected[0], 1e-9)
                assert_close(np.array(ours), np.array(theirs), 1e-9)
        self.assertEqual(cgsolve.gmres(A, B, restart=2, maxiter=3)[1], 3)

    def test_gmres_with_operators(self):
        factors = linalg.spilu(sparse.csc_array(A))
        residuals = []
        m = linalg.LinearOperator(A.shape, factors.solve)
        x, info = cgsolve.gmres(linalg.aslinearoperator(A), B, rtol=1e-10, M=m, callback=residuals.append)
        self.assertEqual(info, 0)
        self.assertLess(len(residuals), 4)
        assert_close(x, X)

    def test_minres_shifts(self):
        hollow = SPD - np.diag(SPD.diagonal())
        for dense in (SPD, hollow):
            expected = np.linalg.solve(dense - 1.5 * np.eye(len(B)), B)
            for a in (dense, sparse.dia_array(dense), linalg.aslinearoperator(dense), cgsolve.Operator(dense)):
                x, info = cgsolve.minres(a, B, shift=1.5, rtol=1e-10, check=True)
                self.assertEqual(info, 0)
                assert_close(x, expected)

    def test_minres_checks_and_shows(self):
        self.assertRaisesRegex(
            ValueError, "symmetric matrix", cgsolve.minres, linalg.aslinearoperator(A), B, check=True
        )
        self.assertRaisesRegex(ValueError, "symmetric preconditioner", cgsolve.minres, SPD, B, M=A, check=True)
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            cgsolve.minres(SPD, B, show=True)
        self.assertIn("converged", printed.getvalue())

    def test_starting_from_m_b(self):
        inverse = np.linalg.inv(A)
        for m in (inverse, linalg.aslinearoperator(inverse)):
            x, info = cgsolve.bicgstab(A, B, "Mb", M=m, maxiter=0)
            self.assertEqual(info, 0)
            assert_close(x, X)
        self.assertEqual(cgsolve.cg(np.eye(len(B)), B, "Mb", maxiter=0)[1], 0)

    def test_what_cannot_be_honoured_raises(self):
        a = sparse.csr_array(SPD)
        self.assertRaises(NotImplementedError, cgsolve.cg, a, B, "Mb", M="ilu")
        self.assertRaisesRegex(ValueError, "x0", cgsolve.cg, a, B, "b")
        self.assertRaisesRegex(ValueError, "b has shape", cgsolve.cg, a, SPD)
        self.assertRaisesRegex(ValueError, "callback_type", cgsolve.gmres, a, B, callback_type="r")
        self.assertRaisesRegex(ValueError, "restart", cgsolve.gmres, a, B, restart=0)
