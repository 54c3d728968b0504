"""coordinates=, near_null=, constraints= and keep_precond=."""

import unittest

from support import assert_close, cgsolve, dense_system, np

CPU = {"device": "cpu", "threads": 1}


class Hints(unittest.TestCase):
    def test_arrays_of_any_type_and_layout(self):
        a, b, x = dense_system()
        nodes = np.arange(30).reshape(15, 2)
        for hints in {"coordinates": nodes}, {"coordinates": nodes.tolist(), "near_null": None}, {"near_null": b}:
            assert_close(cgsolve.solve(a, b, precond="amg", **hints, **CPU).x, x)

    def test_refusals(self):
        a, b, _ = dense_system()
        holed = np.ones((30, 3))
        holed[4, 1] = np.nan
        for name, value, message in (
            ("coordinates", np.ones(30), "nodes, 2"),
            ("coordinates", np.ones((2, 15)), "transpose"),
            ("coordinates", holed, "row 5, column 2 of the coordinates"),
            ("near_null", holed, "row 5, column 2 of the near-null"),
            ("near_null", holed.T, "transpose"),
            ("constraints", np.full(30, 256), "with 1 or True"),
            ("constraints", [3, 4], "shape"),
        ):
            with self.subTest(message), self.assertRaisesRegex(cgsolve.InputError, message):
                cgsolve.solve(a, b, **{name: value}, **CPU)

    def test_a_kept_preconditioner_is_that_of_the_first_values(self):
        first, second, b = np.diag([1.0, 2, 3, 4]), np.diag([4.0, 3, 2, 1]), np.ones(4)
        for precond in "jacobi", "block-jacobi", "ilu":
            for keep, iterations in (False, 1), (True, 4):
                with self.subTest(precond=precond, keep=keep):
                    solver = cgsolve.Solver(first, precond=precond, keep_precond=keep, **CPU)
                    solver.set_values(second)
                    result = solver.solve(b)
                    assert_close(result.x, 1 / second.diagonal())
                    self.assertEqual(result.iterations, iterations)
