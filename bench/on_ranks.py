"""Times cgsolve-mpi beside the plain program and PETSc. MPIEXEC and PETSC_PYTHON name other launchers."""

import json
import math
import os
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np

from .measuring import Figures, SkippedError, load_matrix, run

JACOBI_CG = ["--method", "cg", "--precond", "jacobi", "--tol", "0", "--json"]
NOT_CONVERGED = 1  # the exit status
REPEATS = 3


def mpiexec(ranks: int) -> list[str]:
    return [*shlex.split(os.environ.get("MPIEXEC", "mpiexec --bind-to core")), "-n", str(ranks)]


def time_iteration(command: list[str], iterations: int) -> tuple[float, float]:
    """Seconds for each, with the solve's fixed costs spread over them; and the last residual."""
    reports = [
        json.loads(run([*command, *JACOBI_CG, "--maxiter", str(iterations)], NOT_CONVERGED)) for _ in range(REPEATS)
    ]
    return min(report["seconds"]["solve"] for report in reports) / iterations, reports[0]["relative_residual"]


def compare(ours: tuple[float, float], theirs: tuple[float, float]) -> Figures:
    if not math.isclose(ours[1], theirs[1], rel_tol=1e-3):
        raise RuntimeError(f"the residuals are {ours[1]:.6g} and {theirs[1]:.6g}")
    return Figures(ours[0] * 1e3, theirs[0] * 1e3, "ms")


def write_petsc(path: Path, a: Any, b: Any) -> None:
    with path.open("wb") as file:
        for part in ([1211216, *a.shape, a.nnz], np.diff(a.indptr), a.indices):
            file.write(np.asarray(part, ">i4").tobytes())
        file.write(a.data.astype(">f8").tobytes())
        file.write(np.array([1211214, len(b)], ">i4").tobytes() + b.astype(">f8").tobytes())


class OnRanks:
    def __init__(self, program: str, scratch: Path, tiny: bool) -> None:
        self.program, self.scratch, self.tiny = program, scratch, tiny

    def ranks(self, count: int) -> list[str]:
        if not Path(f"{self.program}-mpi").exists():
            raise SkippedError("it needs cgsolve-mpi")
        return [*mpiexec(count), f"{self.program}-mpi"]

    def largest_peak(self, count: int, words: list[str]) -> int:
        *launcher, program = self.ranks(count)
        gauge = "import sys; from bench.measuring import peak_private_bytes as peak; print(f'{peak(sys.argv[1:])} ')"
        return max(map(int, run([*launcher, sys.executable, "-c", gauge, program, *words]).split()))

    def grid(self, side: int) -> str:
        return f"gen:grid3d:{side // 8 if self.tiny else side}"

    def gpu_rank(self) -> Figures:
        system = [self.grid(200), "random", "--device", "gpu"]
        if subprocess.run(
            [self.program, "gen:grid2d:4", "--device", "gpu"], capture_output=True, check=False
        ).returncode:
            raise SkippedError("it needs a GPU")
        return compare(time_iteration([*self.ranks(1), *system], 400), time_iteration([self.program, *system], 400))

    def cpu_ranks(self) -> Figures:
        cores = 2 if self.tiny else 16
        if len(os.sched_getaffinity(0)) < cores:
            raise SkippedError(f"it needs {cores} cores")
        system = [self.grid(200), "--device", "cpu", "--threads"]
        threads = min(
            time_iteration(["env", f"OMP_PROC_BIND={bound}", self.program, *system, str(cores)], 50)
            for bound in ("false", "true")
        )
        return compare(time_iteration([*self.ranks(cores), *system, "1"], 50), threads)

    def petsc(self) -> Figures:
        python = shlex.split(os.environ.get("PETSC_PYTHON", shlex.join([*mpiexec(2), sys.executable])))
        if subprocess.run([*python, "-c", "import petsc4py"], capture_output=True, check=False).returncode:
            raise SkippedError("it needs petsc4py")
        a, path, iterations = load_matrix(self.grid(100)), self.scratch / "grid.petsc", 50
        # With this b the residual falls at once, so the last iterate is also the best, and both return it.
        write_petsc(path, a, a @ np.random.default_rng(1).standard_normal(a.shape[0]))
        theirs = json.loads(
            run([*python, str(Path(__file__).with_name("petsc_iteration.py")), str(path), str(iterations)])
        )
        ours = time_iteration([*self.ranks(2), str(path), "--device", "cpu", "--threads", "1"], iterations)
        return compare(ours, (theirs["seconds"], theirs["residual"]))
