import gc
import itertools
import tracemalloc
import unittest
import warnings
import weakref
from unittest import mock

from support import assert_close, cgsolve, need, np

sparse = need("scipy.sparse")

FORMATS = ("csr", "csc", "coo", "bsr", "dia", "lil", "dok")
REARRANGEMENTS = {
    "abs": abs,
    "sum": lambda a: a.sum(),
    "sum_duplicates": lambda a: a.sum_duplicates(),
    "eliminate_zeros": lambda a: a.eliminate_zeros(),
    "sort_indices": lambda a: a.format == "coo" or a.sort_indices(),
}


def random_dense(rng, shape=(12, 12)):
    return rng.uniform(1, 2, shape) * (rng.random(shape) < 0.3) + 30 * np.eye(*shape)


def scrambled(rng, dense, form="csr", repeats=0, zeros=0):
    """`dense` with its entries in a random order, some split in two, and some explicit zeros."""
    row, column = dense.nonzero()
    values = dense[row, column]
    split = rng.choice(len(values), repeats, replace=False)
    values[split] /= 2
    blank_row, blank_column = (each[:zeros] for each in (dense == 0).nonzero())
    row, column = np.r_[row, row[split], blank_row], np.r_[column, column[split], blank_column]
    values = np.r_[values, values[split], np.zeros(len(blank_row))]
    order = rng.permutation(len(values))
    if form == "coo":
        return sparse.coo_array((values[order], (row[order], column[order])), dense.shape)
    major, minor, lines = (column, row, dense.shape[1]) if form == "csc" else (row, column, dense.shape[0])
    order = order[np.argsort(major[order], kind="stable")]
    data = values[order].reshape(-1, 1, 1) if form == "bsr" else values[order]
    offsets = np.searchsorted(major[order], np.arange(lines + 1))
    return getattr(sparse, f"{form}_array")((data, minor[order], offsets), dense.shape)


def every_form(rng, dense):
    for kind, form in itertools.product((sparse.csr_array, sparse.csr_matrix), FORMATS):
        yield kind(dense).asformat(form)
    for form in ("csr", "csc", "coo", "bsr"):
        yield scrambled(rng, dense, form, repeats=3)
    yield sparse.bsr_array(dense, blocksize=(2, 3))
    a = scrambled(rng, dense)
    for dtype in (np.uint8, np.int16, np.int32, np.uint64):
        yield cgsolve.CsrMatrix(a.data, a.indices.astype(dtype), a.indptr.astype(dtype), a.shape)
    yield from (dense, np.asfortranarray(dense), sparse.csr_matrix(dense).todense(), dense.tolist())


def tridiagonal(rows):
    return sparse.diags([np.arange(rows - 1.0), 9.0 + np.arange(rows), -np.ones(rows - 1)], [-1, 0, 1])


