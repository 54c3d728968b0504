"""Clocks and gauges for the Python benchmarks."""

import os
import re
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import scipy.sparse

import cgsolve

T = TypeVar("T")


class SkippedError(Exception):
    """Something that a comparison needs is missing."""


@dataclass
class Figures:
    ours: float
    theirs: float
    unit: str


def load_matrix(source: str) -> Any:
    """A SciPy matrix, with the 32-bit indices on which SciPy and CuPy are fastest."""
    a = cgsolve.read_matrix(source)
    return scipy.sparse.csr_matrix((a.data, a.indices, a.indptr.astype(np.int32)), shape=a.shape, copy=True)


def relative_residual(a: Any, x: Any, b: Any) -> float:
    return float(np.linalg.norm(b - a @ x) / np.linalg.norm(b))


def median_seconds(work: Callable[[], T], repeats: int) -> tuple[float, T]:
    """The time of a call after one to warm up, and what that first call returned."""
    first = work()
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
        del result  # freeing it is not part of the next call
    return statistics.median(seconds), first


def run(command: Sequence[str], status: int = 0, **settings: Any) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False, **settings)
    if done.returncode != status:
        raise RuntimeError(f"{' '.join(command)} exited with {done.returncode}: {done.stderr.strip()[-300:]}")
    return str(done.stdout)


def peak_private_bytes(command: Sequence[str]) -> int:
    """The most resident memory seen, without mapped files, in samples a millisecond apart."""
    peak = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, close_fds=False) as process:
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak = max(peak, 1024 * sum(map(int, re.findall(r"Rss(?:Anon|Shmem):\s*(\d+)", status))))
            time.sleep(0.001)
    if process.returncode != 0:
        raise RuntimeError(f"{' '.join(command)} exited with {process.returncode}")
    return peak


def two_cores() -> set[int]:
    """Two processors that aren't threads of one core."""
    cores: dict[str, int] = {}
    for cpu in sorted(os.sched_getaffinity(0)):
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        cores.setdefault(siblings.read_text() if siblings.exists() else str(cpu), cpu)
    return set(list(cores.values())[:2])
