import unittest
import warnings
import weakref

from support import assert_close, cgsolve, dense_system, need, need_gpu, np

A, B, X = dense_system(skew=0.3)
XS = np.stack([X, B, -X * B], axis=1)
BS = A @ XS


class ArrayLibraryCases:
    """A subclass gives `array`, `to_numpy`, `matrices` (each with its values) and `check_kind`."""

    def check(self, x, expected):
        self.check_kind(x)
        assert_close(self.to_numpy(x), expected)

    def test_every_kind_of_matrix(self):
        for index, (a, values) in enumerate(self.matrices()):
            with self.subTest(index), cgsolve.Solver(a) as solver:
                self.check(solver.solve(self.array(B)).x, X)
                solver.set_values(2 * values)
                self.check(solver.solve(self.array(B)).x, X / 2)
                assert_close(solver.solve(B).x, X / 2)

    def test_any_matrix_replaces_any_other(self):
        for index, first in enumerate([A, *(a for a, _ in self.matrices())]):
            solver, operator = cgsolve.Solver(first, tol=1e-10), cgsolve.Operator(first)
            for host in (2 * A, np.triu(A)):
                for other_index, other in enumerate([host, *(a for a, _ in self.matrices(host))]):
                    with self.subTest(first=index, other=other_index):
                        for values in (first, other, other):  # the last finds its match kept
                            solver.set_values(values)
                            operator.set_values(values)
                        self.check(solver.solve(self.array(B)).x, np.linalg.solve(host, B))
                        self.check(operator @ self.array(X), host @ X)

    def test_an_entry_outside_the_pattern_is_named(self):
        wider = A.copy()
        wider[2, 9] = 1
        solver = cgsolve.Solver(self.matrices()[0][0])
        for a, _ in self.matrices(wider):
            self.assertRaisesRegex(cgsolve.InputError, "row 2, column 9 is outside", solver.set_values, a)
        self.check(solver.solve(self.array(B)).x, X)

    def test_a_solver_lets_its_matrix_go(self):
        for index in range(len(self.matrices())):
            a, values = self.matrices()[index]
            solver, gone, doubled = cgsolve.Solver(a), weakref.ref(a), 2 * values
            del a, values
            self.assertIsNone(gone())
            solver.set_values(doubled)
            self.check(solver.solve(self.array(B)).x, X / 2)

    def test_vectors_beside_a_numpy_matrix(self):
        self.check(cgsolve.solve(A, self.array(np.repeat(B, 2))[::2]).x, X)
        self.check(cgsolve.solve(A, self.array(B.astype(np.float32))).x, X)
        self.assertEqual(cgsolve.solve(A, self.array(B), X.tolist(), tol=1e-12).iterations, 0)
        self.assertRaises(TypeError, cgsolve.Solver(A).solve, self.array(B * 1j))

    def check_complex(self, x, expected):
        self.assertEqual((type(x), str(x.dtype)[-10:]), (type(self.array(B)), "complex128"))
        assert_close(self.to_numpy(x), expected)

    def test_complex_systems(self):
        host, x = A * (1 + 0.5j * np.tri(len(B))), X + 1j * B
        b = self.array(host @ x)
        self.check_complex(cgsolve.solve(A, self.array(A @ x)).x, x)
        self.check_complex(cgsolve.solve(self.array(host.conj()).conj(), self.array((host @ x).conj()).conj()).x, x)
        self.check_complex(
            cgsolve.solve(
                self.array(host.astype("complex64")), self.array((host @ x).astype("complex64")), tol=1e-10
            ).x,
            x,
        )
        for index, (a, values) in enumerate(self.matrices(host)):
            with self.subTest(index), cgsolve.Solver(a) as solver:
                self.check_complex(solver.solve(b).x, x)
                solver.set_values(2j * values)
                self.check_complex(solver.solve(b).x, x / 2j)
                solver.set_values(self.array(np.triu(host)))
                self.check_complex(solver.solve(b).x, np.linalg.solve(np.triu(host), host @ x))

    def test_complex_products_and_functions(self):
        host, x = A * (1 + 0.5j * np.tri(len(B))), X + 1j * B
        a, op = self.array(host), cgsolve.Operator(self.array(host))
        self.check_complex(op @ self.array(XS), host @ XS)
        self.check_complex(op.rmatvec(self.array(x)), host.conj().T @ x)
        self.check_complex(cgsolve.Operator(self.array(A)) @ self.array(x), A @ x)
        self.check_complex(op.multiply(self.array(x), alpha=2j, beta=1j, out=self.array(x)), 2j * host @ x + 1j * x)
        for m in None, self.array(np.linalg.inv(A)), cgsolve.Operator(np.linalg.inv(A)):
            self.check_complex(cgsolve.solve(lambda v: a @ v, self.array(host @ x), M=m).x, x)

    def test_in_place(self):
        x = self.array(B)
        self.assertIs(cgsolve.Solver(A).solve(self.array(B), x, out=x).x, x)
        self.check(x, X)

    def test_products(self):
        self.check(cgsolve.Operator(self.matrices()[0][0]) @ self.array(X), B)

    def test_products_of_columns_and_with_the_transpose(self):
        operator = cgsolve.Operator(self.matrices()[0][0])
        self.check(operator @ self.array(XS), BS)
        self.check(operator.T @ self.array(XS), A.T @ XS)
        self.check(operator.rmatvec(self.array(X)), A.T @ X)

    def test_several_columns(self):
        solver = cgsolve.Solver(self.matrices()[0][0])
        for b in (self.array(BS), self.array(BS.T.copy()).T):
            result = solver.solve(b)
            self.check(result.x, XS)
            self.check(result.columns[1].x, XS[:, 1])
            self.assertEqual(solver.solve(b, XS).iterations, 0)
            self.assertIs(solver.solve(b, out=b).x, b)
            self.check(b, XS)

    def test_a_batch(self):
        factors = np.array([[1.0], [2.0], [-4.0]])
        for a, values in self.matrices():
            given = factors * self.to_numpy(values)
            for placed in (given, self.array(given)):
                result = cgsolve.solve_batch(a, placed, self.array(BS).T)
                self.assertEqual(result.reason.tolist(), ["converged"] * 3)
                self.check(result.x, XS.T / factors)

    def test_functions_get_the_callers_kind_of_array(self):
        a, m, kept = self.array(A), self.array(np.linalg.inv(A + np.eye(len(A)))), []

        def product(x):
            self.check_kind(x)
            kept.append(x)
            y = a @ x
            x *= np.nan
            return y

        self.check(cgsolve.solve(product, self.array(BS), M=lambda r: m @ r).x, XS)
        with cgsolve.Solver(product, like=self.array(B), M=m) as solver:
            assert_close(solver.solve(B).x, X)
        self.assertTrue(all(np.isnan(self.to_numpy(x)).all() for x in kept))
        self.check(cgsolve.solve(a, self.array(B), M=lambda r: m @ r, method="fgmres").x, X)

    def test_a_failed_function_leaves_the_solver_usable(self):
        a, faults = self.array(A), [lambda y: y[1:], lambda y: y * 1j]
        solver = cgsolve.Solver(lambda x: faults.pop()(a @ x) if faults else a @ x, like=self.array(B))
        self.assertRaisesRegex(TypeError, "result of A", solver.solve, self.array(B))
        self.assertRaisesRegex(ValueError, "result of A", solver.solve, self.array(B))
        self.check(solver.solve(self.array(B)).x, X)

    def test_our_operator_and_scipys(self):
        self.check(cgsolve.solve(cgsolve.Operator(self.matrices()[0][0]), self.array(B)).x, X)
        self.check(cgsolve.gmres(need("scipy.sparse.linalg").aslinearoperator(A), self.array(B), rtol=1e-9)[0], X)

    def test_shifted_minres(self):
        both, b = self.array(A + A.T), self.array(B)
        for a in (both, lambda x: both @ x):
            x, _ = cgsolve.minres(a, b, "Mb", shift=-1, rtol=1e-9, M=self.array(np.eye(len(B))), check=True)
            self.check(x, np.linalg.solve(A + A.T + np.eye(len(B)), B))

    def test_scipy_signature(self):
        iterates = []
        x, info = cgsolve.bicgstab(self.matrices()[0][0], self.array(B), rtol=1e-9, callback=iterates.append)
        self.assertEqual(info, 0)
        self.check(x, X)
        self.check(iterates[-1], X)


