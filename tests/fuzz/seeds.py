"""Write small seed inputs for the fuzz targets: seeds.py FOLDER."""

import gzip
import io
import lzma
import struct
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

ROWS = 3
REPAIR_CHECKSUMS = 128
LOWER = "1 1 4.5\n2 1 -1\n2 2 1.25D+01\n3 3 1.0-100\n"
VALUES = "1.5\n-2e3\n.25\n"


def market(words: str, body: str) -> bytes:
    return f"%%MatrixMarket {words}\n% a comment\n{body}".encode()


MATRIX = market("matrix coordinate real symmetric", "3 3 4\n" + LOWER)
VECTOR = market("matrix array real general", "3 1\n" + VALUES)


def matrix_market_files() -> Iterator[bytes]:
    yield from (MATRIX, VECTOR, MATRIX.replace(b"\n", b"\r\n"))
    yield market("matrix coordinate real general", "3 3 5\n3 3 1 % again\n\n" + LOWER)
    yield market("matrix coordinate double hermitian", "3 3 6\n1 2 -1\n2 3 7\n" + LOWER)
    yield market("matrix coordinate integer skew-symmetric", "3 3 3\n2,1,5\n1;2;-5,0\n3 3 0\n")
    yield market("matrix coordinate pattern general", "3 1 2\n1 1\n3.0e0 1\n")
    yield market("matrix coordinate complex general", "3 2 1\n1 2 1,234 0,5\n")
    yield market("vector coordinate real general", "3 2\n1 5\n3 1e-400\n")
    yield market("matrix array real symmetric", "2 2\n" + VALUES)
    yield market("matrix array real skew-symmetric", "3 3\n" + VALUES)
    yield market("matrix coordinate complex hermitian", "3 3 4\n1 1 2 0\n2 1 1 -1\n1 2 1 1\n2 3 0 4\n")
    yield market("matrix array complex skew-symmetric", "3 3\n1 2\n3 4\n5 6\n")
    yield market("matrix coordinate complex general\n%%AMGX diagonal rhs", "2 2 1\n1 2 3 4\n1 2 3 4\n5 6\n7 8\n")
    general = "matrix coordinate real general\n"
    yield market(general + "%%AMGX diagonal rhs", "3 3 4\n" + LOWER + VALUES + VALUES)
    yield market(general + "%%NVAMG 1 1 rhs solution", f"3 3 4\n{LOWER}3\n{VALUES}0\n")
    yield market(general + "%%AMGX 2 2 base0 diagonal", "2 2 1\n0 1 2\n1 2 3 4\n")


def headerless_files() -> Iterator[bytes]:
    for text in (
        LOWER,
        "3 3 4\n" + LOWER,
        "row,col,value\n" + LOWER.replace(" ", ","),
        VALUES,
        "3\n" + VALUES,
        "1 2\n3",
        "\ufeffload\r1,5\r2,25\r3\r",
        ',a,b\n0,1.5,"2"\n1,3,4\n2,5,\u22126\n',
        "index;b\n1;1,5\n2;2\n3;1,234\n",
        "# dense\n1 2\n3 4\n",
        "nan inf (1+2j) **** <html>",
        " (1.5e+00+-2j)\n-i\n3 - 4im\n",
        "(1,2) ( 3. , 4. )\n(5,6),(7,8)\n",
        "1 1 1+2i\n2 2 3\n",
        "i j re im\n1 1 1 2\n2 2 3 4\n",
    ):
        yield text.encode()


