// The public calls that read or generate matrices and vectors.
#include <stdlib.h>

#include "matrices/generate.h"
#include "matrices/io/ranks/read.h"
#include "matrices/io/read.h"
#include "runtime/memory.h"
#include "runtime/ranks/collectives.h"
#include "solver/api/arguments.h"
#include "solver/api/contents.h"

// The ranks are set even on failure, where the options could be read, so that all can learn of it.
static bool make_reader(const char *path, const cgsolve_read_options *given, Reader *reader, Ranks **ranks,
                        Error *error) {
    cgsolve_read_options options = CGSOLVE_INIT(cgsolve_read_options);
    size_t first_size = offsetof(cgsolve_read_options, progress_data) + sizeof options.progress_data;
    if (given)
        read_sized(&options, sizeof options, given, first_size, "cgsolve_read_options", error);
    *ranks = ranks_of_caller(options.ranks, error);
    *reader = (Reader){.threads = threads_on(*ranks, options.threads),
                       .progress = options.progress,
                       .progress_data = options.progress_data,
                       .error = error,
                       .format = (FileFormat)options.format,
                       .allow_complex = options.allow_complex != 0};
    return check_given(error, path, "path") && check_threads(error, options.threads) &&
           check_range(error, "", "format", options.format, FILE_FORMATS - 1) && error->status == STATUS_OK;
}

const char *cgsolve_file_format_name(cgsolve_file_format format) {
    return file_format_name((int)format);
}

static const char *warning_at(const Warnings *warnings, int index) {
    return index >= 0 && index < warnings->count ? warnings->text[index] : NULL;
}

static bool read_matrix(const char *path, Reader reader, Ranks *ranks, cgsolve_matrix *matrix) {
    reader.warnings = &matrix->warnings;
    if (ranks)
        return read_matrix_on_ranks(ranks, path, &reader, &matrix->part, &matrix->content);
    if (!read_path(path, &reader, &matrix->content))
        return false;
    matrix->part = whole_as_part(matrix->content.sparse);
    matrix->content.sparse = (Csr){0};
    return true;
}

cgsolve_status cgsolve_matrix_read(const char *path, const cgsolve_read_options *options,
                                   cgsolve_matrix **matrix, cgsolve_error *out) {
    Error error = {0};
    Reader reader;
    Ranks *ranks;
    bool usable =
        make_reader(path, options, &reader, &ranks, &error) && check_given(&error, matrix, "matrix");
    cgsolve_matrix *made = usable ? host_zeroed(&error, 1, sizeof *made) : NULL;
    if (!made || !read_matrix(path, reader, ranks, made)) {
        free(made);
        if (matrix)
            *matrix = NULL;
        return report_agreed(ranks, &error, out);
    }
    made->rhs.dense = made->content.rhs;
    made->ranks = ranks;
    if (ranks)
        ranks->holders++;
    *matrix = made;
    return report_error(&error, out);
}

void cgsolve_matrix_destroy(cgsolve_matrix *matrix) {
    if (!matrix)
        return;
    part_free(&matrix->part);
    content_free(&matrix->content);
    ranks_release(matrix->ranks);
    free(matrix);
}

void cgsolve_matrix_view(const cgsolve_matrix *matrix, cgsolve_sparse *view) {
    const CsrPart part = matrix ? matrix->part : (CsrPart){0};
    const Csr a = part.own;
    cgsolve_sparse full = {.size = sizeof full,
                           .rows = a.rows,
                           .columns = part.columns,
                           .nnz = a.nnz,
                           .row = a.row_start,
                           .column = part.wide_column ? (const void *)part.wide_column : a.column,
                           .values = a.value,
                           .format = CGSOLVE_CSR,
                           .row_type = CGSOLVE_INT64,
                           .column_type = part.wide_column ? CGSOLVE_INT64 : CGSOLVE_INT32,
                           .value_type = a.is_complex ? CGSOLVE_COMPLEX128 : CGSOLVE_FLOAT64,
                           .memory = CGSOLVE_HOST};
    write_sized(view, &full, sizeof full);
}

const cgsolve_vectors *cgsolve_matrix_rhs(const cgsolve_matrix *matrix) {
    return matrix && matrix->rhs.dense.values ? &matrix->rhs : NULL;
}

const char *cgsolve_matrix_warning(const cgsolve_matrix *matrix, int index) {
    return matrix ? warning_at(&matrix->warnings, index) : NULL;
}

const char *cgsolve_matrix_format(const cgsolve_matrix *matrix) {
    return matrix ? matrix->content.format : NULL;
}

int cgsolve_matrix_ambiguous(const cgsolve_matrix *matrix) {
    return matrix && matrix->content.ambiguous;
}

const char *cgsolve_generator_name(int index) {
    return generator_name(index);
}

const char *cgsolve_generator_description(int index) {
    return generator_description(index);
}

static cgsolve_status read_columns(const char *path, int64_t rows, bool any_length,
                                   const cgsolve_read_options *options, cgsolve_vectors **vectors,
                                   cgsolve_error *out) {
    Error error = {0};
    Reader reader;
    Ranks *ranks;
    Content content;
    bool usable = make_reader(path, options, &reader, &ranks, &error) &&
                  check_given(&error, vectors, "vectors") && check_rows(ranks, &error, rows);
    cgsolve_vectors *made = usable ? host_zeroed(&error, 1, sizeof *made) : NULL;
    reader.vector_rows = rows;
    reader.any_length = any_length;
    reader.warnings = made ? &made->warnings : NULL;
    if (!made || !(ranks ? read_vectors_on_ranks(ranks, path, &reader, &content)
                         : read_path(path, &reader, &content))) {
        free(made);
        if (vectors)
            *vectors = NULL;
        return report_agreed(ranks, &error, out);
    }
    made->dense = content.dense;
    made->ambiguous = content.ambiguous;
    *vectors = made;
    return report_error(&error, out);
}

cgsolve_status cgsolve_vectors_read(const char *path, int64_t rows, const cgsolve_read_options *options,
                                    cgsolve_vectors **vectors, cgsolve_error *out) {
    return read_columns(path, rows, false, options, vectors, out);
}

cgsolve_status cgsolve_table_read(const char *path, int64_t rows, const cgsolve_read_options *options,
                                  cgsolve_vectors **vectors, cgsolve_error *out) {
    return read_columns(path, rows, true, options, vectors, out);
}

void cgsolve_vectors_destroy(cgsolve_vectors *vectors) {
    if (vectors)
        dense_free(&vectors->dense);
    free(vectors);
}

int64_t cgsolve_vectors_rows(const cgsolve_vectors *vectors) {
    return vectors ? vectors->dense.rows : 0;
}

int64_t cgsolve_vectors_columns(const cgsolve_vectors *vectors) {
    return vectors ? vectors->dense.columns : 0;
}

int cgsolve_vectors_are_complex(const cgsolve_vectors *vectors) {
    return vectors && vectors->dense.is_complex;
}

const double *cgsolve_vectors_values(const cgsolve_vectors *vectors) {
    return vectors ? vectors->dense.values : NULL;
}

const char *cgsolve_vectors_warning(const cgsolve_vectors *vectors, int index) {
    return vectors ? warning_at(&vectors->warnings, index) : NULL;
}

int cgsolve_vectors_ambiguous(const cgsolve_vectors *vectors) {
    return vectors && vectors->ambiguous;
}
