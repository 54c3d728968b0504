"""Systems as NumPy, SciPy, MATLAB and archivers save them. Each is solved by x = 1, 2, ..., n."""

import bz2
import ctypes.util
import io
import lzma
import os
import shlex
import shutil
import struct
import subprocess
import unittest
import zipfile
import zlib

from support import ON_CPU, ROOT, ProgramTest, environment

try:
    import numpy as np
    import scipy.io
    import scipy.sparse as sp
except ImportError:
    sp = None

needs_scipy = unittest.skipUnless(sp, "needs SciPy")
needs_libarchive = unittest.skipUnless(ctypes.util.find_library("archive"), "needs libarchive")
needs_matio = unittest.skipUnless(ctypes.util.find_library("matio"), "needs matio")

ROWS = [[9, 1, 0, 2], [0, 8, 3, 0], [1, 0, 7, 0], [0, 0, -2, 6]]
B = [sum(value * (j + 1) for j, value in enumerate(row)) for row in ROWS]
ENTRIES = [f"{i + 1} {j + 1} {value}\n" for i, row in enumerate(ROWS) for j, value in enumerate(row) if value]
A_TEXT = f"%%MatrixMarket matrix coordinate real general\n4 4 {len(ENTRIES)}\n{''.join(ENTRIES)}".encode()
B_TEXT = "".join(f"{value}\n" for value in B).encode()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", method) as writer:
        for name, data in members.items():
            writer.writestr(name, data)
    return archive.getvalue()


class InputTest(ProgramTest):
    def save(self, name, data):
        (self.folder / name).write_bytes(data)
        return name

    def assert_counts(self, *words, warning=r"\A\Z", **settings):
        self.assertRegex(self.solve(*words, "--tol", "1e-12", "-o", "x.mtx", **settings).stderr, warning)
        x = self.read_vectors()[0]
        self.assertEqual([round(value, 6) for value in x], list(range(1, len(x) + 1)))

    def assert_damage_is_refused(self, data, cuts, flips):
        for size in cuts:
            self.refused("truncated", self.save("damaged", data[:size]), *ON_CPU)
        for at in flips:
            self.refused("corrupt", self.save("damaged", data[:at] + bytes([data[at] ^ 4]) + data[at + 1 :]), *ON_CPU)


class NamedFormats(InputTest):
    def test_three_lines_of_whole_numbers(self):
        self.save("A.txt", b"1 1 5\n2 2 1\n3 3 7\n")
        self.assert_counts("A.txt", self.save("b.txt", b"5\n2\n21\n"), "-q", warning="dense 3 x 3.*--format dense")
        self.assert_counts("A.txt", "b.txt", "--format", "triplets")
        self.save("A.txt", b"4 1 2\n1 5 1\n2 1 6\n")
        self.assert_counts("A.txt", self.save("b.txt", b"12\n14\n22\n"), "--format", "dense")

    def test_every_refusal_mentions_the_dense_reading(self):
        b = self.save("b.txt", b"1\n2\n3\n")
        for text in b"4 1 2\n1 5 1\n2 1 6\n", b"4 1 0\n1 4 1\n0 1 4\n":
            for words in [], [b]:
                self.refused("dense 3 x 3.*--format dense", self.save("A.txt", text), *words, "-q", *ON_CPU)
        self.refused("3 values.*dense 3 x 3", self.save("A.txt", b"4 1 1\n1 4 1\n1 1 4\n"), b, *ON_CPU)

    def test_a_name_never_overrides_a_signature(self):
        self.refused("matrix-market, not triplets", self.save("A.mtx", A_TEXT), "--format", "triplets")
        self.refused("without the header", "info", self.save("A.txt", b"1 1 1\n"), "--format", "matrix-market")
        self.refused("Did you mean 'dense'", "A.txt", "--format", "dence")

    def test_an_absent_library_is_named_with_its_package(self):
        for name in "libarchive.so.13", *(f"libmatio.so.{version}" for version in range(11, 15)):
            self.save(name, b"")
        without = environment(LD_LIBRARY_PATH=str(self.folder))
        self.refused("xz.*libarchive-dev", self.save("A.xz", lzma.compress(A_TEXT)), env=without)
        self.refused("MATLAB.*libmatio-dev", self.save("A.mat", b"MATLAB 5.0 MAT-file"), env=without)


