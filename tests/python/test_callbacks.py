import gc
import os
import signal
import threading
import unittest
import weakref

from support import assert_close, cgsolve, dense_system, need, np

sparse = need("scipy.sparse")
linalg = need("scipy.sparse.linalg")

A, B, X = dense_system(skew=0.3)
SPD, _, SPD_X = dense_system()


def operator(function):
    return linalg.LinearOperator(A.shape, function, dtype=float)


def methods(result):
    return [(attempt.method, attempt.precond) for attempt in result.attempts]


class Operators(unittest.TestCase):
    def test_every_kind_of_a_with_every_kind_of_m(self):
        inverse = np.linalg.inv(A)
        for i, a in enumerate((A, operator(A.dot), A.dot, cgsolve.Operator(A), cgsolve.Operator(A.T).T)):
            assert_close(cgsolve.solve(a, B).x, X)
            matrices = (inverse, sparse.csc_array(inverse), cgsolve.Operator(inverse))
            for j, m in enumerate((*matrices, operator(inverse.dot), inverse.dot)):
                with self.subTest(a=i, m=j):
                    result = cgsolve.solve(a, B, M=m)
                    self.assertEqual((methods(result), result.iterations), ([("bicgstab", "callback")], 1))
                    assert_close(result.x, X)

    def test_a_preconditioner_in_single_precision(self):
        m = cgsolve.Operator(np.linalg.inv(A), precision="single")
        result = cgsolve.solve(A, B, M=m, method="fgmres", tol=1e-12)
        self.assertLess(result.iterations, 4)
        assert_close(result.x, X, 1e-10)

    def test_symmetry_is_the_callers_word(self):
        self.assertEqual(methods(cgsolve.solve(SPD.dot, B)), [("bicgstab", "none")])
        self.assertEqual(methods(cgsolve.solve(SPD.dot, B, symmetric=True)), [("cg", "none")])
        result = cgsolve.solve(SPD, B, M=lambda r: r / SPD.diagonal(), symmetric=True)
        self.assertEqual(methods(result), [("cg", "callback")])
        assert_close(result.x, SPD_X)

    def test_an_inner_solve_as_preconditioner(self):
        inner = cgsolve.Solver(A, method="gmres", maxiter=3)
        result = cgsolve.solve(A, B, M=lambda r: inner.solve(r).x, method="fgmres")
        self.assertEqual((result.converged, methods(result)), (True, [("fgmres", "callback")]))
        assert_close(result.x, X)

    def test_an_operator_may_change_between_solves(self):
        a = cgsolve.Operator(A)
        solver = cgsolve.Solver(a)
        assert_close(solver.solve(np.stack([B, 2 * B], axis=1)).x, np.stack([X, 2 * X], axis=1))
        a.set_values(2 * A)
        assert_close(solver.solve(B).x, X / 2)
        self.assertRaisesRegex(cgsolve.InputError, "no values", solver.set_values, A)
        a.close()
        self.assertRaisesRegex(cgsolve.InputError, "Operator is closed", solver.solve, B)

    def test_new_values_keep_m(self):
        solver = cgsolve.Solver(A, M=np.linalg.inv(A))
        solver.set_values(2 * A)
        result = solver.solve(B, tol=1e-10)
        self.assertEqual(result.iterations, 1)
        assert_close(result.x, X / 2)

    def test_the_vector_is_the_functions_own(self):
        kept = []

        def product(x):
            kept.append((x, A @ x))
            x.fill(7)
            return kept[-1][1]

        assert_close(cgsolve.solve(product, B, M=lambda r: r).x, X)
        self.assertEqual({value for x, _ in kept for value in x}, {7})

    def test_a_dropped_solver_lets_its_operators_go_at_once(self):
        gc.disable()
        self.addCleanup(gc.enable)
        a = cgsolve.Operator(A)
        solver = cgsolve.Solver(a, M=a)
        solver.solve(B, maxiter=2)
        watchers = [weakref.ref(a), weakref.ref(solver)]
        del a, solver
        self.assertEqual([watcher() for watcher in watchers], [None, None])


class Failures(unittest.TestCase):
    def test_any_exception_comes_back_as_it_is(self):
        for kind in (ArithmeticError, KeyboardInterrupt, StopIteration, GeneratorExit, cgsolve.InputError):
            for role in ("A", "M"):
                with self.subTest(kind, role=role):
                    self.check_exception(kind("mine"), role)

    def check_exception(self, exception, role):
        calls = []

        def product(x):
            calls.append(x)
            if len(calls) == 4:
                raise exception
            return A @ x if role == "A" else x

        solver = cgsolve.Solver(product, like=B) if role == "A" else cgsolve.Solver(A, M=product)
        out = np.full((len(B), 2), 5.0)
        with self.assertRaises(type(exception)) as caught:
            solver.solve(np.stack([B, B], axis=1), out=out)
        self.assertIs(caught.exception, exception)
        self.assertEqual((exception.__context__, len(calls), set(out.flat)), (None, 4, {5}))
        assert_close(solver.solve(B).x, X)

    def test_a_signal_that_arrives_between_calls_is_not_lost(self):
        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
        a = cgsolve.read_matrix("gen:poisson2d:400")
        solver = cgsolve.Solver(a, M=lambda r: r, method="cg", threads=1)
        b = np.ones(a.shape[0])
        for _ in range(5):
            with self.assertRaises(KeyboardInterrupt):
                threading.Timer(0.02, os.kill, (os.getpid(), signal.SIGINT)).start()
                solver.solve(b, tol=0, maxiter=20_000)
        self.assertEqual(solver.solve(b, maxiter=2).iterations, 2)

    def test_wrong_results(self):
        for error, words, function in (
            (ValueError, r"result of M has shape \(29,\)", lambda r: r[1:]),
            (ValueError, r"result of M has shape \(\)", lambda r: 1.0),
            (TypeError, "result of M must be an array of real numbers.*complex", lambda r: r * 1j),
            (TypeError, "result of M .* not NoneType", lambda r: None),
        ):
            with self.subTest(words):
                self.assertRaisesRegex(error, words, cgsolve.solve, A, B, M=function)
        self.assertFalse(cgsolve.solve(A, B, M=lambda r: r * np.nan).converged)

    def test_a_function_cannot_use_its_own_solver(self):
        solver = cgsolve.Solver(A, M=lambda r: solver.solve(r).x)
        self.assertRaisesRegex(cgsolve.InputError, "can't use the Solver", solver.solve, B)

    def test_refusals(self):
        for error, words, a, options in (
            (ValueError, "must be square", linalg.aslinearoperator(A[1:]), {}),
            (ValueError, "29 rows", A, {"M": np.eye(29)}),
            (TypeError, "M is no operator", A, {"M": A.astype(str)}),
            (TypeError, "precond='ilu'", A, {"M": "ilu"}),
            (ValueError, "precond is amg", A, {"M": A, "precond": "amg"}),
            (ValueError, "needs the matrix's entries", operator(A.dot), {"precond": "jacobi"}),
            (ValueError, "double precision", operator(A.dot), {"precision": "single"}),
        ):
            with self.subTest(words):
                self.assertRaisesRegex(error, words, cgsolve.solve, a, B, **options)
