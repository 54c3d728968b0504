import tempfile
import unittest
from pathlib import Path

from support import assert_close, cgsolve, dense_system, need, np

sparse, linalg = need("scipy.sparse"), need("scipy.sparse.linalg")

REAL, B, _ = dense_system()
TURN = np.eye(len(B), k=1)
HERMITIAN = REAL + np.eye(len(B)) + 0.5j * (TURN - TURN.T)
SYMMETRIC = REAL * (1 + 0.25j) + 0.5j * np.eye(len(B))
GENERAL = SYMMETRIC + 0.5j * TURN
X = B + 1j * B[::-1] ** 2


class Solving(unittest.TestCase):
    def test_every_format_and_width(self):
        for form in "csr", "csc", "coo", "bsr", "dia", "lil", "dok":
            for dtype in np.complex64, np.complex128:
                with self.subTest(form=form, dtype=dtype):
                    a = sparse.csr_array(GENERAL, dtype=dtype).asformat(form)
                    with cgsolve.Solver(a, tol=1e-10) as solver:
                        assert_close(solver.solve(a @ X).x, X)
                        solver.set_values(sparse.coo_array(SYMMETRIC.T[::-1, ::-1]))
                        assert_close(solver.solve(SYMMETRIC[::-1, ::-1] @ X).x, X)
                        solver.set_values(REAL)
                        assert_close(solver.solve(REAL @ X).x, X)

    def test_the_method_suits_the_symmetry(self):
        for a, method in (HERMITIAN, "cg"), (SYMMETRIC, "cocg"), (GENERAL, "bicgstab"):
            result = cgsolve.solve(a, a @ X, precond="jacobi")
            self.assertEqual((result.attempts[0].method, result.x.dtype), (method, np.complex128))
            assert_close(result.x, X)

    def test_any_complex_input_makes_the_system_complex(self):
        assert_close(cgsolve.solve(REAL, (REAL @ X).tolist()).x, X)
        assert_close(cgsolve.solve(GENERAL, B).x, np.linalg.solve(GENERAL, B))
        assert_close(cgsolve.solve(REAL, REAL @ B, x0=X).x, B + 0j)
        assert_close(cgsolve.solve(REAL, REAL @ B, M=np.linalg.inv(GENERAL)).x, B + 0j)
        for options in {"dtype": complex}, {"like": X}:
            with cgsolve.Solver(REAL, precond="amg", **options) as solver:
                self.assertEqual(solver.dtype, np.complex128)
                assert_close(solver.solve(REAL @ X).x, X)
        with cgsolve.Solver(REAL, dtype=complex) as solver:
            solver.set_values(GENERAL)
            assert_close(solver.solve(GENERAL @ X).x, X)

    def test_columns_in_place_and_the_monitor(self):
        xs, seen = np.stack([X, 1j * X, B], axis=1), []
        for order in "CF":
            out = np.zeros(xs.shape, complex, order)
            cgsolve.Solver(GENERAL).solve(GENERAL @ xs, out, out=out)
            assert_close(out, xs)
        cgsolve.solve(GENERAL, GENERAL @ X, monitor=lambda progress: seen.append(progress.x), monitor_x=True)
        assert_close(seen[-1], X)

    def test_no_imaginary_part_is_dropped(self):
        real = cgsolve.Solver(REAL)
        for words, call in (
            ("b is complex.*dtype=complex", lambda: real.solve(X)),
            ("x0 is complex", lambda: real.solve(B, X)),
            ("dtype=complex", lambda: real.set_values(GENERAL)),
            ("dtype=complex", lambda: cgsolve.Operator(REAL).set_values(GENERAL[REAL != 0])),
            ("values are complex", lambda: cgsolve.Solver(GENERAL, dtype=float)),
            ("near_null .* real", lambda: cgsolve.Solver(GENERAL, near_null=X)),
            ("lost the imaginary part", lambda: cgsolve.solve(GENERAL, X, M=lambda r: r.real)),
            ("batch", lambda: cgsolve.Batch(GENERAL)),
            ("batch", lambda: cgsolve.solve_batch(REAL, [REAL[REAL != 0]], [X])),
        ):
            self.assertRaisesRegex(TypeError, words, call)
        self.assertRaisesRegex(TypeError, "dtype=complex", cgsolve.solve, lambda x: GENERAL @ x, B)
        self.assertRaisesRegex(ValueError, "complex128", cgsolve.Solver(GENERAL).solve, X, out=B.copy())
        self.assertRaisesRegex(ValueError, "complex128", cgsolve.Operator(REAL).multiply, X, out=B.copy())
        self.assertRaisesRegex(ValueError, "complex", cgsolve.solve, GENERAL, X, precision="single")
        self.assertRaisesRegex(ValueError, "complex", cgsolve.Operator, GENERAL, precision="single")

    def test_files(self):
        a = cgsolve.read_matrix("gen:magnetic3d:3").to_scipy().toarray()
        self.assertTrue(a.imag.any() and (a == a.conj().T).all())
        with tempfile.TemporaryDirectory() as folder:
            for name in "x.mtx", "x.npy", "x.csv":
                cgsolve.write_vectors(Path(folder, name), a[:, :4])
                np.testing.assert_array_equal(cgsolve.read_vectors(Path(folder, name), 27), a[:, :4], strict=True)