class HandleCases:
    """A subclass gives `make`, and `check`, which asserts that the handle holds a dense matrix."""

    def setUp(self):
        self.rng = np.random.default_rng(11)
        self.dense = random_dense(self.rng)
        warnings.simplefilter("ignore", sparse.SparseEfficiencyWarning)

    def test_any_form_replaces_any_other(self):
        for index, first in enumerate(every_form(self.rng, self.dense)):
            handle = self.make(first)
            dropped = (self.rng.random(self.dense.shape) < index % 2 / 3) & (self.dense < 30)
            dense = self.dense * self.rng.uniform(1, 2, self.dense.shape) * ~dropped
            for other_index, other in enumerate(every_form(self.rng, dense)):
                with self.subTest(first=index, other=other_index):
                    handle.set_values(first)
                    self.check(handle, self.dense)
                    handle.set_values(values=other)
                    self.check(handle, dense)

    def test_an_entry_outside_is_named_and_changes_nothing(self):
        dense = tridiagonal(12).toarray()
        wider = 2 * dense
        wider[2, 9] = 1
        for first in every_form(self.rng, dense):
            handle = self.make(first)
            for other in every_form(self.rng, wider):
                self.assertRaisesRegex(cgsolve.InputError, "row 2, column 9 is outside", handle.set_values, other)
            self.check(handle, dense)

    def test_a_zero_outside_is_taken_until_it_is_filled(self):
        handle = self.make(sparse.csr_array(self.dense))
        a = scrambled(self.rng, 2 * self.dense, zeros=3)
        handle.set_values(a)
        self.check(handle, 2 * self.dense)
        a.data[a.data == 0] = np.nan
        self.assertRaisesRegex(cgsolve.InputError, "and 2 more", handle.set_values, a)

    def test_a_matrix_sorted_in_place(self):
        a = scrambled(self.rng, self.dense)
        handle = self.make(a)
        abs(a)
        self.assertRaisesRegex(cgsolve.InputError, "rearranged in place", handle.set_values, 2 * a.data)
        handle.set_values(2 * a)
        self.check(handle, 2 * self.dense)
        a.data *= 3
        handle.set_values(a.data)
        self.check(handle, 3 * self.dense)

    def test_an_array_is_right_or_refused_whenever_it_was_taken(self):
        cases = itertools.product(("csr", "csc", "coo", "bsr"), (0, 3), (0, 2), (False, True))
        for (form, repeats, zeros, collected), _ in itertools.product(cases, range(4)):
            a = scrambled(self.rng, self.dense, form, repeats, zeros)
            handle, arrays = self.make(a), [2 * a.data]
            steps = self.rng.choice(list(REARRANGEMENTS), 3)
            for step in steps:
                REARRANGEMENTS[step](a)
                arrays.append(2 * a.data)
            handle.set_values(a)
            self.check(handle, self.dense)
            if collected:
                del a
            for taken, array in enumerate(arrays):
                with self.subTest(form, repeats=repeats, zeros=zeros, collected=collected, steps=steps, taken=taken):
                    try:
                        handle.set_values(array)
                    except cgsolve.InputError as error:
                        self.assertIn("pass the sparse matrix", str(error))
                    else:
                        self.check(handle, 2 * self.dense)

    def test_arrays_of_an_untouched_matrix_are_taken_even_once_it_is_gone(self):
        for form, repeats in itertools.product(("csr", "csc", "coo", "bsr"), (0, 3)):
            a = scrambled(self.rng, self.dense, form, repeats)
            handle, data, gone = self.make(a), a.data.copy(), weakref.ref(a)
            handle.set_values(2 * data)
            self.check(handle, 2 * self.dense)
            del a
            self.assertIsNone(gone())
            handle.set_values(3 * data.reshape(-1, 1))
            self.check(handle, 3 * self.dense)

    def test_arrays_in_the_order_of_the_coo_form_are_taken(self):
        for form in FORMATS:
            a = sparse.csr_array(self.dense).asformat(form)
            handle = self.make(a)
            handle.set_values(2 * a.tocoo().data)
            self.check(handle, 2 * self.dense)

    def test_the_order_of_assembly_outlives_summed_duplicates(self):
        a = scrambled(self.rng, self.dense, "coo", repeats=3)
        handle, assembled = self.make(a), 2 * a.data
        a.sum_duplicates()
        handle.set_values(assembled)
        self.check(handle, 2 * self.dense)

    def test_sorting_is_seen_through_shared_arrays(self):
        a = scrambled(self.rng, self.dense)
        handle = self.make(a.T)
        a.sort_indices()
        self.assertRaisesRegex(cgsolve.InputError, "rearranged", handle.set_values, 2 * a.data)

    def test_an_entry_that_moved_is_noticed(self):
        (old, *_), (new, *_) = np.argwhere((self.dense > 0) & (self.dense < 30)), np.argwhere(self.dense == 0)
        for form in ("csr", "csc", "lil", "dok", "dense"):
            a = self.dense.copy() if form == "dense" else sparse.csr_array(self.dense).asformat(form)
            handle = self.make(a)
            a[tuple(old)] = 0
            if form in ("csr", "csc"):
                a.eliminate_zeros()
            if form != "dok":  # whose first order depends on SciPy's version
                by_line = self.dense.T if form == "csc" else self.dense
                handle.set_values(2 * by_line[by_line != 0])
                self.check(handle, 2 * self.dense)
            a[tuple(new)] = 1
            values = a[a != 0] if form == "dense" else a.tocoo().data.copy()
            self.assertRaisesRegex(cgsolve.InputError, "rearranged", handle.set_values, values)
            if form in ("csr", "csc"):
                del a
                self.assertRaisesRegex(cgsolve.InputError, "rearranged", handle.set_values, values)

    def test_indices_overwritten_by_hand_are_noticed(self):
        a, other = sparse.csr_array(self.dense), scrambled(self.rng, self.dense)
        handle = self.make(a)
        a.indices[:], a.data[:] = other.indices, other.data
        self.assertRaisesRegex(cgsolve.InputError, "rearranged", handle.set_values, 2 * a.data)
        handle.set_values(2 * a)
        self.check(handle, 2 * self.dense)

    def test_diagonals_keep_their_zeros_and_ignore_their_padding(self):
        a = tridiagonal(12)
        handle = self.make(a)
        a.data += 1
        dense = a.toarray()
        a.data[0, -1] = a.data[2, 0] = np.nan
        for factor, values in enumerate((a, 2 * a.data, 3 * a.data.ravel(), sparse.csr_array(4 * dense)), 1):
            handle.set_values(values)
            self.check(handle, factor * dense)

    def test_diagonals_that_look_like_a_dense_matrix_are_refused(self):
        a = tridiagonal(3)
        handle = self.make(a)
        for values in (2 * a.data, a.toarray()):
            self.assertRaisesRegex(cgsolve.InputError, "two meanings", handle.set_values, values)

    def test_malformed_matrices_are_refused(self):
        handle = self.make(np.eye(2))
        for error, words, data, indices, offsets in (
            (ValueError, "column index is out of range", [1, 1], [0, -1], [0, 1, 2]),
            (ValueError, "column index is out of range", [1, 1], [0, 2**32 + 1], [0, 1, 2]),
            (ValueError, "column index is out of range", [1, 1], [0, 3], [0, 2, 2]),
            (ValueError, "must rise", [1, 1], [0, 1], [0, 3, 2]),
            (ValueError, "needs 3 offsets", [1, 1], [0, 1], [0, 2]),
            (ValueError, "an index for each", [1], [0, 1], [0, 1, 2]),
            (TypeError, "integers", [1, 1], [0.0, 1.0], [0, 1, 2]),
            (TypeError, "real numbers", [1j, 1], [0, 1], [0, 1, 2]),
        ):
            self.assertRaisesRegex(error, words, handle.set_values, cgsolve.CsrMatrix(data, indices, offsets, (2, 2)))
        self.assertRaisesRegex(ValueError, r"shape \(3, 3\)", handle.set_values, sparse.eye(3))
        self.check(handle, np.eye(2))

    def test_a_series_of_steps_searches_at_most_once(self):
        a = sparse.csr_array(self.dense)
        for values, searches in ((a, 0), (a.data, 0), (a.tocsc(), 1), (scrambled(self.rng, self.dense), 1)):
            handle = self.make(a)
            with mock.patch("numpy.searchsorted", wraps=np.searchsorted) as search:
                for factor in (2, 3):
                    handle.set_values(factor * values)
                    self.check(handle, factor * self.dense)
            self.assertEqual(search.call_count, searches)

    def test_only_a_copy_of_the_indices_outlives_a_sorted_matrix(self):
        gc.disable()
        self.addCleanup(gc.enable)
        tracemalloc.start()
        self.addCleanup(tracemalloc.stop)
        a = sparse.csr_array(np.ones((300, 300)) + 300 * np.eye(300))
        handle = self.make(a)
        handle.set_values(a)
        del a
        self.assertLess(tracemalloc.get_traced_memory()[0], 5 * 300**2)
        del handle
        self.assertLess(tracemalloc.get_traced_memory()[0], 300**2)


