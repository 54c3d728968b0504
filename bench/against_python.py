"""Times cgsolve beside SciPy, CuPy, PyTorch and PETSc, and on MPI ranks. docs/benchmarks.md describes the method."""

import argparse
import importlib.util
import json
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple


class Target(NamedTuple):
    what: str
    bound: float
    is_cost: bool = False  # ours over theirs must stay below the bound; otherwise it is a speed-up


TARGETS = {
    "read": Target("2 GB file to CSR, vs mmread + tocsr", 1.5),
    "process": Target("that file solved, vs a SciPy + CuPy script", 2.5),
    "memory": Target("host peak of that solve, over CSR", 2.5, is_cost=True),
    "cpu": Target("CG iteration on two cores, vs SciPy", 2),
    "package": Target("repeated solve from Python, vs CuPy", 30),
    "batch": Target("10,000 small systems, vs torch.linalg.solve", 3),
    "gpu_rank": Target("CG iteration on one GPU rank, over no MPI", 1.03, is_cost=True),
    "cpu_ranks": Target("CG iteration on 16 ranks, vs 16 threads", 0.85),
    "petsc": Target("CG iteration on two ranks, vs PETSc", 1.3),
    "rank_memory": Target("peak of one of 8 ranks, over one alone", 0.25, is_cost=True),
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(TARGETS)}; all by default")
    parser.add_argument("--program", default="./cgsolve")
    parser.add_argument("--files", type=Path, help="a folder that holds 1138_bus.mtx")
    parser.add_argument("--json", type=Path)
    parser.add_argument("--tiny", action="store_true", help="try the benchmark itself, on tiny matrices")
    arguments = parser.parse_args()
    for unknown in set(arguments.sections) - set(TARGETS):
        parser.error(f"there is no section named {unknown}")
    return arguments


def judge(target: Target, figures: Any) -> dict[str, Any]:
    ratio = figures.ours / figures.theirs if target.is_cost else figures.theirs / figures.ours
    met = ratio <= target.bound if target.is_cost else ratio >= target.bound
    return {**vars(figures), "ratio": ratio, "bound": target.bound, "verdict": "met" if met else "MISSED"}


def describe(target: Target, row: dict[str, Any]) -> str:
    if "ratio" not in row:
        return f"{target.what:44} {row['verdict']}: {row['why']}"
    figures = f"{row['ours']:8.4g} against {row['theirs']:8.4g} {row['unit']:2}"
    rule = f"{'<=' if target.is_cost else '>='} {target.bound:<3g}"
    return f"{target.what:44} {figures} {row['ratio']:7.2f} {rule}  {row['verdict']}"


def main() -> int:
    arguments = parse_arguments()
    if importlib.util.find_spec("scipy") is None:
        print("The Python benchmarks are skipped: they need SciPy.")
        return 0
    comparisons = importlib.import_module("bench.comparisons")
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        bench = comparisons.Comparisons(arguments.program, Path(scratch), arguments.files, arguments.tiny)
        for name in arguments.sections or TARGETS:
            try:
                row = judge(TARGETS[name], getattr(bench, name)())
            except comparisons.SkippedError as why:
                row = {"verdict": "skipped", "why": str(why)}
            except Exception as why:  # one failure must not cost the other figures
                row = {"verdict": "FAILED", "why": f"{type(why).__name__}: {why}"}
            rows.append({"name": name, **row})
            print(describe(TARGETS[name], row), flush=True)
            if arguments.json:
                arguments.json.write_text(json.dumps(rows, indent=1) + "\n")
    return int(any(row["verdict"] == "FAILED" for row in rows))


if __name__ == "__main__":
    sys.exit(main())
