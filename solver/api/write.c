// The public calls that write files, or check that they could.
#include "matrices/io/write.h"

#include "matrices/io/output/document.h"
#include "matrices/io/output/suffix.h"
#include "solver/api/arguments.h"
#include "solver/api/contents.h"

static cgsolve_write_options take_write_options(const cgsolve_write_options *given, Error *error) {
    cgsolve_write_options options = CGSOLVE_INIT(cgsolve_write_options);
    size_t first_size = offsetof(cgsolve_write_options, progress_data) + sizeof options.progress_data;
    if (given)
        read_sized(&options, sizeof options, given, first_size, "cgsolve_write_options", error);
    return options;
}

// The ranks are set even on failure, so that all can learn of it.
static bool make_writer(const char *path, const cgsolve_write_options *given, Writer *writer, Error *error) {
    const cgsolve_write_options options = take_write_options(given, error);
    Ranks *ranks = ranks_of_caller(options.ranks, error);
    *writer =
        (Writer){threads_on(ranks, options.threads), options.progress, options.progress_data, error, ranks};
    return check_given(error, path, "path") && check_threads(error, options.threads) &&
           error->status == STATUS_OK;
}

cgsolve_status cgsolve_matrix_write_with(const cgsolve_matrix *matrix, const char *path,
                                         const cgsolve_write_options *options, cgsolve_error *out) {
    Error error = {0};
    Writer writer;
    if (make_writer(path, options, &writer, &error) && check_given(&error, matrix, "matrix") &&
        writer.ranks && writer.ranks != matrix->ranks)
        fail(&error, STATUS_BAD_ARGUMENT, "the matrix was not read on these ranks");
    writer.ranks = matrix && matrix->ranks ? matrix->ranks : writer.ranks;
    if (matrix && error.status == STATUS_OK)
        write_matrix_part(path, &matrix->part, &writer);
    return report_agreed(writer.ranks, &error, out);
}

cgsolve_status cgsolve_matrix_write(const cgsolve_matrix *matrix, const char *path, int threads,
                                    cgsolve_error *out) {
    cgsolve_write_options options = {.size = sizeof options, .threads = threads};
    return cgsolve_matrix_write_with(matrix, path, &options, out);
}

cgsolve_status cgsolve_vectors_write_with(const char *path, const double *values, int64_t rows,
                                          int64_t columns, const cgsolve_write_options *options,
                                          cgsolve_error *out) {
    Error error = {0};
    Writer writer;
    const bool is_complex = take_write_options(options, &error).is_complex != 0;
    if (make_writer(path, options, &writer, &error) &&
        ((writer.ranks && rows == 0) || check_given(&error, values, "values")) &&
        check_rows(writer.ranks, &error, rows) && check_dimension(&error, "columns", columns) &&
        (ranks_most(writer.ranks, &error, 2 * columns + is_complex) == 2 * columns + is_complex ||
         fail(&error, STATUS_BAD_ARGUMENT, "is_complex and columns must be the same on every rank")))
        (is_complex ? write_complex_vectors : write_vectors)(path, values, (int32_t)rows, (int32_t)columns,
                                                             &writer);
    return report_agreed(writer.ranks, &error, out);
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
    if (make_writer(path, options, &writer, &error) &&
        (print || fail(&error, STATUS_BAD_ARGUMENT, "print is NULL")) && own_rank(writer.ranks) == 0 &&
        check_suffix(path, OUTPUT_ANY, &error))
        write_printed(path, print, data, &writer);
    return report_agreed(writer.ranks, &error, out);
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