class StreamCases(ArrayLibraryCases):
    """Also needs `side_stream`, `current_stream` and `late`, whose array the current stream fills much later."""

    def test_work_is_ordered_on_the_current_stream(self):
        solver, operator = cgsolve.Solver(A), cgsolve.Operator(A)
        with self.side_stream():
            for factor in (1, 2, 3):  # the first round's start-up could hide a race
                solver.set_values(self.late(factor * A[A != 0]))
                self.check(solver.solve(self.late(B / factor)).x, X / factor**2)
                self.check(operator @ self.late(factor * X) + 1, factor * B + 1)
                self.check(cgsolve.solve(self.late(factor * A), self.array(B)).x, X / factor)

    def test_matching_is_ordered_on_the_current_stream(self):
        operator = cgsolve.Operator(A)
        with self.side_stream():
            for factor in (1, 2, 3):
                operator.set_values(self.late(factor * np.triu(A)))
                self.check(operator @ self.array(X), factor * np.triu(A) @ X)

    def test_functions_are_ordered_on_the_solvers_stream(self):
        streams = set()

        def product(x):
            streams.add(self.current_stream())
            return self.late(np.ones(len(B))) * (a @ x)

        solver = cgsolve.Solver(product, M=np.linalg.inv(A), like=self.array(B))
        with self.side_stream():
            for factor in (1, 2, 3):
                a = self.late(factor * A)
                assert_close(solver.solve(B).x, X / factor)
            self.assertEqual(len(streams - {0, self.current_stream()}), 1)

    def test_a_cpu_solver_refuses_gpu_arrays(self):
        self.assertRaisesRegex(ValueError, "CPU", cgsolve.solve, A, self.array(B), device="cpu")


