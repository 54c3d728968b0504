"""Imports the package from the checkout, or skips the tests where it can't run."""

import importlib
import os
import sys
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LIBRARY = Path(os.environ.get("CGSOLVE_BUILD", ROOT / "build")) / "libcgsolve.so"
CPU_PACKAGES = ("numpy", "scipy", "matplotlib")


def need(module):
    try:
        return importlib.import_module(module)
    except ImportError as error:
        package = module.partition(".")[0]
        remedy = f"; run `{sys.executable} -m pip install {' '.join(CPU_PACKAGES)}`" if package in CPU_PACKAGES else ""
        raise unittest.SkipTest(f"needs {package}{remedy}") from error


np = need("numpy")
if b"__asan_init" in LIBRARY.read_bytes():
    raise unittest.SkipTest("Python can't load a library that is built with AddressSanitizer")
os.environ.update(CGSOLVE_LIBRARY=str(LIBRARY), PYTHONPATH=str(ROOT / "python"))
sys.path.insert(0, str(ROOT / "python"))
cgsolve = importlib.import_module("cgsolve")


def need_gpu():
    info = cgsolve.device_info()
    if info.device != "gpu":
        raise unittest.SkipTest(info.why_not_gpu)


def dense_system(rows=30, skew=0.0):
    """A tridiagonal A, a random b and the solution. `skew` makes A nonsymmetric."""
    rng = np.random.default_rng(rows)
    a = np.diag(2 + rng.random(rows)) - (1 + skew) * np.eye(rows, k=1) - (1 - skew) * np.eye(rows, k=-1)
    b = rng.random(rows)
    return a, b, np.linalg.solve(a, b)


def assert_close(actual, expected, tolerance=1e-6):
    assert actual.shape == expected.shape, (actual.shape, expected.shape)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * np.abs(expected).max())
