"""Arrays that come through DLPack or the CUDA array interface."""

import os
import unittest
from unittest import mock

from support import assert_close, cgsolve, dense_system, need, need_gpu, np

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # JAX would take most of the card

A, B, X = dense_system(skew=0.3)
XS = np.stack([X, B], axis=1)
BS = A @ XS


class OnlyDlpack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


class OnlyCudaInterface:
    def __init__(self, array):
        self.array, self.__cuda_array_interface__ = array, array.__cuda_array_interface__


class ForeignCases:
    """A subclass gives `array` and `to_numpy`."""

    def check(self, x, expected):
        assert_close(self.to_numpy(x), expected)

    def test_as_every_argument(self):
        a, b = self.array(A), self.array(B)
        self.check(cgsolve.solve(a, b).x, X)
        self.check(cgsolve.solve(A, self.array(B.astype(np.float32))).x, X)
        self.check(cgsolve.gmres(a, b, rtol=1e-9, M=self.array(np.linalg.inv(A)))[0], X)
        self.assertEqual(cgsolve.solve(A, b, self.array(X)).iterations, 0)
        solver = cgsolve.Solver(a, near_null=self.array(np.ones(len(B))))
        solver.set_values(self.array(2 * A[A != 0]))
        self.check(solver.solve(b).x, X / 2)
        self.assertRaises(TypeError, solver.solve, self.array(B * 1j))
        self.check(cgsolve.solve(self.array(A * 1j), self.array(B * (1 + 1j))).x, X * (1 - 1j))

    def test_several_columns(self):
        result = cgsolve.solve(A, self.array(BS))
        self.check(result.x, XS)
        self.check(result.columns[1].x, B)
        self.check(cgsolve.Operator(A).T @ self.array(XS), A.T @ XS)

    def test_a_batch(self):
        values = self.array(np.outer([1, 2], A[A != 0]))
        self.check(cgsolve.solve_batch(A, values, self.array(BS.T.copy())).x, np.stack([X, B / 2]))

    def test_as_the_result_of_a_function(self):
        self.check(cgsolve.solve(lambda x: self.array(A @ self.to_numpy(x)), self.array(B)).x, X)


class DlpackOnHost(ForeignCases, unittest.TestCase):
    wrapper = OnlyDlpack

    def lend(self, host):
        return host.copy()

    def array(self, host):
        return self.wrapper(self.lend(host))

    def to_numpy(self, x):
        return x

    def test_out(self):
        for b, expected in ((B, X), (BS, XS)):
            memory = self.lend(0 * b)
            out = self.wrapper(memory)
            self.assertIs(cgsolve.Solver(A).solve(self.array(b), out=out).x, out)
            self.check(memory, expected)


class DlpackOnGpu(DlpackOnHost):
    library = "cupy"

    def setUp(self):
        need_gpu()
        self.module = need(self.library)
        if not self.module.cuda.is_available():
            self.skipTest(f"{self.library} sees no GPU")
        for user in (cgsolve._foreign, cgsolve._arrays):
            patch = mock.patch.object(user, "gpu_library", lambda: self.module)
            patch.start()
            self.addCleanup(patch.stop)

    def lend(self, host):
        return self.module.asarray(host, **({"device": "cuda"} if self.library == "torch" else {}))

    def to_numpy(self, x):
        return x.cpu().numpy() if self.library == "torch" else x.get()


class CudaInterface(DlpackOnGpu):
    wrapper = OnlyCudaInterface


class DlpackThroughTorch(DlpackOnGpu):
    library = "torch"


class CudaInterfaceThroughTorch(CudaInterface):
    library = "torch"


class DlpackThroughTorchOnHost(DlpackThroughTorch):
    """The path of a GPU's arrays, for machines that have none."""

    def setUp(self):
        self.module = need(self.library)
        for user in (cgsolve._foreign, cgsolve._arrays):
            patch = mock.patch.multiple(user, gpu_library=lambda: self.module, is_on_gpu=lambda array: True)
            patch.start()
            self.addCleanup(patch.stop)

    def lend(self, host):
        return self.module.asarray(host)


class JaxOnCpu(ForeignCases, unittest.TestCase):
    platform = "cpu"

    def setUp(self):
        self.jax = need("jax")
        try:
            self.device = self.jax.devices(self.platform)[0]
        except RuntimeError:
            self.skipTest("JAX sees no GPU")
        self.jax.config.update("jax_enable_x64", True)

    def array(self, host):
        return self.jax.device_put(host, self.device)

    def to_numpy(self, x):
        self.assertIsInstance(x, self.jax.Array)
        self.assertEqual(x.devices(), {self.device})
        self.assertIn(x.dtype, (np.float64, np.complex128))
        return np.asarray(x)

    def test_x_is_not_rounded_where_jax_would(self):
        self.jax.config.update("jax_enable_x64", False)
        b = self.array(BS.astype(np.float32))
        result = cgsolve.solve(A, b, tol=1e-13)
        assert_close(self.to_numpy(result.x), np.linalg.solve(A, np.asarray(b, float)), 1e-11)
        np.testing.assert_array_equal(self.to_numpy(result.columns[1].x), np.asarray(result.x)[:, 1])

    def test_a_compiled_function(self):
        a = self.array(A)
        self.check(cgsolve.solve(self.jax.jit(lambda x: a @ x), self.array(B)).x, X)

    def test_it_is_never_written_to(self):
        b = self.array(B)
        self.assertRaisesRegex(cgsolve.InputError, "out must be", cgsolve.Solver(A).solve, b, out=b)


class JaxPeculiarities(unittest.TestCase):
    def setUp(self):
        self.jax = need("jax")

    def test_bfloat16(self):
        cpu = self.jax.devices("cpu")[0]
        a, b = (self.jax.device_put(each, cpu).astype("bfloat16") for each in (np.diag([2, 4]), np.array([1, 1])))
        assert_close(np.asarray(cgsolve.solve(a, b).x), np.array([0.5, 0.25]))

    def test_tracing_is_refused_in_jaxs_words(self):
        traced = self.jax.jit(lambda b: cgsolve.solve(np.eye(2), b).x)
        self.assertRaises(self.jax.errors.TracerArrayConversionError, traced, np.ones(2))


class JaxOnGpu(JaxOnCpu):
    platform = "gpu"

    def setUp(self):
        need_gpu()
        super().setUp()


class JaxOnGpuAlone(JaxOnGpu):
    """Without CuPy and PyTorch."""

    def setUp(self):
        super().setUp()
        for user in (cgsolve._foreign, cgsolve._arrays):
            patch = mock.patch.object(user, "gpu_library", lambda: None)
            patch.start()
            self.addCleanup(patch.stop)