class TorchOnCpu(ArrayLibraryCases, unittest.TestCase):
    device = "cpu"

    def setUp(self):
        self.torch = need("torch")
        warnings.filterwarnings("ignore", "Sparse ")

    def array(self, host):
        return self.torch.tensor(host, device=self.device)

    def to_numpy(self, x):
        return x.cpu().numpy()

    def check_kind(self, x):
        self.assertEqual((x.device.type, x.dtype), (self.device, self.torch.float64))

    def matrices(self, host=A):
        dense = self.array(host)
        csr, csc, coo = dense.to_sparse_csr(), dense.to_sparse_csc(), dense.to_sparse()
        halves = coo.values().repeat(2) / 2
        repeated = self.torch.sparse_coo_tensor(coo.indices().repeat(1, 2), halves, A.shape)
        return [(a, a.values()) for a in (csr, csc, coo)] + [(repeated, halves), (dense, dense[dense != 0])]

    def test_indices_changed_in_place_are_noticed(self):
        a, halves = self.matrices()[3]
        solver = cgsolve.Solver(a)
        a.t_()
        self.assertRaisesRegex(cgsolve.InputError, "rearranged", solver.set_values, 2 * halves)
        solver.set_values(a)
        self.check(solver.solve(self.array(B)).x, np.linalg.solve(A.T, B))

    def test_gradients_are_not_dropped_silently(self):
        b = self.array(B).requires_grad_()
        self.assertRaisesRegex(ValueError, "gradients", cgsolve.solve, A, b)
        with self.torch.no_grad():
            self.check(cgsolve.solve(A, b).x, X)
        for a, _ in self.matrices():
            self.assertRaisesRegex(ValueError, "gradients", cgsolve.solve, a.requires_grad_(), B)
            self.assertRaisesRegex(ValueError, "gradients", cgsolve.Solver(A).set_values, a)


