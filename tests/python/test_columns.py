import pickle
import unittest
from unittest import mock

from support import assert_close, cgsolve, dense_system, np

A, B, X = dense_system()
BS = np.random.default_rng(5).random((len(B), 4))
XS = np.linalg.solve(A, BS)


class Columns(unittest.TestCase):
    def test_any_order_and_type(self):
        solver = cgsolve.Solver(A)
        for b in (BS, np.asfortranarray(BS), np.repeat(BS, 2, axis=1)[:, ::2], BS.tolist(), BS.astype(np.float32)):
            assert_close(solver.solve(b).x, XS)
        assert_close(cgsolve.solve(A, np.eye(len(B))).x, np.linalg.inv(A))

    def test_they_take_one_call(self):
        library = cgsolve._library.library
        with mock.patch.object(library, "cgsolve_solve_columns", wraps=library.cgsolve_solve_columns) as several:
            cgsolve.solve(A, BS)
        self.assertEqual(several.call_count, 1)

    def test_widths_tell_how_many_ran_at_once(self):
        solver = cgsolve.Solver(A, precond="jacobi")
        self.assertEqual(solver.solve(B).widths, (1,))
        self.assertEqual(solver.solve(BS, monitor_x=True).widths, (1,))
        for column in solver.solve(np.tile(BS, 4)).columns:
            self.assertEqual(len(column.widths), len(column.attempts))
            self.assertGreater(column.widths[0], 1)

    def test_each_has_its_own_story(self):
        eigenvector = np.linalg.eigh(A)[1][:, 0]
        b = np.stack([1e100 * B, 0 * B, eigenvector, 1e-100 * BS[:, 0]], axis=1)
        solver = cgsolve.Solver(A, precond="none", profile=True)
        result = solver.solve(b)
        solver.solve(BS)  # the first result keeps its own records
        self.assertTrue(result.converged)
        self.assertEqual([column.iterations for column in result.columns[1:3]], [0, 1])
        for column, rhs in zip(result.columns, b.T, strict=True):
            assert_close(column.x, np.linalg.solve(A, rhs))
            self.assertEqual((column.reason, len(column.history)), ("converged", column.iterations + 1))
            self.assertEqual(sum(attempt.iterations for attempt in column.attempts), column.iterations)
            np.testing.assert_allclose(column.history.residual[0], np.linalg.norm(rhs))
            self.assertIn("spmv", column.profile.parts)
        for name in ("iterations", "residual", "relative_residual"):
            self.assertEqual(getattr(result, name), max(getattr(column, name) for column in result.columns))
        self.assertAlmostEqual(result.solve_seconds, sum(column.solve_seconds for column in result.columns))
        self.assertEqual(pickle.loads(pickle.dumps(result)).columns[-1].iterations, result.columns[3].iterations)
        self.assertRaises(IndexError, lambda: result.columns[4])

    def test_one_without_a_solution_fails_the_whole_but_not_the_others(self):
        floating = A - np.diag(A.sum(axis=1))
        b = BS - BS.mean(axis=0)
        b[:, 2] += 1
        result = cgsolve.solve(floating, b)
        self.assertEqual([column.converged for column in result.columns], [True, True, False, True])
        self.assertEqual((result.converged, result.reason), (False, result.columns[2].reason))
        self.assertIn("no solution", result.advice)
        assert_close(floating @ result.x[:, 3], b[:, 3])

    def test_first_guesses_and_out(self):
        solver = cgsolve.Solver(A)
        for order in "CF":
            x = XS.copy(order)
            x[:, 1] = 0
            result = solver.solve(BS, x, out=x)
            self.assertIs(result.x, x)
            self.assertEqual([column.iterations > 0 for column in result.columns], [False, True, False, False])
            assert_close(x, XS)

    def test_out_may_overlap_b(self):
        block = np.asfortranarray(BS)
        assert_close(cgsolve.Solver(A).solve(block[:, :3], out=block[:, 1:]).x, XS[:, :3])

    def test_a_single_column_is_a_sequence_of_one(self):
        for b in (B, B.reshape(-1, 1)):
            result = cgsolve.solve(A, b)
            (column,) = result.columns
            self.assertEqual((result.x.shape, column.iterations), (b.shape, result.iterations))
            assert_close(column.x, X)

    def test_the_monitor_is_told_the_column_and_may_raise(self):
        solver, seen = cgsolve.Solver(A), []
        solver.solve(BS, monitor=seen.append, monitor_x=True)
        self.assertEqual({(progress.column, len(progress)) for progress in seen}, {(c, 5) for c in range(4)})
        self.assertRaises(ZeroDivisionError, solver.solve, BS, monitor=lambda _: 1 / 0, monitor_x=True)
        assert_close(solver.solve(BS).x, XS)

    def test_refusals(self):
        solver = cgsolve.Solver(A)
        for words, attempt in (
            ("transpose it", lambda: solver.solve(BS.T)),
            ("b has shape", lambda: solver.solve(BS[:, :, None])),
            ("must have a column", lambda: solver.solve(BS[:, :0])),
            ("x0 has shape", lambda: solver.solve(BS, X)),
            ("out has shape", lambda: solver.solve(BS, out=XS[:, :2])),
            ("out must be", lambda: solver.solve(BS, out=XS.astype(np.float32))),
            ("out must be", lambda: solver.solve(BS, out=XS.tolist())),
        ):
            with self.subTest(words):
                self.assertRaisesRegex(cgsolve.InputError, words, attempt)
