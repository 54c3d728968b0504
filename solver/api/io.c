// The public calls for files and generators.
#include "solver/api/io.h"

#include "matrices/generate.h"
#include "matrices/io/output/document.h"
#include "matrices/io/output/suffix.h"
#include "matrices/io/ranks/read.h"
#include "matrices/io/read.h"
#include "matrices/io/write.h"
#include "matrices/statistics.h"
#include "runtime/memory.h"
#include "runtime/ranks/collectives.h"
#include "runtime/threads.h"
#include "solver/api/arguments.h"
#include "solver/api/import.h"

#include <stdlib.h>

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

// A rank may have none, as long as another has some.
static bool check_rows(Ranks *ranks, Error *error, int64_t rows) {
    return check_range(error, "", "rows", rows, MAX_DIMENSION) &&
           check_dimension(error, "rows", ranks_most(ranks, error, rows)) && error->status == STATUS_OK;
}

// Ranks that run on the same cores share them.
static int threads_on(const Ranks *ranks, int64_t threads) {
    return threads || !ranks || getenv("OMP_NUM_THREADS")
               ? (int)threads
               : (int)max64(1, threads_or_all(0) / ranks->core_sharers);
}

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

static cgsolve_write_options take_write_options(const cgsolve_write_options *given, Error *error) {
    cgsolve_write_options options = CGSOLVE_INIT(cgsolve_write_options);
    size_t first_size = offsetof(cgsolve_write_options, progress_data) + sizeof options.progress_data;
    if (given)
        read_sized(&options, sizeof options, given, first_size, "cgsolve_write_options", error);
    return options;
}

// The ranks are set as for a reader.
static bool make_writer(const char *path, const cgsolve_write_options *given, Writer *writer, Error *error) {
    const cgsolve_write_options options = take_write_options(given, error);
    Ranks *ranks = ranks_of_caller(options.ranks, error);
    *writer =
        (Writer){threads_on(ranks, options.threads), options.progress, options.progress_data, error, ranks};
    return check_given(error, path, "path") && check_threads(error, options.threads) &&
           error->status == STATUS_OK;
}

static cgsolve_status report_agreed(Ranks *ranks, Error *error, cgsolve_error *out) {
    ranks_agree(ranks, error);
    return report_error(error, out);
}

cgsolve_status cgsolve_ranks_agree(cgsolve_ranks *ranks, cgsolve_error *own) {
    Error error = {0};
    if (!own)
        fail(&error, STATUS_BAD_ARGUMENT, "error is NULL");
    else if (own->status != CGSOLVE_OK &&
             check_range(&error, "the error's ", "status", own->status, CGSOLVE_CALLBACK_FAILED))
        fail(&error, (Status)own->status, "%.*s", (int)sizeof own->message - 1, own->message);
    return report_agreed(ranks_of_caller(ranks, &error), &error, own);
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

const char *cgsolve_generator_name(int index) {
    return generator_name(index);
}

const char *cgsolve_generator_description(int index) {
    return generator_description(index);
}

static cgsolve_matrix_info summarise(const cgsolve_matrix *matrix, const CsrFacts *facts, int threads,
                                     Error *error) {
    enum { SOLVE_VECTORS = 9 };
    const CsrPart *a = &matrix->part;
    const bool is_complex = a->own.is_complex;
    CsrStatistics figures =
        csr_statistics(a, facts, threads_on(matrix->ranks, threads), matrix->ranks, error);
    return (cgsolve_matrix_info){
        .size = sizeof(cgsolve_matrix_info),
        .symmetric = facts->symmetric && (!is_complex || facts->unconjugated),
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
        .solve_bytes =
            a->nnz * (int64_t)(sizeof *a->own.column + value_bytes(is_complex)) +
            a->rows * (int64_t)(sizeof *a->own.row_start + SOLVE_VECTORS * value_bytes(is_complex)),
        .is_complex = is_complex,
        .hermitian = facts->symmetric && !facts->unconjugated,
    };
}

// The rows are numbered as a solver would number them, which takes a copy.
static void inspect_on_ranks(Device *device, const cgsolve_matrix *matrix, CsrFacts *facts) {
    if (matrix->part.rows != matrix->part.columns) {
        fail(&device->error, STATUS_BAD_INPUT, "ranks can inspect only a square matrix");
        return;
    }
    cgsolve_sparse view = CGSOLVE_INIT(cgsolve_sparse);
    cgsolve_matrix_view(matrix, &view);
    device_join(device, matrix->ranks, TRANSPORT_MPI);
    Csr a = {0};
    Import *import = import_create(device, &view, &a);
    Halo *halo = import ? import_take_halo(import) : NULL;
    import_destroy(import);
    if (halo)
        csr_inspect_rows(device, &a, halo, facts, NULL);
    halo_destroy(halo);
    csr_device_free(device, &a);
}

bool inspect_matrix(const cgsolve_matrix *matrix, int threads, CsrFacts *facts, Error *error) {
    Device *device = device_open_cpu(threads_on(matrix->ranks, threads), error);
    if (!device)
        return false;
    *facts = (CsrFacts){0};
    if (matrix->ranks)
        inspect_on_ranks(device, matrix, facts);
    else
        csr_inspect(device, &matrix->part.own, facts);
    *error = device->error;
    device_close(device);
    return error->status == STATUS_OK;
}

cgsolve_status cgsolve_matrix_inspect(const cgsolve_matrix *matrix, int threads, cgsolve_matrix_info *info,
                                      cgsolve_error *out) {
    Error error = {0};
    CsrFacts facts;
    if (!matrix)
        return refuse_null("matrix", out);
    if (check_given(&error, info, "info") && check_threads(&error, threads) &&
        inspect_matrix(matrix, threads, &facts, &error)) {
        cgsolve_matrix_info full = summarise(matrix, &facts, threads, &error);
        write_sized(info, &full, sizeof full);
    }
    return report_agreed(matrix->ranks, &error, out);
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