class TorchOnGpu(StreamCases, TorchOnCpu):
    device = "cuda"

    def setUp(self):
        need_gpu()
        super().setUp()
        if not self.torch.cuda.is_available():
            self.skipTest("PyTorch sees no GPU")

    def side_stream(self):
        return self.torch.cuda.stream(self.torch.cuda.Stream())

    def current_stream(self):
        return self.torch.cuda.current_stream().cuda_stream

    def late(self, host):
        ready = self.array(host)
        array = self.torch.zeros_like(ready)
        self.torch.cuda._sleep(50_000_000)
        return array.copy_(ready)


class Cupy(StreamCases, unittest.TestCase):
    def setUp(self):
        need_gpu()
        self.cupy = need("cupy")

    def array(self, host):
        return self.cupy.asarray(host)

    def to_numpy(self, x):
        return x.get()

    def check_kind(self, x):
        self.assertEqual((type(x), x.dtype), (self.cupy.ndarray, np.float64))

    def matrices(self, host=A):
        dense = self.array(host)
        csr = need("cupyx.scipy.sparse").csr_matrix(dense)
        return [(a, a.data) for a in (csr, csr.tocsc(), csr.tocoo())] + [(dense, dense[dense != 0])]

    def test_a_matrix_sorted_in_place(self):
        row, column = (each[::-1] for each in A[::-1].nonzero())  # each row runs backwards
        row = len(A) - 1 - row
        arrays = (A[row, column], column.astype(np.int32), np.searchsorted(row, range(len(A) + 1)).astype(np.int32))
        a = need("cupyx.scipy.sparse").csr_matrix(tuple(map(self.array, arrays)), shape=A.shape)
        solver = cgsolve.Solver(a)
        solver.set_values(2 * a.data)
        self.check(solver.solve(self.array(B)).x, X / 2)
        a.sort_indices()
        self.assertRaisesRegex(cgsolve.InputError, "rearranged", solver.set_values, 2 * a.data)
        solver.set_values(a)
        self.check(solver.solve(self.array(B)).x, X)

    def test_diagonals(self):
        data = np.array([np.r_[A.diagonal(-1), 0], A.diagonal(), np.r_[0, 0, A.diagonal(1)[1:]]])
        offsets = self.array(np.array([-1, 0, 1], np.int32))
        a = need("cupyx.scipy.sparse").dia_matrix((self.array(data), offsets), shape=A.shape)
        solver = cgsolve.Solver(a)
        a.data[2, 1] = A[0, 1]
        for factor, values in enumerate((a, 2 * a.data, 3 * A), 1):
            solver.set_values(values)
            self.check(solver.solve(self.array(B)).x, X / factor)

    def test_cupys_linear_operator(self):
        linalg = need("cupyx.scipy.sparse.linalg")
        dense = A + A.T
        a = linalg.aslinearoperator(self.matrices(dense)[0][0])
        diagonal = self.array(dense.diagonal().copy())
        m = linalg.LinearOperator(a.shape, matvec=lambda r: r / diagonal, dtype=np.float64)
        for method in (cgsolve.cg, cgsolve.bicgstab, cgsolve.gmres, cgsolve.minres):
            x, info = method(a, self.array(B), rtol=1e-9, M=m)
            self.assertEqual(info, 0)
            self.check(x, np.linalg.solve(dense, B))
        assert_close(cgsolve.Solver(a, M=m, symmetric=True).solve(B).x, np.linalg.solve(dense, B))

    def current_stream(self):
        return self.cupy.cuda.get_current_stream().ptr

    def side_stream(self):
        return self.cupy.cuda.Stream(non_blocking=True)

    def late(self, host):
        ready = self.array(host)
        array = self.cupy.zeros_like(ready)
        ballast = self.cupy.empty(1 << 27)
        for _ in range(50):
            ballast.fill(1)
        array[...] = ready
        return array
