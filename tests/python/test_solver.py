import gc
import multiprocessing
import os
import signal
import threading
import unittest
import weakref
from concurrent.futures import ThreadPoolExecutor

from support import assert_close, cgsolve, dense_system, np

A, B, X = dense_system()


class Solving(unittest.TestCase):
    def test_result_tells_the_whole_story(self):
        result = cgsolve.solve(A, B, tol=1e-10, profile=True)
        assert_close(result.x, X, 1e-8)
        self.assertEqual((result.converged, result.reason), (True, "converged"))
        true_residual = np.linalg.norm(B - A @ result.x) / np.linalg.norm(B)
        self.assertAlmostEqual(result.relative_residual, true_residual, delta=1e-14)
        self.assertEqual([(each.method, each.precond) for each in result.attempts], [("cg", "jacobi")])
        self.assertEqual(result.attempts[0].iterations, result.iterations)
        history = result.history
        self.assertEqual(len(history), result.iterations + 1)
        self.assertAlmostEqual(history.relative_residual[0], 1)
        self.assertAlmostEqual(history.true_relative_residual[-1], true_residual, delta=1e-14)
        self.assertEqual(set(history.attempt), {1})
        self.assertEqual({len(history.seconds), len(history.restarted)}, {len(history)})
        self.assertGreaterEqual(result.profile.parts["spmv"].calls, result.iterations)

    def test_the_layout_follows_the_options(self):
        with cgsolve.Solver(A, reorder="off", storage="full") as solver:
            result = solver.solve(B)
            self.assertEqual(result.layout, solver.layout)
        self.assertEqual((result.layout.renumbered, result.layout.one_triangle), (False, False))
        self.assertGreater(result.startup_seconds, 0)
        with self.assertRaisesRegex(cgsolve.InputError, "storage"):
            cgsolve.solve(A, B, storage="half")

    def test_every_method_and_preconditioner(self):
        for method in ("cg", "bicgstab", "gmres", "minres"):
            for precond in ("none", "jacobi", "block-jacobi", "ilu", "amg"):
                with self.subTest(method=method, precond=precond):
                    result = cgsolve.solve(A, B, method=method, precond=precond)
                    self.assertEqual(result.attempts[0][:2], (method, precond))
                    assert_close(result.x, X)

    def test_any_layout_and_type_of_vector(self):
        solver = cgsolve.Solver(A)
        assert_close(solver.solve(B.tolist()).x, X)
        assert_close(solver.solve(B.reshape(-1, 1)).x, X.reshape(-1, 1))
        assert_close(solver.solve(np.repeat(B, 2)[::2]).x, X)
        assert_close(solver.solve(B.astype(">f8")).x, X)
        assert_close(solver.solve(np.arange(len(B))).x, np.linalg.solve(A, np.arange(len(B))))

    def test_warm_start_in_place(self):
        solver = cgsolve.Solver(A)
        x = X.copy()
        self.assertEqual(solver.solve(B, x).iterations, 0)
        self.assertIs(solver.solve(2 * B, x, out=x).x, x)
        assert_close(x, 2 * X)

    def test_options_of_one_solve_do_not_stay(self):
        solver = cgsolve.Solver(A, method="cg", precond="none")
        short = solver.solve(B, maxiter=3)
        self.assertEqual((short.converged, short.reason, short.iterations), (False, "max_iterations", 3))
        kept = short.history.residual.copy()
        self.assertTrue(solver.solve(5 * B).converged)
        np.testing.assert_array_equal(short.history.residual, kept)
        self.assertIsNone(short.profile)

    def test_new_values(self):
        solver = cgsolve.Solver(A.astype(np.float32))
        solver.set_values(A[A != 0] / 3)
        assert_close(solver.solve(B, tol=1e-13).x, 3 * X, 1e-11)

    def test_new_values_may_end_the_symmetry(self):
        skewed, _, x = dense_system(skew=0.9)
        solver = cgsolve.Solver(A)
        solver.set_values(skewed[A != 0])
        result = solver.solve(B)
        assert_close(result.x, x)
        self.assertEqual([each[:2] for each in result.attempts], [("bicgstab", "jacobi")])

    def test_spectrum(self):
        solver = cgsolve.Solver(A, precond="none")
        solver.solve(B, tol=1e-13)
        self.assertAlmostEqual(solver.spectrum().condition / np.linalg.cond(A), 1, delta=0.05)

    def test_threads_may_share_a_solver(self):
        solver = cgsolve.Solver(A)
        with ThreadPoolExecutor(4) as pool:
            for factor, result in enumerate(pool.map(lambda k: solver.solve(k * B), range(1, 20)), 1):
                assert_close(result.x, factor * X)

    def test_a_forked_child_can_use_threads(self):
        a = cgsolve.read_matrix("gen:poisson3d:40", threads=2)

        def solve():
            return cgsolve.solve(a, np.ones(a.shape[0]), device="cpu", threads=2, maxiter=5).x

        expected = solve()
        child = multiprocessing.get_context("fork").Process(
            target=lambda: np.testing.assert_array_equal(solve(), expected)
        )
        child.start()
        self.addCleanup(child.kill)
        child.join(60)
        self.assertEqual(child.exitcode, 0)
        np.testing.assert_array_equal(solve(), expected)

    def test_a_dropped_solver_is_freed_at_once(self):
        gc.disable()
        self.addCleanup(gc.enable)
        solver = cgsolve.Solver(A)
        solver.solve(B)
        watcher = weakref.ref(solver)
        del solver
        self.assertIsNone(watcher())


