"""Times PETSc's Jacobi CG, and prints JSON: mpiexec -n 2 python bench/petsc_iteration.py SYSTEM.petsc ITERATIONS"""

import json
import sys
import time

from petsc4py import PETSc


def main(path: str, iterations: int) -> None:
    viewer = PETSc.Viewer().createBinary(path, "r")
    a, b = PETSc.Mat().load(viewer), PETSc.Vec().load(viewer)
    x = b.duplicate()
    solver = PETSc.KSP().create()
    solver.setOperators(a)
    solver.setType("cg")
    solver.getPC().setType("jacobi")
    solver.setNormType(PETSc.KSP.NormType.NATURAL)  # its fastest: the stop test then takes no dot of its own
    solver.setTolerances(rtol=0, atol=0, max_it=iterations)
    seconds = []
    for _ in range(3):
        PETSc.COMM_WORLD.barrier()
        start = time.perf_counter()
        solver.solve(b, x)
        seconds.append(time.perf_counter() - start)
    residual = (b - a * x).norm() / b.norm()
    PETSc.Sys.Print(json.dumps({"seconds": min(seconds) / solver.getIterationNumber(), "residual": residual}))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
