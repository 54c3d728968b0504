// The public calls for files and generators.
#include "matrices/generate.h"
#include "matrices/io/output/document.h"
#include "matrices/io/output/suffix.h"
#include "matrices/io/read.h"
#include "matrices/io/write.h"
#include "matrices/statistics.h"
#include "runtime/memory.h"
#include "solver/api/arguments.h"

#include <stdlib.h>

struct cgsolve_vectors {
    Dense dense;
    bool ambiguous;
    Warnings warnings;
};

struct cgsolve_matrix {
    Content content;
    cgsolve_vectors rhs; // borrows the content's
    Warnings warnings;
};

static bool check_given(Error *error, const void *pointer, const char *name) {
    if (!pointer)
        fail(error, STATUS_BAD_ARGUMENT, "%s is NULL", name);
    return pointer != NULL;
}

static bool check_threads(Error *error, int64_t threads) {
    return check_range(error, "", "threads", threads, MOST_THREADS);
}

static bool check_dimension(Error *error, const char *name, int64_t size) {
    return size == 0 ? fail(error, STATUS_BAD_ARGUMENT, "%s is 0, but must be positive", name)
                     : check_range(error, "", name, size, MAX_DIMENSION);
}

// Reads vectors of `rows` rows, or a matrix where that is 0.
static bool read_input(const char *path, int64_t rows, bool any_length, const cgsolve_read_options *given,
                       Content *content, Warnings *warnings, Error *error) {
    cgsolve_read_options options = CGSOLVE_INIT(cgsolve_read_options);
    size_t first_size = offsetof(cgsolve_read_options, progress_data) + sizeof options.progress_data;
    if (!check_given(error, path, "path") ||
        (given && !read_sized(&options, sizeof options, given, first_size, "cgsolve_read_options", error)) ||
        !check_threads(error, options.threads) ||
        !check_range(error, "", "format", options.format, FILE_FORMATS - 1))
        return false;
    Reader reader = {.threads = (int)options.threads,
                     .vector_rows = rows,
                     .any_length = any_length,
                     .progress = options.progress,
                     .progress_data = options.progress_data,
                     .error = error,
                     .warnings = warnings,
                     .format = (FileFormat)options.format};
    return read_path(path, &reader, content);
}

static bool make_writer(const char *path, const cgsolve_write_options *given, Writer *writer, Error *error) {
    cgsolve_write_options options = CGSOLVE_INIT(cgsolve_write_options);
    size_t first_size = offsetof(cgsolve_write_options, progress_data) + sizeof options.progress_data;
    bool ok =
        check_given(error, path, "path") &&
        (!given || read_sized(&options, sizeof options, given, first_size, "cgsolve_write_options", error)) &&
        check_threads(error, options.threads);
    *writer = (Writer){(int)options.threads, options.progress, options.progress_data, error};
    return ok;
}

const char *cgsolve_file_format_name(cgsolve_file_format format) {
    return file_format_name((int)format);
}

static const char *warning_at(const Warnings *warnings, int index) {
    return index >= 0 && index < warnings->count ? warnings->text[index] : NULL;
}

cgsolve_status cgsolve_matrix_read(const char *path, const cgsolve_read_options *options,
                                   cgsolve_matrix **matrix, cgsolve_error *out) {
    Error error = {0};
    if (!matrix)
        return refuse_null("matrix", out);
    cgsolve_matrix *made = host_zeroed(&error, 1, sizeof *made);
    *matrix =
        made && read_input(path, 0, false, options, &made->content, &made->warnings, &error) ? made : NULL;
    if (*matrix)
        made->rhs.dense = made->content.rhs;
    else
        free(made);
    return report_error(&error, out);
}

void cgsolve_matrix_destroy(cgsolve_matrix *matrix) {
    if (matrix)
        content_free(&matrix->content);
    free(matrix);
}