class Refusals(unittest.TestCase):
    def test_options(self):
        for error, words, options in (
            (TypeError, "did you mean 'maxiter'", {"max_iter": 3}),
            (ValueError, "did you mean 'bicgstab'", {"method": "bicgstb"}),
            (ValueError, "unknown device", {"device": "gpu:x"}),
            (ValueError, "out of range", {"threads": 2**32}),
            (ValueError, "out of range", {"maxiter": -1}),
            (ValueError, "tol is nan", {"tol": float("nan")}),
            (ValueError, "only on a GPU", {"device": "cpu", "blas": "cublas"}),
            (cgsolve.DeviceError, "", {"device": "gpu:999"}),
        ):
            with self.subTest(options), self.assertRaisesRegex(error, words):
                cgsolve.solve(A, B, **options)

    def test_matrices(self):
        def csr(indices, indptr):
            return cgsolve.CsrMatrix([1.0, 1.0], indices, indptr, (2, 2))

        for error, words, matrix in (
            (TypeError, "real numbers", "A.mtx"),
            (TypeError, "entries of A", lambda x: x),
            (TypeError, "must be integers", csr([0.0, 1.5], [0, 1, 2])),
            (ValueError, "two dimensions", B),
            (ValueError, "square", A[1:]),
            (ValueError, "have shapes", csr([0], [0, 1, 2])),
            (ValueError, "have shapes", csr([0, 1], [0, 2])),
            (ValueError, r"column\[1\] is 2", csr([0, 2], [0, 1, 2])),
        ):
            with self.subTest(words), self.assertRaisesRegex(error, words):
                cgsolve.Solver(matrix)

    def test_the_solver_outlives_its_errors(self):
        with cgsolve.Solver(A) as solver:
            for error, words, attempt in (
                (ValueError, "b has shape", lambda: solver.solve(B[1:])),
                (ValueError, "x0 has shape", lambda: solver.solve(B, A)),
                (ValueError, "out must be", lambda: solver.solve(B, out=B.astype(np.float32))),
                (ValueError, "out must be", lambda: solver.solve(B, out=np.frombuffer(B.tobytes()))),
                (ValueError, "(?i)nan|finite", lambda: solver.solve(B * np.nan)),
                (ValueError, "values has shape", lambda: solver.set_values(B)),
                (ValueError, "atol is -1", lambda: solver.solve(B, atol=-1)),
                (TypeError, "real numbers", lambda: solver.solve(B * 1j)),
                (TypeError, "unexpected option 'method'", lambda: solver.solve(B, method="cg")),
            ):
                with self.subTest(words):
                    self.assertRaisesRegex(error, words, attempt)
                    assert_close(solver.solve(B).x, X)
        self.assertRaisesRegex(ValueError, "closed", solver.solve, B)


class Stopping(unittest.TestCase):
    def test_monitor_sees_iterates_and_cancels(self):
        seen = []

        def monitor(progress):
            seen.append(progress)
            return progress.iteration == 4

        result = cgsolve.solve(A, B, monitor=monitor, monitor_x=True)
        self.assertEqual((result.reason, result.iterations), ("interrupted", 4))
        for progress in seen:
            self.assertAlmostEqual(progress.relative_residual, np.linalg.norm(B - A @ progress.x) / np.linalg.norm(B))

    def test_an_exception_in_the_monitor_reaches_the_caller(self):
        solver = cgsolve.Solver(A)
        with self.assertRaises(ZeroDivisionError):
            solver.solve(B, monitor=lambda _: 1 / 0, monitor_x=True)
        with self.assertRaisesRegex(ValueError, "a monitor can't use"):
            solver.solve(B, monitor=lambda _: solver.close(), monitor_x=True)
        assert_close(solver.solve(B).x, X)

    def test_ctrl_c_ends_a_solve(self):
        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
        rows = 200_000  # a chain needs as many iterations as it has rows
        columns = (np.arange(rows)[:, None] + [-1, 0, 1]).ravel()[1:-1]
        offsets = np.clip(3 * np.arange(rows + 1) - 1, 0, len(columns))
        chain = cgsolve.CsrMatrix(np.tile([-1.0, 2, -1], rows)[1:-1], columns, offsets, (rows, rows))
        solver = cgsolve.Solver(chain, method="cg", precond="none", threads=1)
        b = np.arange(rows, dtype=float)
        x = np.zeros(rows)
        with self.assertRaises(KeyboardInterrupt):
            threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
            solver.solve(b, out=x, tol=0, maxiter=rows)
        self.assertLess(x.max(), 0.05 * rows**3, "the solve ran to its end")
        self.assertEqual(solver.solve(b, maxiter=2).iterations, 2)
