"""Tests of the Python package that every rank runs. A failure on any rank ends the job."""

import gc
import os
import signal
import sys
import traceback
import unittest

import numpy as np
import scipy.sparse as sp
from mpi4py import MPI

import cgsolve

WORLD = MPI.COMM_WORLD
LAST = WORLD.size - 1
IS_LAST = WORLD.rank == LAST


def system(name="poisson3d:8", seed=None):
    """With a seed, in a random numbering."""
    a = cgsolve.read_matrix(f"gen:{name}").to_scipy()
    if seed is not None:
        order = np.random.default_rng(seed).permutation(a.shape[0])
        a = a[order][:, order]
    x = np.random.default_rng(1).random(a.shape[0])
    return sp.csr_array(a), a @ x, x


def share(rows, comm=WORLD):
    """Of three or more ranks, rank 1 has none."""
    ends = np.cumsum([0] + [0 if rank == 1 and comm.size > 2 else 1 for rank in range(comm.size)])
    return slice(*(int(rows * end // ends[-1]) for end in ends[comm.rank : comm.rank + 2]))


A, B, X = system()
OWN = share(len(B))


class Case(unittest.TestCase):
    def assert_solves(self, result, x=X[OWN]):
        self.assertTrue(result.converged)
        np.testing.assert_allclose(result.x, x, atol=1e-5)


class Solving(Case):
    def test_each_format(self):
        wide = A[OWN].copy()
        wide.indices, wide.indptr = wide.indices.astype("int64"), wide.indptr.astype("int64")
        for local in (A[OWN], wide, A[OWN].tocoo(), A[OWN].tocsc(), A[OWN].toarray()):
            self.assert_solves(cgsolve.solve(local, B[OWN], comm=WORLD))

    def test_one_complex_rank_makes_all_complex(self):
        a, b, x = system("helmholtz3d:6")
        own = share(len(b))
        self.assert_solves(cgsolve.solve(a[own], b[own], comm=WORLD), x[own])
        turned = np.where(np.arange(len(B)) == len(B) - 1, 1j, 1)
        local = sp.diags_array(turned[OWN]) @ A[OWN], (turned * B)[OWN]
        self.assert_solves(cgsolve.solve(*(each if IS_LAST else each.real for each in local), comm=WORLD))

    def test_the_result_describes_the_ranks(self):
        result = cgsolve.solve(A[OWN], B[OWN], comm=WORLD, transport="mpi", profile=True, precond="jacobi")
        layout = result.layout
        self.assertEqual((layout.ranks, layout.transport, layout.repartitioned), (WORLD.size, "mpi", False))
        self.assertEqual(layout.most_rows, WORLD.allreduce(len(result.x), MPI.MAX))
        ghosts = np.setdiff1d(A[OWN].indices, np.arange(OWN.start, OWN.stop))
        self.assertEqual(layout.halo_rows, WORLD.allreduce(len(ghosts)))
        for name in ("halo", "allreduce"):
            self.assertGreater(result.profile.parts[name].calls, 0)
            self.assertLessEqual(result.spread[name].least, result.spread[name].most)

    def test_moved_rows_come_back(self):
        a, b, x = system("poisson3d:16", seed=2)
        own = share(len(b))
        with cgsolve.Solver(a[own], comm=WORLD, precond="jacobi") as solver:
            self.assertTrue(solver.layout.repartitioned)
            self.assert_solves(solver.solve(b[own]), x[own])
            self.assertEqual(solver.solve(b[own], x0=x[own]).iterations, 0)
            solver.set_values((2 * a[own]).tocoo())
            self.assert_solves(solver.solve(b[own]), x[own] / 2)

    def test_several_columns_whose_number_must_agree(self):
        columns = np.outer(B[OWN], [1, 0, -2])
        with cgsolve.Solver(A[OWN], comm=WORLD) as solver:
            if WORLD.size > 1:
                uneven = columns[:, : 2 + (WORLD.rank > 0)]
                self.assertRaisesRegex(cgsolve.InputError, "2 columns, but 3 on another", solver.solve, uneven)
            self.assert_solves(solver.solve(columns), np.outer(X[OWN], [1, 0, -2]))

    def test_a_communicator_of_one_rank(self):
        result = cgsolve.solve(A, B, comm=MPI.COMM_SELF, profile=True)
        self.assert_solves(result, X)
        self.assertEqual((result.layout.ranks, result.spread), (1, None))


class Failing(Case):
    def test_bad_arguments_on_one_rank(self):
        good = {"A": A[OWN], "b": B[OWN]}
        for kind, words, bad in (
            (TypeError, "unexpected option", {"tolerance": 1}),
            (TypeError, "real numbers", {"A": "A.mtx"}),
            (cgsolve.InputError, "unknown transport", {"transport": "post"}),
            (cgsolve.InputError, "b has shape", {"b": B}),
            (cgsolve.InputError, "near_null has shape", {"near_null": B}),
            (cgsolve.InputError, "of b is not finite", {"b": B[OWN] * np.inf}),
            (cgsolve.InputError, "same on all ranks", {"tol": 0.5}),
        ):
            with self.assertRaisesRegex(kind, words):
                cgsolve.solve(**(good | bad if IS_LAST else good), comm=WORLD)
        self.assert_solves(cgsolve.solve(**good, comm=WORLD))

    def test_a_solver_outlives_failures(self):
        with cgsolve.Solver(A[OWN], comm=WORLD) as solver:
            with self.assertRaisesRegex(cgsolve.InputError, "shape" if IS_LAST else f"shape.*on rank {LAST}"):
                solver.set_values(A if IS_LAST else A[OWN])
            with self.assertRaisesRegex(cgsolve.InputError, "maxiter"):
                solver.solve(B[OWN], maxiter=-IS_LAST)
            with self.assertRaisesRegex(cgsolve.InputError, "same on all ranks"):
                solver.solve(B[OWN], **({"tol": 0.5} if IS_LAST else {}))
            self.assert_solves(solver.solve(B[OWN]))
            if IS_LAST:
                solver.close()
            with self.assertRaisesRegex(cgsolve.InputError, "closed"):
                solver.solve(B[OWN])

    def test_a_monitor_on_one_rank(self):
        with cgsolve.Solver(A[OWN], comm=WORLD, precond="jacobi") as solver:

            def solve_with(monitor):
                return solver.solve(B[OWN], monitor=monitor if IS_LAST else None, monitor_x=True)

            self.assertEqual(solve_with(lambda progress: progress.iteration > 2).reason, "interrupted")
            with self.assertRaisesRegex(ZeroDivisionError if IS_LAST else cgsolve.Error, "division"):
                solve_with(lambda progress: 1 / 0)
            with self.assertRaisesRegex(cgsolve.InputError, "a monitor"):
                solve_with(lambda progress: cgsolve.solve(A[OWN], B[OWN], comm=WORLD))
            self.assert_solves(solve_with(lambda progress: False))

    def test_ctrl_c_at_any_line(self):
        """The signal comes at every so many lines of the package, but for its first and its last steps."""

        def solve_with_signal_at(wanted):
            lines = 0

            def count(frame, event, argument):
                nonlocal lines
                lines += signal.getsignal(signal.SIGINT) is not signal.default_int_handler
                if lines == wanted:
                    signal.raise_signal(signal.SIGINT)
                return count if "cgsolve" in frame.f_globals["__name__"] else None

            sys.settrace(count if IS_LAST else None)
            try:
                cgsolve.solve(A[OWN], B[OWN], comm=WORLD, precond="jacobi", maxiter=2)
            finally:
                sys.settrace(None)
            return lines

        lines = WORLD.bcast(solve_with_signal_at(-1), LAST)
        for wanted in range(1, lines * 3 // 4, lines // 25):
            with self.assertRaises(KeyboardInterrupt):
                solve_with_signal_at(wanted)
        self.assertIs(signal.getsignal(signal.SIGINT), signal.default_int_handler)

    def test_what_is_no_communicator(self):
        self.assertRaisesRegex(TypeError, "mpi4py", cgsolve.solve, A, B, comm=0)
        self.assertRaisesRegex(cgsolve.InputError, "COMM_NULL", cgsolve.solve, A, B, comm=MPI.COMM_NULL)


class Ending(Case):
    def test_ranks_collect_solvers_at_different_times(self):
        solver = cgsolve.Solver(A[OWN], comm=WORLD)
        if IS_LAST:
            del solver
            gc.collect()
        self.assert_solves(cgsolve.solve(A[OWN], B[OWN], comm=WORLD))

    def test_a_solver_outlives_its_communicator(self):
        comm = WORLD.Dup()
        with cgsolve.Solver(A[OWN], comm=comm) as solver:
            comm.Free()
            self.assert_solves(solver.solve(B[OWN]))
        self.assertRaisesRegex(cgsolve.InputError, "closed", solver.solve, B[OWN])


class EndTheJob(unittest.TestResult):
    def addError(self, test, error):
        print(f"FAILED on rank {WORLD.rank}: {test}", *traceback.format_exception(*error), file=sys.stderr, flush=True)
        WORLD.Abort(1)

    addFailure = addError


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)
    outcome = unittest.defaultTestLoader.loadTestsFromModule(sys.modules[__name__]).run(EndTheJob())
    left_open = cgsolve.Solver(A[OWN], comm=WORLD)
    if os.environ.get("FINALISE_EARLY"):
        MPI.Finalize()
        Case().assertRaisesRegex(cgsolve.InputError, "MPI isn't running", left_open.solve, B[OWN])
        left_open.close()
    if IS_LAST:
        print(f"{outcome.testsRun} passed")
