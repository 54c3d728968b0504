"""Write small seed inputs for the fuzz targets: seeds.py FOLDER."""

import gzip
import io
import struct
import sys
import tarfile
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
    yield b"title\nrhsrd case     r 3 2 6\n(2(1X,ES9.2E2))\n1. 2.\n3.\n4. 5.\n6.\n"
    yield b"title\nrhsrs case     r 3 1 1\n(2I2) (1I2) (1G9.2)\n 1 2\n 3\n1.5\n"


def npy_files() -> Iterator[bytes]:
    for kind, packing in (("<f8", "<6d"), (">f4", ">6f"), ("<f2", "<6e"), ("<i2", "<6h"), ("|u1", "6B")):
        for order in (True, False):
            header = f"{{'descr': '{kind}', 'fortran_order': {order}, 'shape': (3, 2), }}\n".encode()
            yield b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + struct.pack(packing, *range(6))
    header = b"{'descr': '<c16', 'fortran_order': False, 'shape': (3,), }\n"
    yield b"\x93NUMPY\2\0" + struct.pack("<I", len(header)) + header + struct.pack("<6d", 1, 0, 2, 0, 3, 0)


def tar(members: dict[str, bytes], layout: int = tarfile.USTAR_FORMAT) -> bytes:
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w", format=layout) as writer:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            writer.addfile(member, io.BytesIO(data))
        length = archive.tell() + tarfile.BLOCKSIZE
    return archive.getvalue()[:length]


def wrapped_files() -> Iterator[bytes]:
    bundle = tar({"m/m_b.mtx": VECTOR, "m/m.mtx": MATRIX})
    yield from (bundle, gzip.compress(bundle), gzip.compress(gzip.compress(VECTOR, 0), 0))
    yield gzip.compress(MATRIX[:50]) + gzip.compress(MATRIX[50:]) + bytes(4)
    yield tar({"a_x.mtx": VECTOR, "a.mtx.gz": gzip.compress(MATRIX), "b.mtx": tar({"c.mtx": VECTOR})})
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
        "wrappers": wrapped_files,
    }
    for parser, make in makers.items():
        (folder / parser).mkdir(parents=True, exist_ok=True)
        for number, data in enumerate(make()):
            for rows in (0, ROWS):
                (folder / parser / f"seed-{number}-{rows}").write_bytes(bytes([REPAIR_CHECKSUMS | rows]) + data)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
