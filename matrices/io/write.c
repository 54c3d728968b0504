#include "matrices/io/write.h"

#include "matrices/io/output/document.h"
#include "matrices/io/output/suffix.h"
#include "matrices/io/ranks/write.h"
#include "matrices/io/text/numbers.h"
#include "matrices/mmio.h"
#include "matrices/search.h"

#include <inttypes.h>

enum { HEADER_ROOM = 128, INDEX_ROOM = 14 };

typedef struct {
    const double *values;
    int64_t rows, columns;
    char separator;
} ValueTable;

static char *format_entries(const void *data, int64_t first, int64_t end, char *to) {
    const CsrPart *part = data;
    const Csr *a = &part->own;
    int32_t row = first < end ? row_holding(a->row_start, a->rows, first) : 0;
    for (int64_t k = first; k < end; k++) {
        while (a->row_start[row + 1] <= k)
            row++;
        to = write_index(to, (uint64_t)(part->first_row + row) + 1);
        *to++ = ' ';
        to = write_index(to, (uint64_t)part_column(part, k) + 1);
        *to++ = ' ';
        to = write_double(to, a->value[k]);
        *to++ = '\n';
    }
    return to;
}

// Only rank 0 opens the path, so it alone can tell a stream from a file.
static bool write_as(OutputKind kind, const char *path, const Document *document, const Writer *writer) {
    if (own_rank(writer->ranks) == 0 && !check_suffix(path, kind, writer->error))
        return ranks_agree(writer->ranks, writer->error);
    return writer->ranks ? write_document_on_ranks(path, document, writer)
                         : write_document(path, document, writer);
}

bool write_matrix_part(const char *path, const CsrPart *a, const Writer *writer) {
    char header[HEADER_ROOM];
    (void)snprintf(header, sizeof header,
                   "%s matrix coordinate real general\n%" PRId64 " %" PRId64 " %" PRId64 "\n",
                   MatrixMarketBanner, a->rows, a->columns, a->nnz);
    Document document = {header, strlen(header), a->own.nnz, 2 * INDEX_ROOM + NUMBER_ROOM + 1, format_entries,
                         a,      .runs = 1};
    return write_as(OUTPUT_MATRIX, path, &document, writer);
}

bool write_matrix(const char *path, const Csr *a, const Writer *writer) {
    const CsrPart whole = whole_as_part(*a);
    return write_matrix_part(path, &whole, writer);
}

// In CSV a whole number gets a point, since "1,5" could be read as one number.
static char *format_table(const void *data, int64_t first, int64_t end, char *to) {
    const ValueTable *table = data;
    for (int64_t k = first; k < end; k++) {
        int64_t row = k / table->columns, column = k % table->columns;
        char *start = to;
        to = write_double(to, table->values[row + column * table->rows]);
        Span number = {start, to};
        if (table->separator == ',' && is_digit(to[-1]) && !span_has(number, '.') && !span_has(number, 'e')) {
            *to++ = '.';
            *to++ = '0';
        }
        *to++ = (char)(column + 1 < table->columns ? table->separator : '\n');
    }
    return to;
}

static char *format_raw(const void *data, int64_t first, int64_t end, char *to) {
    size_t bytes = (size_t)(end - first) * sizeof(double);
    return bytes ? (char *)memcpy(to, ((const ValueTable *)data)->values + first, bytes) + bytes : to;
}

// Version 1.0: ten bytes that end with the length of the dictionary, which blanks pad to a multiple of 64.
static void npy_header(char header[HEADER_ROOM], int64_t rows, int columns) {
    enum { LEAD_BYTES = 10 };
    static const char LEAD[LEAD_BYTES] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, HEADER_ROOM - LEAD_BYTES, 0};
    char second[INDEX_ROOM + 2] = "";
    if (columns != 1)
        (void)snprintf(second, sizeof second, " %d", columns);
    memcpy(header, LEAD, LEAD_BYTES);
    int used = LEAD_BYTES + snprintf(header + LEAD_BYTES, HEADER_ROOM - LEAD_BYTES,
                                     "{'descr': '%cf8', 'fortran_order': %s, 'shape': (%" PRId64 ",%s), }",
                                     __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<',
                                     columns == 1 ? "False" : "True", rows, second);
    memset(header + used, ' ', (size_t)(HEADER_ROOM - used));
    header[HEADER_ROOM - 1] = '\n';
}

bool write_vectors(const char *path, const double *values, int32_t rows, int32_t columns,
                   const Writer *writer) {
    Span name = span_of(path);
    name.end -= span_ends_with(name, ".gz") ? 3 : 0;
    ValueTable table = {values, (int64_t)rows * columns, 1, ' '}; // Matrix Market lists one value a line
    const int64_t all_rows = ranks_sum(writer->ranks, writer->error, rows);
    char header[HEADER_ROOM] = "";
    Document document = {header, 0, table.rows, NUMBER_ROOM + 3, format_table, &table, .runs = columns};
    if (span_ends_with(name, ".npy")) {
        npy_header(header, all_rows, columns);
        document.header_bytes = HEADER_ROOM;
        document.format = format_raw;
    } else if (span_ends_with(name, ".csv") || span_ends_with(name, ".tsv") || span_ends_with(name, ".txt")) {
        document.runs = 1;
        table = (ValueTable){values, rows, columns,
                             span_ends_with(name, ".csv")   ? ','
                             : span_ends_with(name, ".tsv") ? '\t'
                                                            : ' '};
    } else {
        document.header_bytes =
            (size_t)snprintf(header, sizeof header, "%s matrix array real general\n%" PRId64 " %d\n",
                             MatrixMarketBanner, all_rows, columns);
    }
    return write_as(OUTPUT_VECTORS, path, &document, writer);
}
