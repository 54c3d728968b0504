import ctypes
import gc
import signal
import unittest
import weakref
from contextlib import contextmanager, suppress
from ctypes import byref
from unittest import mock

from support import cgsolve, np

A = cgsolve.read_matrix("gen:poisson2d:40")
B = np.ones(A.shape[0])
LIBRARY = cgsolve._library.library


@contextmanager
def signals_during(name, *numbers):
    """Makes the signals pending as the library's function starts, so that its first callback meets them."""
    function, send = getattr(LIBRARY, name), getattr(ctypes.CDLL(None), "raise")

    def signal_then_call(*arguments):
        # One iterator makes all the calls, so no Python code runs between them to handle a signal early.
        calls = [*(map(send, [number]) for number in numbers), map(function, *zip(arguments))]
        return list(map(next, calls))[-1]

    with mock.patch.object(LIBRARY, name, signal_then_call):
        yield


class InterruptedSetup(unittest.TestCase):
    def setUp(self):
        self.handle(signal.SIGINT, signal.default_int_handler)
        self.solver = cgsolve.Solver(A, precond="amg")
        self.expected = self.solver.solve(B)

    def handle(self, number, handler):
        self.addCleanup(signal.signal, number, signal.signal(number, handler))

    def interrupt_set_values(self, error=KeyboardInterrupt, numbers=(signal.SIGINT,)):
        with self.assertRaises(error), signals_during("cgsolve_solver_set_values", *numbers):
            self.solver.set_values(2 * A.data)

    def check_set_up_is_left_to_the_next_solve(self):
        # Only a solve whose set-up is cancelled measures x0 without a preconditioner, and returns it.
        x = np.full(len(B), np.nan)
        with self.assertRaises(KeyboardInterrupt), signals_during("cgsolve_solve", signal.SIGINT):
            self.solver.solve(B, B, out=x)
        np.testing.assert_array_equal(x, B)
        attempt = cgsolve._structs.Attempt()
        cgsolve._library.library.cgsolve_solver_attempt(self.solver._handle, 0, byref(attempt))
        self.assertEqual(cgsolve._library.WORDS["precond"][attempt.precond], "none")

        result = self.solver.solve(B)
        self.assertEqual((result.attempts[0].precond, result.iterations), ("amg", self.expected.iterations))
        np.testing.assert_allclose(2 * result.x, self.expected.x, rtol=1e-6)

    def test_set_values_and_the_solve_after_it(self):
        self.interrupt_set_values()
        self.check_set_up_is_left_to_the_next_solve()

    def test_the_exception_of_another_handler(self):
        self.handle(signal.SIGUSR1, lambda *_: 1 / 0)
        self.interrupt_set_values(ZeroDivisionError, [signal.SIGUSR1])
        self.check_set_up_is_left_to_the_next_solve()

    def test_two_signals_at_once(self):
        self.handle(signal.SIGUSR1, lambda *_: 1 / 0)
        self.interrupt_set_values((KeyboardInterrupt, ZeroDivisionError), [signal.SIGINT, signal.SIGUSR1])
        self.check_set_up_is_left_to_the_next_solve()

    def test_a_handler_cannot_close_the_busy_solver(self):
        self.handle(signal.SIGUSR1, lambda *_: self.solver.close())
        self.interrupt_set_values(cgsolve.InputError, [signal.SIGUSR1])
        self.check_set_up_is_left_to_the_next_solve()

    def test_a_handler_that_returns_cancels_nothing(self):
        callers = []
        self.handle(signal.SIGUSR1, lambda _, frame: callers.append(frame.f_code.co_name))
        with signals_during("cgsolve_solver_create", signal.SIGUSR1):
            result = cgsolve.solve(A, B, precond="amg")
        self.assertEqual((callers, result.iterations), (["_turns"], self.expected.iterations))

    def test_creation_is_cancelled_and_its_handle_freed(self):
        during = []

        def interrupt(_, frame):
            during.append(frame.f_code.co_name == "_turns")
            raise KeyboardInterrupt

        self.handle(signal.SIGINT, interrupt)
        for create in (
            lambda: cgsolve.Solver(A, precond="amg"),
            lambda: cgsolve.solve(A, B, precond="amg"),
            lambda: cgsolve.cg(A, B, M="amg"),
            lambda: cgsolve.bicgstab(A, B, M="amg"),
        ):
            with (
                mock.patch.object(LIBRARY, "cgsolve_solver_destroy", wraps=LIBRARY.cgsolve_solver_destroy) as destroy,
                signals_during("cgsolve_solver_create", signal.SIGINT),
            ):
                try:
                    create()
                except KeyboardInterrupt:
                    destroy.assert_called_once()
        self.assertEqual(during, [True] * 4)
        self.assertEqual(destroy.call_count, 1)

    def test_an_interrupted_solver_is_freed_without_the_collector(self):
        gc.disable()
        self.addCleanup(gc.enable)
        solver, self.solver = self.solver, None
        gone = weakref.ref(solver)
        with suppress(KeyboardInterrupt), signals_during("cgsolve_solver_set_values", signal.SIGINT):
            solver.set_values(A)
        del solver
        self.assertIsNone(gone())
