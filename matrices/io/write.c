#include "matrices/io/write.h"

#include "matrices/io/output/document.h"
#include "matrices/io/output/suffix.h"
#include "matrices/io/ranks/write.h"
#include "matrices/io/text/complex_text.h"
#include "matrices/mmio.h"
#include "matrices/search.h"
#include "matrices/values.h"

#include <inttypes.h>

enum { HEADER_ROOM = 128, INDEX_ROOM = 14 };

typedef struct {
    const double *values;
    int64_t rows, columns;
    char separator;
    bool is_complex;
} ValueTable;

static const char *field_name(bool is_complex) {
    return is_complex ? "complex" : "real";
}

// Ends a line of Matrix Market.
static char *format_value(char *to, const double *values, bool is_complex, int64_t k) {
    to = write_double(to, values[k * value_parts(is_complex)]);
    if (is_complex) {
        *to++ = ' ';
        to = write_double(to, values[2 * k + 1]);
    }
    *to++ = '\n';
    return to;
}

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
        to = format_value(to, a->value, a->is_complex, k);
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
                   "%s matrix coordinate %s general\n%" PRId64 " %" PRId64 " %" PRId64 "\n",
                   MatrixMarketBanner, field_name(a->own.is_complex), a->rows, a->columns, a->nnz);
    Document document = {
        header,         strlen(header),
        a->own.nnz,     (size_t)(2 * INDEX_ROOM + (NUMBER_ROOM + 1) * value_parts(a->own.is_complex)),
        format_entries, a,
        .runs = 1};
    return write_as(OUTPUT_MATRIX, path, &document, writer);
}

bool write_matrix(const char *path, const Csr *a, const Writer *writer) {
    const CsrPart whole = whole_as_part(*a);
    return write_matrix_part(path, &whole, writer);
}

static char *format_array(const void *data, int64_t first, int64_t end, char *to) {
    const ValueTable *table = data;
    for (int64_t k = first; k < end; k++)
        to = format_value(to, table->values, table->is_complex, k);
    return to;
}

// In CSV a whole number gets a point, since "1,5" could be read as one number. NumPy and MATLAB both read
// 1+2j.
static char *format_table(const void *data, int64_t first, int64_t end, char *to) {
    const ValueTable *table = data;
    for (int64_t k = first; k < end; k++) {
        int64_t row = k / table->columns, column = k % table->columns;
        char *start = to;
        const Complex value = get_value(table->values, table->is_complex, row + column * table->rows);
        to = table->is_complex ? write_complex(to, value, 'j') : write_double(to, real_part(value));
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
    const ValueTable *table = data;
    size_t bytes = (size_t)(end - first) * value_bytes(table->is_complex);
    return bytes ? (char *)memcpy(to, table->values + first * value_parts(table->is_complex), bytes) + bytes
                 : to;
}

// Version 1.0: ten bytes that end with the length of the dictionary, which blanks pad to a multiple of 64.
static void npy_header(char header[HEADER_ROOM], int64_t rows, int columns, bool is_complex) {
    enum { LEAD_BYTES = 10 };
    static const char LEAD[LEAD_BYTES] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, HEADER_ROOM - LEAD_BYTES, 0};
    char second[INDEX_ROOM + 2] = "";
    if (columns != 1)
        (void)snprintf(second, sizeof second, " %d", columns);
    memcpy(header, LEAD, LEAD_BYTES);
    int used =
        LEAD_BYTES + snprintf(header + LEAD_BYTES, HEADER_ROOM - LEAD_BYTES,
                              "{'descr': '%c%s', 'fortran_order': %s, 'shape': (%" PRId64 ",%s), }",
                              __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<', is_complex ? "c16" : "f8",
                              columns == 1 ? "False" : "True", rows, second);
    memset(header + used, ' ', (size_t)(HEADER_ROOM - used));
    header[HEADER_ROOM - 1] = '\n';
}

static bool write_columns(const char *path, const double *values, bool is_complex, int32_t rows,
                          int32_t columns, const Writer *writer) {
    Span name = span_of(path);
    name.end -= span_ends_with(name, ".gz") ? 3 : 0;
    ValueTable table = {values, (int64_t)rows * columns, 1, ' ', is_complex};
    const int64_t all_rows = ranks_sum(writer->ranks, writer->error, rows);
    char header[HEADER_ROOM] = "";
    Document document = {header,       0,      table.rows,     (is_complex ? COMPLEX_ROOM : NUMBER_ROOM) + 3,
                         format_array, &table, .runs = columns};
    if (span_ends_with(name, ".npy")) {
        npy_header(header, all_rows, columns, is_complex);
        document.header_bytes = HEADER_ROOM;
        document.format = format_raw;
    } else if (span_ends_with(name, ".csv") || span_ends_with(name, ".tsv") || span_ends_with(name, ".txt")) {
        document.runs = 1;
        document.format = format_table;
        table = (ValueTable){values, rows, columns,
                             span_ends_with(name, ".csv")   ? ','
                             : span_ends_with(name, ".tsv") ? '\t'
                                                            : ' ',
                             is_complex};
    } else {
        document.header_bytes =
            (size_t)snprintf(header, sizeof header, "%s matrix array %s general\n%" PRId64 " %d\n",
                             MatrixMarketBanner, field_name(is_complex), all_rows, columns);
    }
    return write_as(OUTPUT_VECTORS, path, &document, writer);
}

bool write_vectors(const char *path, const double *values, int32_t rows, int32_t columns,
                   const Writer *writer) {
    return write_columns(path, values, false, rows, columns, writer);
}

bool write_complex_vectors(const char *path, const double *pairs, int32_t rows, int32_t columns,
                           const Writer *writer) {
    return write_columns(path, pairs, true, rows, columns, writer);
}
