#include "matrices/io/output/suffix.h"

#include "matrices/io/output/destination.h"
#include "matrices/io/text/span.h"

typedef const char *const Suffixes[];

static Suffixes OTHER_COMPRESSION = {".xz", ".bz2", ".zst", ".lz4", ".lzma", ".br", NULL};
static Suffixes FORMATS = {
    ".mtx",    ".mm",   ".npy", ".csv",   ".tsv", ".svg",  ".html", ".htm", // which we write
    ".npz",    ".mat",  ".m",   ".petsc", ".rb",  ".hb",   ".rua",  ".rsa",     ".h5",      ".hdf5",
    ".nc",     ".json", ".xml", ".yaml",  ".xls", ".xlsx", ".ods",  ".parquet", ".feather", ".pkl",
    ".pickle", ".pt",   ".rds", ".jld2",  ".vtk", ".vtu",  ".pdf",  ".png",     ".jpg",     ".jpeg",
    ".gif",    ".eps",  ".md",  ".docx",  ".zip", ".tar",  ".tgz",  ".7z",      NULL};

static const struct {
    const char *const *suffixes;
    const char *remedy;
} KINDS[OUTPUT_KINDS] = {
    [OUTPUT_ANY] = {FORMATS, ""},
    [OUTPUT_VECTORS] =
        {(Suffixes){".mtx", ".mm", ".npy", ".csv", ".tsv", NULL},
         "end the name in .mtx, .npy (for numpy.load), .txt (for MATLAB's load), .csv or .tsv"},
    [OUTPUT_MATRIX] = {(Suffixes){".mtx", ".mm", NULL},
                       "a matrix is written as Matrix Market, so end the name in .mtx"},
    [OUTPUT_CSV] = {(Suffixes){".csv", NULL}, "this is CSV, so end the name in .csv"},
    [OUTPUT_SVG] = {(Suffixes){".svg", NULL}, "this is SVG, so end the name in .svg"},
    [OUTPUT_HTML] = {(Suffixes){".html", ".htm", NULL}, "this is HTML, so end the name in .html"},
};

bool check_suffix(const char *path, OutputKind kind, Error *error) {
    Span name = span_of(path);
    span_drop_suffix(&name, (Suffixes){".gz", NULL});
    Span stem = name;
    const char *remedy = NULL;
    if (span_drop_suffix(&stem, OTHER_COMPRESSION))
        remedy = "end the name in .gz for gzip, or write to - and pipe that into the compressor";
    else if (!span_drop_suffix(&stem, KINDS[kind].suffixes) && span_drop_suffix(&stem, FORMATS))
        remedy = KINDS[kind].remedy;
    return !remedy || destination_is_stream(path) ||
           fail(error, STATUS_BAD_ARGUMENT, "%.700s: can't be written as %.*s; %s", path,
                (int)(name.end - stem.end), stem.end, remedy);
}