def harwell_boeing_files() -> Iterator[bytes]:
    columns = "  1  3  4  5\n1223\n"
    values = " 0.450E+01-0.100D+01 0.125E 02\n    10.000\n"
    formats = "(4I3)           (4(I1))         (1P,3E10.3)         (3F10.3)\n"
    yield f"title\n4 1 1 2\nrsa 3 3 4 0\n{formats}{columns}{values}".encode()
    yield f"title\n2 1 1 0\npza 3 3 4\n{formats}{columns}".encode()
    yield f"title\n5 1 1 2 1\nRUA 3 3 4 0\n{formats}F 1 0\n{columns}{values}1. 2. 3.\n".encode()
    yield f"title\n7 1 1 2 3\nRUA 3 3 4 0\n{formats}MNN 1 1\n{columns}{values}1 2\n2\n7.\n".encode()
    pairs = "1. 0. 2.\n3. 4. 0.\n5. 0.\n1. 2. 3.\n4. 5. 6.\n"
    yield f"title\n5 1 1 3 1\nCHA 3 3 4 0\n{formats}F 1 0\n{columns}{pairs}".encode()
    yield b"title\nrhsrd case     r 3 2 6\n(2(1X,ES9.2E2))\n1. 2.\n3.\n4. 5.\n6.\n"
    yield b"title\nrhsrs case     r 3 1 1\n(2I2) (1I2) (1G9.2)\n 1 2\n 3\n1.5\n"


def npy_files() -> Iterator[bytes]:
    for kind, packing in (("<f8", "<6d"), (">f4", ">6f"), ("<f2", "<6e"), ("<i2", "<6h"), ("|u1", "6B")):
        for order in (True, False):
            header = f"{{'descr': '{kind}', 'fortran_order': {order}, 'shape': (3, 2), }}\n".encode()
            yield b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + struct.pack(packing, *range(6))
    header = b"{'descr': '<c16', 'fortran_order': False, 'shape': (3,), }\n"
    yield b"\x93NUMPY\2\0" + struct.pack("<I", len(header)) + header + struct.pack("<6d", 1, 0, 2, 0, 3, 4)


def tar(members: dict[str, bytes], layout: int = tarfile.USTAR_FORMAT) -> bytes:
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w", format=layout) as writer:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            writer.addfile(member, io.BytesIO(data))
        length = archive.tell() + tarfile.BLOCKSIZE
    return archive.getvalue()[:length]


def npy(kind: str, shape: tuple[int, ...], data: bytes, *, by_columns: bool = False) -> bytes:
    header = f"{{'descr': '{kind}', 'fortran_order': {by_columns}, 'shape': {shape}, }}\n".encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + data


def small(*numbers: int, shape: tuple[int, ...] = (), by_columns: bool = False) -> bytes:
    return npy("|i1", shape or (len(numbers),), struct.pack(f"{len(numbers)}b", *numbers), by_columns=by_columns)


def npz_files() -> Iterator[bytes]:
    compressed = {"indptr": small(0, 1, 2, 3), "indices": small(2, 0, 1), "data": small(4, 5, 6)}
    layouts = [
        ("csr", compressed),
        ("csc", {**compressed, "b": small(1, 2, 3)}),
        ("bsr", {"indptr": small(0, 2), "indices": small(2, 0), "data": small(*range(6), shape=(2, 3, 1))}),
        ("coo", {"row": small(0, 2), "col": small(1, 1), "data": small(4, 5)}),
        ("coo", {"coords": small(0, 2, 1, 1, shape=(2, 2), by_columns=True), "data": small(4, 5)}),
        ("coo", {"row": small(2), "col": small(1), "data": npy("<c8", (1,), struct.pack("<2f", 1, 2))}),
        ("dia", {"offsets": small(-1, 1), "data": small(*range(6), shape=(2, 3))}),
    ]
    for layout, parts in layouts:
        whole = {**parts, "format": npy("|S3", (), layout.encode()), "shape": small(3, 3)}
        yield tar({f"{name}.npy": data for name, data in whole.items()})
    yield tar({"A.npy": small(*range(9), shape=(3, 3)), "f.npy": small(1, 2, 3), "b.txt": VALUES.encode()})


def petsc_binary_files() -> Iterator[bytes]:
    for integer in "iq":
        vector = struct.pack(f">2{integer}3d", 1211214, 3, 1, 2, 3)
        yield struct.pack(f">11{integer}4d", 1211216, 3, 3, 4, 2, 1, 1, 0, 2, 1, 2, 4, 5, 6, 7) + vector
        yield struct.pack(f">4{integer}9d", 1211216, 3, 3, -1, *range(9)) + vector + vector
        yield struct.pack(f">8{integer}2d2{integer}6d", 1211216, 3, 3, 1, 0, 1, 0, 2, 4, 5, 1211214, 3, *range(6))
        yield struct.pack(f">3{integer}", 1211218, 1, 0) + vector


