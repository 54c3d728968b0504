// Files that people give by accident, or in formats that we don't read.
#include "matrices/io/formats/formats.h"

#define MAGIC(bytes) bytes, sizeof(bytes) - 1
#define UNPACK(tool) "; unpack it first, or pipe it in: " tool " FILE | cgsolve -"
#define MAT_FILE                                                                                             \
    "a MATLAB .mat file; take the Matrix Market download, or convert it with scipy.io.loadmat and mmwrite"

static const struct {
    const char *magic;
    size_t length;
    const char *description;
} UNSUPPORTED[] = {
    {MAGIC("version https://git-lfs"), "a Git LFS pointer, not the data; run 'git lfs pull'"},
    {MAGIC("/annex/objects/"), "a git-annex pointer, not the data; run 'git annex get'"},
    {MAGIC("BZh"), "compressed with bzip2" UNPACK("bzcat")},
    {MAGIC("\3757zXZ"), "compressed with xz" UNPACK("xzcat")},
    {MAGIC("\x28\xb5\x2f\xfd"), "compressed with zstd" UNPACK("zstdcat")},
    {MAGIC("\x04\x22\x4d\x18"), "compressed with lz4" UNPACK("lz4cat")},
    {MAGIC("\x1f\x9d"), "compressed with Unix compress" UNPACK("zcat")},
    {MAGIC("7z\xbc\xaf"), "a 7-Zip archive; unpack it first"},
    {MAGIC("Rar!"), "a RAR archive; unpack it first"},
    {MAGIC("PK\3\4"), "a zip archive (as .npz and .xlsx files are); unpack it, or save the data with "
                      "scipy.io.mmwrite or as CSV"},
    {MAGIC("\xd0\xcf\x11\xe0"), "an Office document; save the data as CSV"},
    {MAGIC("MATLAB 5.0 MAT-file"), MAT_FILE},
    {MAGIC("MATLAB 7.3 MAT-file"), MAT_FILE},
    {MAGIC("\x89HDF"), "an HDF5 file; export the data as Matrix Market"},
    {MAGIC("\0\x12\x7b"), "a PETSc binary file; export it with the viewer format ascii_matrixmarket"},
    {MAGIC("%%NVAMGBinary"), "an AMGX binary file; write it with matrix_writer=matrixmarket"},
    {MAGIC("%PDF-"), "a PDF document, not a matrix; check the download link"},
    {MAGIC("{\\rtf"), "a rich-text document; save it as plain text"},
};

bool check_supported(const Reader *reader, Span start) {
    if (start.start == start.end)
        return refuse(reader, 0, "the file is empty; download or write it again");
    for (size_t k = 0; k < sizeof UNSUPPORTED / sizeof *UNSUPPORTED; k++)
        if ((size_t)span_length(start) >= UNSUPPORTED[k].length &&
            memcmp(start.start, UNSUPPORTED[k].magic, UNSUPPORTED[k].length) == 0)
            return refuse(reader, 0, "this is %s", UNSUPPORTED[k].description);
    while (start.start < start.end && (is_blank(*start.start) || is_line_end(*start.start)))
        start.start++;
    if (span_length(start) > 1 && *start.start == '<' &&
        (is_letter(start.start[1]) || is_one_of(start.start[1], "!?")))
        return refuse(
            reader, 0,
            "this is a web page (HTML or XML), not the data; download the file from its direct link");
    return true;
}