class Operators(unittest.TestCase):
    def test_products(self):
        for a in GENERAL[3:], REAL[3:]:
            op = cgsolve.Operator(a)
            for x in X, B, np.stack([X, B], axis=1):
                assert_close(op @ x, a @ x)
                assert_close(op.T @ x[3:], a.T @ x[3:])
                assert_close(op.rmatvec(x[3:]), a.conj().T @ x[3:])
                assert_close(op.H.T @ x, a.conj() @ x)
                assert_close(op.H.H @ x, a @ x)
                assert_close(x[3:].T @ op, x[3:].T @ a)
            for alpha, beta in (2, -1), (np.complex128(2j), 0), (1, 1j):
                assert_close(op.multiply(X, alpha=alpha, beta=beta, out=X[3:].copy()), alpha * a @ X + beta * X[3:])
        assert_close(linalg.lsqr(cgsolve.Operator(GENERAL[:, 3:]), GENERAL[:, 3:] @ X[3:], atol=0, btol=0)[0], X[3:])

    def test_the_callers_own(self):
        buffer, factors = np.empty(len(B)), linalg.splu(sparse.csc_array(REAL))
        real_m = linalg.LinearOperator(REAL.shape, lambda r: np.copyto(buffer, factors.solve(r)) or buffer, dtype=float)
        adjoint = cgsolve.Operator(GENERAL.conj().T).H
        for a in GENERAL, GENERAL.dot, linalg.aslinearoperator(GENERAL), cgsolve.Operator(GENERAL), adjoint:
            for m in None, real_m, np.linalg.inv(REAL), lambda r: r / GENERAL.diagonal():
                assert_close(cgsolve.solve(a, GENERAL @ X, M=m, tol=1e-10).x, X)
        self.assertEqual(cgsolve.solve(REAL, REAL @ X, M=real_m).iterations, 1)

    def test_in_place_of_scipy(self):
        for function, a in (
            (cgsolve.cg, HERMITIAN),
            (cgsolve.minres, HERMITIAN),
            (cgsolve.bicgstab, GENERAL),
            (cgsolve.gmres, GENERAL),
            (cgsolve.cg, REAL),
        ):
            for given in sparse.csr_array(a), linalg.aslinearoperator(a):
                x, info = function(given, a @ X, "Mb", rtol=1e-10, M=sparse.diags_array(1 / a.diagonal()))
                self.assertEqual(info, 0)
                assert_close(x, X)
        for a in HERMITIAN, linalg.aslinearoperator(HERMITIAN):
            assert_close(cgsolve.minres(a, HERMITIAN @ X - 2 * X, shift=2, rtol=1e-10, check=True)[0], X)
        self.assertRaisesRegex(ValueError, "non-symmetric", cgsolve.minres, SYMMETRIC, X, check=True)
