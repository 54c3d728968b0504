"""Benchmarks against SciPy, CuPy, PyTorch and PETSc."""