void cgsolve_matrix_view(const cgsolve_matrix *matrix, cgsolve_sparse *view) {
    Csr a = matrix ? matrix->content.sparse : (Csr){0};
    cgsolve_sparse full = {.size = sizeof full,
                           .rows = a.rows,
                           .columns = a.columns,
                           .nnz = a.nnz,
                           .row = a.row_start,
                           .column = a.column,
                           .values = a.value,
                           .format = CGSOLVE_CSR,
                           .row_type = CGSOLVE_INT64,
                           .column_type = CGSOLVE_INT32,
                           .value_type = CGSOLVE_FLOAT64,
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

cgsolve_status cgsolve_matrix_write_with(const cgsolve_matrix *matrix, const char *path,
                                         const cgsolve_write_options *options, cgsolve_error *out) {
    Error error = {0};
    Writer writer;
    if (check_given(&error, matrix, "matrix") && make_writer(path, options, &writer, &error))
        write_matrix(path, &matrix->content.sparse, &writer);
    return report_error(&error, out);
}

cgsolve_status cgsolve_matrix_write(const cgsolve_matrix *matrix, const char *path, int threads,
                                    cgsolve_error *out) {
    cgsolve_write_options options = {.size = sizeof options, .threads = threads};
    return cgsolve_matrix_write_with(matrix, path, &options, out);
}

const char *cgsolve_generator_name(int index) {
    return generator_name(index);
}

const char *cgsolve_generator_description(int index) {
    return generator_description(index);
}

static cgsolve_matrix_info summarise(const Csr *a, const CsrFacts *facts, int threads) {
    enum { SOLVE_VECTORS = 9 };
    CsrStatistics figures = csr_statistics(a, facts, threads);
    return (cgsolve_matrix_info){
        .size = sizeof(cgsolve_matrix_info),
        .symmetric = facts->symmetric,
        .one_triangle = a->rows == a->columns && (figures.reach_below > 0) != (figures.reach_above > 0),
        .positive_diagonals = facts->positive_diagonals,
        .negative_diagonals = facts->negative_diagonals,
        .zero_diagonals = facts->zero_diagonals,
        .dominant_rows = facts->dominant_rows,
        .empty_rows = facts->empty_rows,
        .shortest_row = figures.shortest_row,
        .median_row = figures.median_row,
        .longest_row = facts->longest_row,
        .bandwidth = max64(figures.reach_below, figures.reach_above),
        .frobenius_norm = figures.frobenius_norm,
        .largest_magnitude = facts->largest_magnitude,
        .solve_bytes = a->nnz * (int64_t)(sizeof *a->column + sizeof *a->value) +
                       a->rows * (int64_t)(sizeof *a->row_start + SOLVE_VECTORS * sizeof(double)),
    };
}

cgsolve_status cgsolve_matrix_inspect(const cgsolve_matrix *matrix, int threads, cgsolve_matrix_info *info,
                                      cgsolve_error *out) {
    Error error = {0};
    bool usable = check_given(&error, matrix, "matrix") && check_given(&error, info, "info") &&
                  check_threads(&error, threads);
    Device *device = usable ? device_open_cpu(threads, &error) : NULL;
    if (!device)
        return report_error(&error, out);
    CsrFacts facts;
    if (csr_inspect(device, &matrix->content.sparse, &facts)) {
        cgsolve_matrix_info full = summarise(&matrix->content.sparse, &facts, threads);
        write_sized(info, &full, sizeof full);
    }
    error = device->error;
    device_close(device);
    return report_error(&error, out);
}

static cgsolve_status read_columns(const char *path, int64_t rows, bool any_length,
                                   const cgsolve_read_options *options, cgsolve_vectors **vectors,
                                   cgsolve_error *out) {
    Error error = {0};
    Content content;
    if (!vectors)
        return refuse_null("vectors", out);
    cgsolve_vectors *made =
        check_dimension(&error, "rows", rows) ? host_zeroed(&error, 1, sizeof *made) : NULL;
    *vectors =
        made && read_input(path, rows, any_length, options, &content, &made->warnings, &error) ? made : NULL;
    if (*vectors) {
        made->dense = content.dense;
        made->ambiguous = content.ambiguous;
    } else {
        free(made);
    }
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

const double *cgsolve_vectors_values(const cgsolve_vectors *vectors) {
    return vectors ? vectors->dense.values : NULL;
}

const char *cgsolve_vectors_warning(const cgsolve_vectors *vectors, int index) {
    return vectors ? warning_at(&vectors->warnings, index) : NULL;
}

int cgsolve_vectors_ambiguous(const cgsolve_vectors *vectors) {
    return vectors && vectors->ambiguous;
}

cgsolve_status cgsolve_vectors_write_with(const char *path, const double *values, int64_t rows,
                                          int64_t columns, const cgsolve_write_options *options,
                                          cgsolve_error *out) {
    Error error = {0};
    Writer writer;
    if (make_writer(path, options, &writer, &error) && check_given(&error, values, "values") &&
        check_dimension(&error, "rows", rows) && check_dimension(&error, "columns", columns))
        write_vectors(path, values, (int32_t)rows, (int32_t)columns, &writer);
    return report_error(&error, out);
}

cgsolve_status cgsolve_vectors_write(const char *path, const double *values, int64_t rows, int64_t columns,
                                     int threads, cgsolve_error *out) {
    cgsolve_write_options options = {.size = sizeof options, .threads = threads};
    return cgsolve_vectors_write_with(path, values, rows, columns, &options, out);
}

cgsolve_status cgsolve_file_write_with(const char *path, void (*print)(FILE *, const void *),
                                       const void *data, const cgsolve_write_options *options,
                                       cgsolve_error *out) {
    Error error = {0};
    Writer writer;
    if (path && !print)
        return refuse_null("print", out);
    if (make_writer(path, options, &writer, &error) && check_suffix(path, OUTPUT_ANY, &error))
        write_printed(path, print, data, &writer);
    return report_error(&error, out);
}

cgsolve_status cgsolve_file_write(const char *path, void (*print)(FILE *, const void *), const void *data,
                                  cgsolve_error *out) {
    return cgsolve_file_write_with(path, print, data, NULL, out);
}

cgsolve_status cgsolve_file_check_suffix(const char *path, cgsolve_content content, cgsolve_error *out) {
    Error error = {0};
    if (check_given(&error, path, "path") && check_range(&error, "", "content", content, OUTPUT_KINDS - 1))
        check_suffix(path, (OutputKind)content, &error);
    return report_error(&error, out);
}

cgsolve_status cgsolve_file_check(const char *path, char *replaced, size_t room, cgsolve_error *out) {
    Error error = {0};
    Writer writer = {.error = &error};
    Destination destination;
    if (!path || (room && !replaced))
        return refuse_null(path ? "replaced" : "path", out);
    if (destination_open(&destination, path, true, &writer))
        destination_close(&destination, false);
    (void)snprintf(replaced, room, "%s", destination.target);
    return report_error(&error, out);
}