class Solvers(HandleCases, unittest.TestCase):
    def make(self, a):
        return cgsolve.Solver(a, method="gmres", precond="jacobi", tol=1e-12, threads=1)

    def check(self, handle, dense):
        x = self.rng.random(len(dense))
        assert_close(handle.solve(dense @ x).x, x, 1e-9)


class Operators(HandleCases, unittest.TestCase):
    def make(self, a):
        return cgsolve.Operator(a, threads=1)

    def check(self, handle, dense):
        x = self.rng.random(dense.shape[1])
        assert_close(handle @ x, dense @ x, 1e-13)

    def test_rectangles(self):
        for shape in ((6, 15), (14, 3)):
            dense = random_dense(self.rng, shape)
            for first, other in zip(
                every_form(self.rng, dense), reversed([*every_form(self.rng, 2 * dense)]), strict=True
            ):
                handle = self.make(first)
                handle.set_values(other)
                self.check(handle, 2 * dense)

    def test_an_empty_matrix_is_all_zeros(self):
        for first in (self.dense, sparse.csr_array(self.dense.shape)):
            handle = self.make(first)
            handle.set_values(sparse.coo_array(self.dense.shape))
            self.check(handle, 0 * self.dense)

    def test_diagonals_without_padding_are_not_taken_for_rows(self):
        a = sparse.diags([[1.0, 2, 3], [4.0, 5, 6]], [0, -1], shape=(4, 3))
        handle = self.make(a)
        if a.tocoo().data.tolist() != a.data.ravel().tolist():  # they agree in older SciPy
            self.assertRaisesRegex(cgsolve.InputError, "two meanings", handle.set_values, a.data.ravel())
        handle.set_values(2 * a.data)
        self.check(handle, 2 * a.toarray())
