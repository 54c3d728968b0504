#include "matrices/io/formats/formats.h"

#include <stdarg.h>

void content_free(Content *content) {
    csr_free(&content->sparse);
    dense_free(&content->dense);
    dense_free(&content->rhs);
    *content = (Content){0};
}

SharedObject content_size(const Content *content) {
    const Csr *a = &content->sparse;
    if (content->shared.rows)
        return content->shared;
    return content->dense.values ? (SharedObject){content->dense.rows, content->dense.columns, .dense = true,
                                                  .is_complex = content->dense.is_complex}
                                 : (SharedObject){a->rows, a->columns, a->nnz, .is_complex = a->is_complex};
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
    SharedObject size = content_size(content);
    bool ok = !size.dense || (check_declared_size(reader, content->size_line, size.rows, size.columns, 0) &&
                              (content->shared.rows || dense_to_csr(dense, &content->sparse, reader->error)));
    content->shared.dense = false; // the ranks convert their rows when they need them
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
    const SharedObject a = content_size(content);
    if (a.rows == a.columns && a.rows > 1)
        return refuse(reader, content->size_line,
                      "this is a %" PRId64 " x %" PRId64
                      " sparse matrix where a vector belongs; give the matrix first and the "
                      "right-hand side second, or save these columns as a dense array",
                      a.rows, a.columns);
    if (!check_length(reader, content->size_line, wanted, a.rows, a.columns))
        return false;
    if (a.rows * a.columns > FREE_DIMENSION + FREE_COLUMNS * wanted + MOST_ZEROS_AN_ENTRY * a.nnz)
        return refuse(reader, content->size_line,
                      "%" PRId64
                      " nearly empty columns exceed the limit for sparse vectors; save them as a dense array",
                      a.columns);
    return content->shared.rows || dense_from_csr(&content->sparse, &content->dense, reader->error);
}

bool content_make_columns(const Reader *reader, int64_t rows, Content *content) {
    Dense *dense = &content->dense;
    if (content->rhs.values) {
        dense_free(dense);
        *dense = content->rhs;
        content->rhs = (Dense){0};
        content->shared = (SharedObject){0};
    }
    const SharedObject size = content_size(content);
    if (reader->any_length)
        rows = size.rows;
    bool ok = size.dense ? check_length(reader, content->size_line, rows, size.rows, size.columns)
                         : expand_sparse(reader, rows, content);
    csr_free(&content->sparse);
    return ok && (size.rows == rows || dense_transpose(dense, reader->error));
}

bool content_attach_rhs(const Reader *reader, Content *content, Content *b) {
    Error misfit = {0};
    Reader tentative = *reader;
    tentative.error = &misfit;
    if (content_make_columns(&tentative, content_size(content).rows, b)) {
        dense_free(&content->rhs);
        content->rhs = b->dense;
        content->shared_rhs = b->shared;
        content->ambiguous |= b->ambiguous;
        b->dense = (Dense){0};
        return true;
    }
    if (misfit.status != STATUS_BAD_INPUT)
        return fail(reader->error, misfit.status, "%s", misfit.message);
    add_warning(reader->warnings, "not used: %s", misfit.message);
    return true;
}