def petsc_text_files() -> Iterator[bytes]:
    rows = "row 0: (0, 4.)  (2, -1e-07)\nrow 1: (1, 5.)\nrow 2: (1, 1.) (2, 6.5)\n"
    vector = f"Vec Object: b 2 MPI processes\n  type: mpi\nProcess [0]\n{VALUES}"
    size = "%Mat Object: 1 MPI process\n%  type: seqaij\n% Size = 3 3\n"
    for text in (
        f"Mat Object: 1 MPI process\n  type: seqaij\n{rows}{vector}",
        f"Mat Object: 1 MPI process\n  type: seqsbaij\n{rows}",
        "Mat Object: 1 MPI process\n  type: seqdense\n1. 2.\n3. 4.\nVec Object:\n0: 1.\n1: 2. + 1. i\n",
        f"{size}zzz = zeros(4,3);\nzzz = [\n{LOWER}];\n A = spconvert(zzz);\n%Vec Object:\nb = [\n{VALUES}];\n",
        f"{size}A = zeros(3,3);\nA = [\n1 2 3\n4 5 6\n7 8 9\n];\n",
    ):
        yield text.encode()


def hypre_files() -> Iterator[bytes]:
    yield f"1 3 1 3\n{LOWER}".encode()
    yield b"0 1 0 2\n0 0 4.0e+00\n1 2 -1.0e+00\n"
    yield b"0 1 0 1\n0 0 4.0e+00 , 1\n1 1 -1 , 2\n"
    yield b"0 2\n0 1.5\n1 -2\n2 3e1\n"
    yield b"3\n1\n3\n4\n5\n1\n3\n2\n3\n4.5\n-1\n2\n7\n"


def mat_files() -> Iterator[bytes]:
    packed = zlib.compress(bytes(100))
    for order, mark in ("<", b"\0\1IM"), (">", b"\1\0MI"):
        plain = struct.pack(f"{order}2I", 14, 8) + bytes(8)
        yield b"MATLAB 5.0 MAT-file".ljust(124) + mark + plain + struct.pack(f"{order}2I", 15, len(packed)) + packed


def zipped(members: dict[str, bytes]) -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        for name, data in members.items():
            writer.writestr(name, data)
    return archive.getvalue()


def wrapped_files() -> Iterator[bytes]:
    bundle = tar({"m/m_b.mtx": VECTOR, "m/m.mtx": MATRIX})
    yield from (bundle, gzip.compress(bundle), gzip.compress(gzip.compress(VECTOR, 0), 0))
    yield gzip.compress(MATRIX[:50]) + gzip.compress(MATRIX[50:]) + bytes(4)
    yield tar({"a_x.mtx": VECTOR, "a.mtx.gz": gzip.compress(MATRIX), "b.mtx": tar({"c.mtx": VECTOR})})
    yield from (lzma.compress(MATRIX), zipped({"b.txt": VALUES.encode(), "A.dat": MATRIX}))
    for layout in (tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT):
        yield tar({"folder/" * 16 + "m.mtx": MATRIX}, layout)
    for encoding in ("utf-16", "utf-16-be", "utf-32"):
        yield MATRIX.decode().encode(encoding)


def main(folder: Path) -> None:
    makers = {
        "matrix_market": matrix_market_files,
        "headerless": headerless_files,
        "harwell_boeing": harwell_boeing_files,
        "npy": npy_files,
        "npz": npz_files,
        "petsc_binary": petsc_binary_files,
        "petsc_text": petsc_text_files,
        "hypre": hypre_files,
        "mat_integrity": mat_files,
        "wrappers": wrapped_files,
    }
    for parser, make in makers.items():
        (folder / parser).mkdir(parents=True, exist_ok=True)
        for number, data in enumerate(make()):
            for rows in (0, ROWS):
                (folder / parser / f"seed-{number}-{rows}").write_bytes(bytes([REPAIR_CHECKSUMS | rows]) + data)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
