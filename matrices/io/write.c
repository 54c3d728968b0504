#include "matrices/io/write.h"

#include "matrices/io/output/document.h"
#include "matrices/io/text/numbers.h"
#include "matrices/mmio.h"
#include "matrices/search.h"

enum { HEADER_ROOM = 128, INDEX_ROOM = 11, ARRAY = -1 };

typedef struct {
    const double *values;
    int32_t rows, columns;
    char separator;
} Columns;

// `nnz` is ARRAY for a dense one.
static bool market_header(Document *document, char header[HEADER_ROOM], int rows, int columns, int64_t nnz,
                          Error *error) {
    MM_typecode code;
    mm_initialize_typecode(&code);
    mm_set_matrix(&code);
    mm_set_real(&code);
    (void)(nnz == ARRAY ? mm_set_array(&code) : mm_set_coordinate(&code));
    FILE *file = fmemopen(header, HEADER_ROOM, "w");
    bool ok = file && mm_write_banner(file, code) == 0 &&
              (nnz == ARRAY ? mm_write_mtx_array_size(file, rows, columns)
                            : mm_write_mtx_crd_size(file, rows, columns, nnz)) == 0;
    if ((file && fclose(file) != 0) || !ok)
        return fail(error, STATUS_NO_MEMORY, "out of host memory while writing a header");
    document->header_bytes = strlen(header);
    return true;
}

static char *format_entries(const void *data, int64_t first, int64_t end, char *to) {
    const Csr *a = data;
    int32_t row = first < end ? row_holding(a->row_start, a->rows, first) : 0;
    for (int64_t k = first; k < end; k++) {
        while (a->row_start[row + 1] <= k)
            row++;
        to = write_index(to, (uint32_t)row + 1);
        *to++ = ' ';
        to = write_index(to, (uint32_t)a->column[k] + 1);
        *to++ = ' ';
        to = write_double(to, a->value[k]);
        *to++ = '\n';
    }
    return to;
}

bool write_matrix(const char *path, const Csr *a, int threads, Error *error) {
    char header[HEADER_ROOM] = "";
    Document document = {header, 0, a->nnz, 2 * INDEX_ROOM + NUMBER_ROOM + 1, format_entries, a};
    return market_header(&document, header, a->rows, a->columns, a->nnz, error) &&
           write_document(path, &document, threads, error);
}

static char *format_list(const void *data, int64_t first, int64_t end, char *to) {
    for (int64_t k = first; k < end; k++) {
        to = write_double(to, ((const Columns *)data)->values[k]);
        *to++ = '\n';
    }
    return to;
}

// In CSV a whole number gets a point, since "1,5" could be read as one number.
static char *format_table(const void *data, int64_t first, int64_t end, char *to) {
    const Columns *table = data;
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
    return bytes ? (char *)memcpy(to, ((const Columns *)data)->values + first, bytes) + bytes : to;
}

// Version 1.0: ten bytes that end with the length of the dictionary, which blanks pad to a multiple of 64.
static void npy_header(char header[HEADER_ROOM], const Columns *table) {
    enum { LEAD_BYTES = 10 };
    static const char LEAD[LEAD_BYTES] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, HEADER_ROOM - LEAD_BYTES, 0};
    char columns[INDEX_ROOM + 2] = "";
    if (table->columns != 1)
        (void)snprintf(columns, sizeof columns, " %d", table->columns);
    memcpy(header, LEAD, LEAD_BYTES);
    int used = LEAD_BYTES + snprintf(header + LEAD_BYTES, HEADER_ROOM - LEAD_BYTES,
                                     "{'descr': '%cf8', 'fortran_order': %s, 'shape': (%d,%s), }",
                                     __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<',
                                     table->columns == 1 ? "False" : "True", table->rows, columns);
    memset(header + used, ' ', (size_t)(HEADER_ROOM - used));
    header[HEADER_ROOM - 1] = '\n';
}

bool write_vectors(const char *path, const double *values, int32_t rows, int32_t columns, int threads,
                   Error *error) {
    Span name = span_of(path);
    name.end -= span_ends_with(name, ".gz") ? 3 : 0;
    Columns table = {values, rows, columns, span_ends_with(name, ".csv") ? ',' : ' '};
    char header[HEADER_ROOM] = "";
    Document document = {header, 0, (int64_t)rows * columns, NUMBER_ROOM + 3, format_list, &table};
    if (span_ends_with(name, ".npy")) {
        npy_header(header, &table);
        document.header_bytes = HEADER_ROOM;
        document.format = format_raw;
    } else if (span_ends_with(name, ".csv") || span_ends_with(name, ".txt")) {
        document.format = format_table;
    } else if (!market_header(&document, header, rows, columns, ARRAY, error)) {
        return false;
    }
    return write_document(path, &document, threads, error);
}