@needs_libarchive
class Archives(InputTest):
    def test_compressed_streams(self):
        for compress in lzma.compress, bz2.compress:
            in_two = compress(A_TEXT[:60]) + compress(A_TEXT[60:])
            self.assert_counts(self.save("A", in_two), self.save("b", compress(B_TEXT)))
            data = compress(A_TEXT)
            self.assert_damage_is_refused(data, range(8, len(data), 13), [len(data) // 2])

    @unittest.skipUnless(shutil.which("zstd"), "needs zstd")
    def test_zstd(self):
        data = subprocess.check_output(["zstd"], input=A_TEXT)
        self.assert_counts(self.save("A", data), self.save("b", B_TEXT))
        self.assert_damage_is_refused(data, range(8, len(data), 13), [len(data) // 2])

    def test_zip_archives(self):
        for members in (
            {"b.mtx": B_TEXT, "A.mtx": A_TEXT, "x.mtx": B_TEXT},
            {"Übung/": b"", "Übung/A.txt": A_TEXT, "__MACOSX/Übung/._A.txt": b"\0", "Übung/b.csv": B_TEXT},
            {"K.mtx.xz": lzma.compress(A_TEXT), "README.txt": b"words", "rhs.txt": B_TEXT},
        ):
            for method in zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED:
                self.assert_counts(self.save("system.zip", zipped(members, method)))
        self.assert_counts(self.save("A", zipped({"K.dat": A_TEXT})), self.save("b", zipped({"f.csv": B_TEXT})))

    def test_zip_refusals(self):
        data = zipped({"A.mtx": A_TEXT, "b.mtx": B_TEXT}, zipfile.ZIP_STORED)
        cuts = [*range(8, data.index(b"PK\1\2"), 17), data.index(b"PK\3\4", 4)]
        self.assert_damage_is_refused(data, cuts, [data.index(b"4 4 6") + 4, data.index(B_TEXT)])
        self.refused("several matrices", self.save("z", zipped({"K.mtx": A_TEXT, "M.mtx": A_TEXT})))
        self.refused("spreadsheet", self.save("z", zipped({"[Content_Types].xml": b"<"})))
        self.refused("no matrix", self.save("z", zipped({})))

    def test_bombs(self):
        blank = b"\n" * (48 << 20)
        for data in lzma.compress(blank, preset=0), zipped({"A.mtx": A_TEXT, "unused.png": blank}):
            self.refused("expands beyond the limit", self.save("bomb", data))


@needs_scipy
@needs_libarchive
class NumPyArchives(InputTest):
    def savez(self, **arrays):
        np.savez(self.folder / "system.npz", **arrays)
        return "system.npz"

    def test_every_layout_that_scipy_saves(self):
        a, b = sp.csr_array(np.array(ROWS, float)), self.save("b.txt", B_TEXT)
        layouts = [a, a.tocsc(), a.tocoo(), a.todia(), a.tobsr((2, 2)), a.tobsr((1, 4)), a.T.tobsr((4, 4)).T]
        for matrix in *layouts, sp.csc_matrix(a, dtype=np.float32), a.astype(np.int8), a.astype(complex):
            for compressed in True, False:
                with self.subTest(repr(matrix)):
                    sp.save_npz(self.folder / "A.npz", matrix, compressed=compressed)
                    self.assert_counts("A.npz", b)
        for vector in sp.coo_array(np.array(B)), sp.csc_array(np.array([B]).T):
            sp.save_npz(self.folder / "b.npz", vector)
            self.assert_counts("A.npz", "b.npz")
        members = {"b.txt": B_TEXT, "A.npz": (self.folder / "A.npz").read_bytes()}
        self.assert_counts(self.save("system.zip", zipped(members)))

    def test_named_arrays(self):
        self.assert_counts(self.savez(b=B, M=np.eye(4), A=np.asfortranarray(ROWS), note="text"))
        self.assertNotEqual(self.report(self.savez(K=ROWS, f=B))["warnings"], [])
        self.assert_counts("system.npz", "system.npz", warning="'f' may be a right-hand side")
        a = sp.csr_array(ROWS)
        parts = {"data": a.data, "indices": a.indices, "indptr": a.indptr, "shape": a.shape}
        self.assert_counts(self.savez(**parts, format="csr", b=B))
        self.assert_counts(self.savez(**parts, b=B), "-q", warning="CSR")

    def test_refusals(self):
        self.refused(r"\(A\): .*save_npz", self.savez(A=sp.csr_matrix(ROWS), b=B))
        self.refused("both 'M' and 'K'", self.savez(K=ROWS, M=ROWS))
        self.refused(r"\(b\): value 2 is not a finite", self.savez(A=ROWS, b=[1, np.nan, 3, 4]))
        good = {"format": "csr", "data": [1.0, 2], "indices": [0, 1], "indptr": [0, 1, 2], "shape": [2, 2]}
        for change, message in (
            ({"indices": [0, 2]}, "outside the range"),
            ({"indptr": [0, 1, 1 << 40]}, "row start 3"),
            ({"shape": [1 << 30, 1 << 30]}, "row starts"),
            ({"data": [1, complex(0, np.inf)]}, "not a finite"),
            ({"format": "coo"}, "lacks 'row'"),
        ):
            self.refused(message, self.savez(**{**good, **change}))


@needs_matio
class MatlabFiles(InputTest):
    def savemat(self, variables, **options):
        scipy.io.savemat(self.folder / "system.mat", variables, **options)
        return "system.mat"

    @needs_scipy
    def test_version_5(self):
        a, b = sp.csc_matrix(np.array(ROWS, float)), np.array([B], float).T
        problem = {"title": "text", "A": a, "aux": {"M": a}, "b": sp.csc_matrix(b), "Zeros": a}
        for variables in (
            {"note": "text", "M": np.eye(4), "b": b, "A": a},
            {"K": np.array(ROWS, np.int16), "b": b.T.astype(np.float32)},
            {"A": a.astype(complex), "b": b.astype(complex)},
            {"Problem": problem},
        ):
            for compressed in True, False:
                self.assert_counts(self.savemat(variables, do_compression=compressed))
        with open(self.folder / "system.mat") as piped:
            self.assert_counts("-", stdin=piped)
        self.assert_counts(self.save("A.mtx", A_TEXT), self.savemat({"f": b, "tol": 1e-8}))

    @needs_scipy
    def test_refusals(self):
        a = sp.csc_matrix(np.array(ROWS, float))
        self.refused("both 'K' and 'M'", self.savemat({"K": a, "M": a}))
        self.refused(r"\(A\): .*no numeric array", self.savemat({"A": "text"}))
        self.refused("logical", self.savemat({"A": np.eye(2, dtype=bool)}))
        self.refused("version 4", self.savemat({"A": a}, format="4"))
        for compressed in True, False:
            data = (self.folder / self.savemat({"A": a}, do_compression=compressed)).read_bytes()
            self.assert_damage_is_refused(data, range(100, len(data), 9), [len(data) - 9] * compressed)

    def test_a_bomb(self):
        packed = zlib.compress(bytes(48 << 20))
        header = b"MATLAB 5.0 MAT-file".ljust(124) + b"\0\1IM" + struct.pack("<2I", 15, len(packed))
        self.refused("expands beyond the limit", self.save("bomb.mat", header + packed))

    def test_version_7_3(self):
        compiler = shlex.split(os.environ.get("CC", "cc"))
        probe = subprocess.run([*compiler, "-E", "-"], input=b"#include <matio.h>", capture_output=True, check=False)
        if probe.returncode:
            self.skipTest("needs matio's headers")
        subprocess.check_call([*compiler, f"-I{ROOT}", ROOT / "tests/cli/matlab_73.c", "-lmatio"], cwd=self.folder)
        subprocess.check_call([self.folder / "a.out"], cwd=self.folder)
        for name in "system.mat", "problem.mat":
            self.assert_counts(name)
            with open(self.folder / name) as piped:
                self.assert_counts("-", stdin=piped)
            data = (self.folder / name).read_bytes()
            self.assert_damage_is_refused(data, [600, len(data) - 8], [])
