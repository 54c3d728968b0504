// Files that people give by accident, or in formats that we don't read.
#include "matrices/io/formats/formats.h"

#define MAGIC(bytes) bytes, sizeof(bytes) - 1
#define HYPRE_BINARY "a hypre binary file; write it as text, with HYPRE_IJMatrixPrint or HYPRE_IJVectorPrint"

static const struct {
    const char *magic;
    size_t length;
    const char *description;
} UNSUPPORTED[] = {
    {MAGIC("version https://git-lfs"), "a Git LFS pointer, not the data; run 'git lfs pull'"},
    {MAGIC("/annex/objects/"), "a git-annex pointer, not the data; run 'git annex get'"},
    {MAGIC("7z\xbc\xaf"), "a 7-Zip archive; unpack it first"},
    {MAGIC("Rar!"), "a RAR archive; unpack it first"},
    {MAGIC("\xd0\xcf\x11\xe0"), "an Office document; save the data as CSV"},
    {MAGIC("Octave-1-"), "in Octave's binary format; save it with 'save -v7'"},
    {MAGIC("\x89HDF"), "an HDF5 file; export the data as Matrix Market"},
    {MAGIC("\1\0\0\0\0\0\0\0\4\0\0\0\0\0\0\0"), HYPRE_BINARY},
    {MAGIC("\1\0\0\0\0\0\0\0\x08\0\0\0\0\0\0\0"), HYPRE_BINARY},
    {MAGIC("%%NVAMGBinary"), "an AMGX binary file; write it with matrix_writer=matrixmarket"},
    {MAGIC("%PDF-"), "a PDF document, not a matrix; check the download link"},
    {MAGIC("{\\rtf"), "a rich-text document; save it as plain text"},
};

// It has no signature, but begins with five small integers and a name: type, rows, columns, complex, length.
static bool is_matlab_4(Span start) {
    enum { NAME_AT = 20, LAST_TYPE = 52, LONGEST_NAME = 64 };
    return span_length(start) > NAME_AT && unsigned_at(start.start, 4, false) <= LAST_TYPE &&
           unsigned_at(start.start + 12, 4, false) <= 1 &&
           unsigned_at(start.start + 16, 4, false) <= LONGEST_NAME && is_letter(start.start[NAME_AT]);
}

bool check_supported(const Reader *reader, Span start) {
    if (start.start == start.end)
        return refuse(reader, 0, "the file is empty; download or write it again");
    for (size_t k = 0; k < sizeof UNSUPPORTED / sizeof *UNSUPPORTED; k++)
        if (span_starts_with_bytes(start, UNSUPPORTED[k].magic, UNSUPPORTED[k].length))
            return refuse(reader, 0, "this is %s", UNSUPPORTED[k].description);
    if (is_matlab_4(start))
        return refuse(reader, 0, "this is a MATLAB file of version 4; save it with -v7");
    while (start.start < start.end && (is_blank(*start.start) || is_line_end(*start.start)))
        start.start++;
    if (span_length(start) > 1 && *start.start == '<' &&
        (is_letter(start.start[1]) || is_one_of(start.start[1], "!?")))
        return refuse(
            reader, 0,
            "this is a web page (HTML or XML), not the data; download the file from its direct link");
    return true;
}
