import contextlib
import gc
import subprocess
import sys
import unittest
import warnings
from types import SimpleNamespace
from unittest import mock

from support import assert_close, cgsolve, dense_system, need, need_gpu, np

SYMMETRIC, B, _ = dense_system(6)
SKEWED = dense_system(6, skew=0.4)[0]
BS = np.stack([B, B[::-1] - 1], axis=1)


def solve(*arguments, **options):
    return cgsolve.torch.solve(*arguments, **{"tol": 1e-13, **options})


class Optional(unittest.TestCase):
    def test_importing_cgsolve_imports_no_other_array_library(self):
        program = "import cgsolve, sys; print(sorted({'torch', 'cupy', 'jax', 'scipy'} & set(sys.modules)))"
        self.assertEqual(subprocess.check_output([sys.executable, "-c", program], text=True), "[]\n")


class GradientsOnCpu(unittest.TestCase):
    device = "cpu"

    def setUp(self):
        self.torch = need("torch")
        warnings.filterwarnings("ignore", "Sparse ")

    def tensor(self, host):
        return self.torch.tensor(host, device=self.device)

    def leaf(self, host):
        return self.tensor(host).requires_grad_()

    def gradcheck(self, function, *inputs, order=1):
        check = self.torch.autograd.gradcheck if order == 1 else self.torch.autograd.gradgradcheck
        # On a GPU, PyTorch's own indexing sums gradients in any order.
        self.assertTrue(check(function, tuple(map(self.leaf, inputs)), nondet_tol=1e-12))

    def test_complex_gradients(self):
        a, b, turn = SYMMETRIC[:3, :3], (B + 1j * B[::-1])[:3], np.tri(3, k=-1)
        general, hermitian, symmetric = a + 0.5j * turn, a + 0.5j * (turn - turn.T), a * (1 + 0.5j)
        for inputs in (general, b), (hermitian, b), (symmetric, b), (SKEWED[:3, :3], b), (general, BS[:3]):
            self.gradcheck(lambda a, b: solve(a, b, method="gmres"), *inputs)
        self.gradcheck(solve, general, b, order=2)
        self.gradcheck(lambda a, b: solve(a.conj(), b.conj(), M=np.linalg.inv(general)), general, b)
        narrow = self.tensor(general.astype("complex64"))
        self.assertEqual(solve(narrow, narrow[0].real).dtype, self.torch.complex64)

    def builders(self):
        """Each makes a matrix of the nonzeros, row by row."""
        torch, pattern = self.torch, self.tensor(SYMMETRIC)
        csr, places = pattern.to_sparse_csr(), pattern.to_sparse().indices()
        return {
            "csr": lambda v: torch.sparse_csr_tensor(csr.crow_indices(), csr.col_indices(), v, csr.shape),
            "coo": lambda v: torch.sparse_coo_tensor(places, v, csr.shape),
            "duplicates": lambda v: torch.sparse_coo_tensor(places.repeat(1, 2), v.repeat(2) / 2, csr.shape),
        }

    def test_gradcheck(self):
        for name, build in self.builders().items():
            for a in (SYMMETRIC, SKEWED):
                for b in (B, BS):
                    with self.subTest(name, symmetric=a is SYMMETRIC, b=b.shape):
                        self.gradcheck(lambda v, b, build=build: solve(build(v), b), a[a != 0], b)

    def test_a_dense_matrix_has_gradients_at_its_zeros(self):
        self.gradcheck(solve, SKEWED, B)

    def test_values_beside_a_pattern(self):
        dense = self.tensor(SKEWED)
        for pattern in (SKEWED, dense, dense.to_sparse(), dense.to_sparse_csr(), dense.to_sparse_csc()):
            values = SKEWED.T[SKEWED != 0] if "csc" in str(getattr(pattern, "layout", "")) else SKEWED[SKEWED != 0]
            x = solve(pattern, self.tensor(B), values=self.tensor(2 * values))
            assert_close(x.cpu().numpy(), np.linalg.solve(2 * SKEWED, B))
            self.gradcheck(lambda v, b, pattern=pattern: solve(pattern, b, values=v), values, B)

    def test_second_derivatives(self):
        for a in (SYMMETRIC, SKEWED):
            self.gradcheck(lambda v, b, a=a: solve(a, b, values=v), a[a != 0], BS, order=2)

    def test_a_sparse_leaf_gets_a_sparse_gradient(self):
        x, y = np.linalg.solve(SKEWED, B), np.linalg.solve(SKEWED.T, np.ones(6))
        for a in (self.tensor(SKEWED).to_sparse(), self.tensor(SKEWED).to_sparse_csr()):
            solve(a.requires_grad_(), self.tensor(B)).sum().backward()
            self.assertEqual(a.grad.layout, a.layout)
            assert_close(a.grad.to_dense().cpu().numpy(), -np.outer(y, x) * (SKEWED != 0))

    def test_a_constant_matrix_of_another_library(self):
        self.gradcheck(lambda b: solve(need("scipy.sparse").csc_array(SKEWED), b), BS)

    def test_only_a_nonsymmetric_matrix_is_set_up_again(self):
        library = cgsolve._library.library
        for a, setups in ((SYMMETRIC, 1), (SKEWED, 2)):
            with mock.patch.object(library, "cgsolve_solver_create", wraps=library.cgsolve_solver_create) as create:
                solve(self.leaf(a), self.leaf(BS)).sum().backward()
            self.assertEqual(create.call_count, setups)

    def test_x_has_the_inputs_type_and_may_be_changed(self):
        a, b = self.leaf(SKEWED.astype(np.float32)), self.leaf(BS.astype(np.float32))
        x = solve(a, b)
        x.sum().backward()
        self.assertEqual({x.dtype, a.grad.dtype, b.grad.dtype}, {self.torch.float32})
        x = solve(SKEWED, self.leaf(BS))
        x += 1
        self.assertRaisesRegex(RuntimeError, "inplace", x.sum().backward)

    def test_either_failure_raises(self):
        options = {"maxiter": 1, "precond": "none", "tol": 1e-8}
        with self.assertRaisesRegex(cgsolve.torch.ConvergenceError, "the solve ended as max_iterations") as caught:
            solve(SYMMETRIC, self.leaf(B), **options)
        self.assertEqual(caught.exception.result.iterations, 1)
        x = solve(SYMMETRIC, self.leaf(B), np.linalg.solve(SYMMETRIC, B), **options)
        self.assertRaisesRegex(cgsolve.torch.ConvergenceError, "transposed solve", x.sum().backward)

    def test_a_failure_frees_its_solver_without_the_garbage_collector(self):
        gc.collect()
        gc.disable()
        self.addCleanup(gc.enable)
        library = cgsolve._library.library
        with mock.patch.object(library, "cgsolve_solver_destroy", wraps=library.cgsolve_solver_destroy) as destroy:
            # assertRaises would clear the frames.
            with contextlib.suppress(cgsolve.torch.ConvergenceError):
                solve(SYMMETRIC, self.leaf(B), maxiter=1, precond="none")
            self.assertEqual(destroy.call_count, 1)

    def assert_gradient_is_skewed(self, x, b):
        (gradient,) = self.torch.autograd.grad(x.sum(), b)
        assert_close(gradient.cpu().numpy(), np.linalg.solve(SKEWED.T, np.ones(6)))

    def test_the_last_x_as_a_first_guess(self):
        b, x = self.leaf(B), None
        for _ in range(2):
            x = solve(SKEWED, b, x)
            self.assert_gradient_is_skewed(x, b)

    def test_values_that_change_unseen_before_the_backward_pass(self):
        a, b = need("scipy.sparse").csr_array(SKEWED), self.leaf(B)
        values = self.leaf(a.data)
        for changed, x in ((a, solve(a, b)), (values, solve(a, b, values=values))):
            changed.data *= 2
            self.assert_gradient_is_skewed(x, b)

    def test_a_pattern_that_changes_before_the_backward_pass(self):
        pattern = self.tensor(SKEWED).to_sparse()
        x = solve(pattern, self.leaf(B), values=self.leaf(SKEWED[SKEWED != 0]))
        pattern._indices().copy_(pattern._indices().flip(0))
        self.assertRaisesRegex(RuntimeError, "inplace", x.sum().backward)

    def test_gradients_that_are_zero_or_not_finite(self):
        b = self.leaf(B)
        solve(SKEWED, b).sgn().sum().backward()
        self.assertEqual(b.grad.tolist(), [0] * 6)
        self.assertRaisesRegex(cgsolve.InputError, "gradient of x.*not finite", (solve(SKEWED, b).sum() / 0).backward)

    def test_the_transposed_solve_transposes_m(self):
        linalg, inverse, b = need("scipy.sparse.linalg"), np.linalg.inv(SKEWED), self.leaf(B)
        tensor = self.tensor(inverse)
        own = SimpleNamespace(shape=(6, 6), matvec=tensor.mv, rmatvec=tensor.T.mv)
        for m in (inverse, tensor, cgsolve.Operator(tensor), linalg.aslinearoperator(inverse), own):
            with self.subTest(type(m)):
                self.assert_gradient_is_skewed(solve(SKEWED, b, M=m, maxiter=1, tol=1e-10), b)
        for m in (tensor.mv, linalg.LinearOperator((6, 6), inverse.dot)):
            with self.subTest("without a transpose", m=type(m)):
                self.assert_gradient_is_skewed(solve(SKEWED, b, M=m, tol=1e-10), b)

    def test_the_type_of_another_librarys_matrix_counts(self):
        b = self.tensor(B).float()
        for given, expected in (("float32", "float32"), ("int64", "float32"), ("float64", "float64")):
            self.assertEqual(solve((10 * SKEWED).astype(given), b).dtype, getattr(self.torch, expected))

    def test_refusals(self):
        a, b = self.tensor(SKEWED), self.tensor(B)
        self.assertRaisesRegex(TypeError, "tensors", solve, a, B)
        self.assertRaisesRegex(TypeError, "entries of A", solve, lambda x: x, b)
        self.assertRaisesRegex(ValueError, "values has shape", solve, a, b, values=b)
        self.assertRaisesRegex(ValueError, "square", solve, a[1:], b)


class GradientsOnGpu(GradientsOnCpu):
    device = "cuda"

    def setUp(self):
        need_gpu()
        super().setUp()
        if not self.torch.cuda.is_available():
            self.skipTest("PyTorch sees no GPU")
