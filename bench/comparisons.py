"""Each comparison with SciPy, CuPy or PyTorch. One that finds a wrong result raises an error."""

from __future__ import annotations

import functools
import importlib.util
import json
import math
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io

import cgsolve

from .batches import compare_batches
from .measuring import (
    Figures,
    SkippedError,
    load_matrix,
    median_seconds,
    peak_private_bytes,
    relative_residual,
    run,
    two_cores,
)
from .on_ranks import OnRanks

# The peers stop on their recurrence, which drifts from the true residual, so they get some room.
OUR_RESIDUAL, PEER_RESIDUAL = 1.001e-8, 2e-8


def require_cupy() -> None:
    if importlib.util.find_spec("cupy") is None or cgsolve.device_info().device != "gpu":
        raise SkippedError("it needs CuPy and a GPU")


def check_solution(who: str, a: Any, x: Any, b: Any, bound: float) -> None:
    residual = relative_residual(a, x, b)
    if not residual <= bound:
        raise RuntimeError(f"{who} left a relative residual of {residual:.3g}")


class Comparisons(OnRanks):
    def __init__(self, program: str, scratch: Path, files: Path | None, tiny: bool) -> None:
        super().__init__(program, scratch, tiny)
        self.files = files
        self.matrix_path, self.b_path, self.x_path = (str(scratch / n) for n in ("A.mtx", "b.npy", "x.npy"))

    @functools.cached_property
    def written(self) -> tuple[Any, Any]:
        """A and b, once they are in their files."""
        a = load_matrix("gen:box3d:8" if self.tiny else "gen:box3d:128")
        b = np.random.default_rng(1).random(a.shape[0])
        scipy.io.mmwrite(self.matrix_path, a, symmetry="general")
        np.save(self.b_path, b)
        return a, b

    def our_command(self) -> list[str]:
        return [self.program, self.matrix_path, self.b_path, "-o", self.x_path, "-q"]

    def read(self) -> Figures:
        a, _ = self.written
        readers = {
            "cgsolve": lambda: cgsolve.read_matrix(self.matrix_path),
            "SciPy": lambda: scipy.io.mmread(self.matrix_path).tocsr(),
        }
        seconds = {}
        for who, reader in readers.items():
            seconds[who], got = median_seconds(reader, 3)
            if not all(np.array_equal(getattr(got, n), getattr(a, n)) for n in ("indptr", "indices", "data")):
                raise RuntimeError(f"{who} read another matrix than was written")
        return Figures(seconds["cgsolve"], seconds["SciPy"], "s")

    def solve_seconds(self, who: str, command: list[str], bound: float) -> float:
        a, b = self.written
        Path(self.x_path).unlink(missing_ok=True)
        seconds, _ = median_seconds(lambda: run(command), 2)
        check_solution(who, a, np.load(self.x_path).ravel(), b, bound)
        return seconds

    def process(self) -> Figures:
        require_cupy()
        script = [sys.executable, "-m", "bench.cupy_solve", self.matrix_path, self.b_path, self.x_path]
        ours = self.solve_seconds("cgsolve", self.our_command(), OUR_RESIDUAL)
        return Figures(ours, self.solve_seconds("CuPy", script, PEER_RESIDUAL), "s")

    def memory(self) -> Figures:
        a, _ = self.written
        csr_bytes = a.data.nbytes + a.indices.nbytes + a.indptr.nbytes
        return Figures(peak_private_bytes(self.our_command()) / 1e6, csr_bytes / 1e6, "MB")

    def rank_memory(self) -> Figures:
        _ = self.written
        words = [*self.our_command()[1:], "--device", "cpu", "--precond", "jacobi", "--tol", "0.5"]
        return Figures(self.largest_peak(8, words) / 1e6, self.largest_peak(1, words) / 1e6, "MB")

    def cpu_iteration(self, who: str, blas_threads: int) -> dict[str, float]:
        cores, source = two_cores(), "gen:grid3d:30" if self.tiny else "gen:grid3d:100"
        output = run(
            [sys.executable, "-m", "bench.cpu_iteration", who, source],
            env={**os.environ, "OMP_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": str(blas_threads)},
            preexec_fn=lambda: os.sched_setaffinity(0, cores),
        )
        return dict(json.loads(output))

    def cpu(self) -> Figures:
        ours = self.cpu_iteration("cgsolve", 1)
        theirs = min((self.cpu_iteration("scipy", threads) for threads in (1, 2)), key=lambda r: r["seconds"])
        if not math.isclose(ours["residual"], theirs["residual"], rel_tol=1e-3):
            raise RuntimeError(f"our residual is {ours['residual']:.6g}, and SciPy's {theirs['residual']:.6g}")
        return Figures(ours["seconds"] * 1e3, theirs["seconds"] * 1e3, "ms")

    def batch(self) -> Figures:
        return compare_batches(self.tiny)

    def package(self) -> Figures:
        require_cupy()
        path = next(self.files.glob("1138_bus.mtx*"), None) if self.files else None
        if path is None:
            raise SkippedError("it needs 1138_bus.mtx among the files")
        peer = importlib.import_module("bench.cupy_solve")
        a = load_matrix(str(path))
        b = a @ np.ones(a.shape[0])
        gpu_a, gpu_b = peer.cupyx.scipy.sparse.csr_matrix(a), peer.cupy.asarray(b)
        solver, jacobi = cgsolve.Solver(gpu_a), peer.jacobi(gpu_a)
        ours, our_x = median_seconds(lambda: solver.solve(gpu_b).x, 21)
        theirs, their_x = median_seconds(lambda: peer.solve(gpu_a, gpu_b, jacobi), 3)
        check_solution("cgsolve", a, our_x.get(), b, OUR_RESIDUAL)
        check_solution("CuPy", a, their_x.get(), b, PEER_RESIDUAL)
        return Figures(ours * 1e3, theirs * 1e3, "ms")
