#include "matrices/io/formats/formats.h"

#include <stdarg.h>

void content_free(Content *content) {
    csr_free(&content->sparse);
    dense_free(&content->dense);
    dense_free(&content->rhs);
    *content = (Content){0};
}

void describe(Content *content, const char *format, ...) {
    size_t used = strlen(content->format);
    va_list values;
    va_start(values, format);
    (void)vsnprintf(content->format + used, sizeof content->format - used, format, values);
    va_end(values);
}

bool content_make_sparse(const Reader *reader, Content *content) {
    Dense *dense = &content->dense;
    bool ok =
        !dense->values || (check_declared_size(reader, content->size_line, dense->rows, dense->columns, 0) &&
                           dense_to_csr(dense, &content->sparse, reader->error));
    dense_free(dense);
    return ok;
}

static bool check_length(const Reader *reader, int64_t line, int64_t wanted, int64_t rows, int64_t columns) {
    if (rows == wanted || (rows == 1 && columns == wanted))
        return true;
    if (rows == 1 || columns == 1)
        return refuse(reader, line,
                      "the vector has %" PRId64 " values, but the matrix has %" PRId64
                      " rows; check that the two files belong together",
                      rows * columns, wanted);
    return refuse(reader, line,
                  "the size is %" PRId64 " x %" PRId64 ", but the matrix has %" PRId64 " rows; %s", rows,
                  columns, wanted,
                  columns == wanted ? "vectors must be columns, so save the transpose"
                                    : "check that the two files belong together");
}

static bool expand_sparse(const Reader *reader, int64_t wanted, Content *content) {
    enum { MOST_ZEROS_AN_ENTRY = 64, FREE_COLUMNS = 16 };
    const Csr *a = &content->sparse;
    if (a->rows == a->columns && a->rows > 1)
        return refuse(reader, content->size_line,
                      "this is a %d x %d sparse matrix where a vector belongs; give the matrix first and the "
                      "right-hand side second, or save these columns as a dense array",
                      a->rows, a->columns);
    if (!check_length(reader, content->size_line, wanted, a->rows, a->columns))
        return false;
    if ((int64_t)a->rows * a->columns > FREE_DIMENSION + FREE_COLUMNS * wanted + MOST_ZEROS_AN_ENTRY * a->nnz)
        return refuse(
            reader, content->size_line,
            "%d nearly empty columns exceed the limit for sparse vectors; save them as a dense array",
            a->columns);
    return dense_from_csr(a, &content->dense, reader->error);
}

bool content_make_columns(const Reader *reader, int64_t rows, Content *content) {
    Dense *dense = &content->dense;
    if (content->rhs.values) {
        dense_free(dense);
        *dense = content->rhs;
        content->rhs = (Dense){0};
    }
    if (reader->any_length)
        rows = dense->values ? dense->rows : content->sparse.rows;
    bool ok = dense->values ? check_length(reader, content->size_line, rows, dense->rows, dense->columns)
                            : expand_sparse(reader, rows, content);
    csr_free(&content->sparse);
    return ok && (dense->rows == rows || dense_transpose(dense, reader->error));
}

bool content_attach_rhs(const Reader *reader, Content *content, Content *b) {
    Error misfit = {0};
    Reader tentative = *reader;
    tentative.error = &misfit;
    if (content_make_columns(&tentative, content->sparse.rows, b)) {
        dense_free(&content->rhs);
        content->rhs = b->dense;
        content->ambiguous |= b->ambiguous;
        b->dense = (Dense){0};
        return true;
    }
    if (misfit.status != STATUS_BAD_INPUT)
        return fail(reader->error, misfit.status, "%s", misfit.message);
    add_warning(reader->warnings, "not used: %s", misfit.message);
    return true;
}
