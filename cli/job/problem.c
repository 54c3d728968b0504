#include "cli/job/problem.h"

#include "cli/job/progress.h"
#include "cli/peers/peers.h"
#include "cli/system/console.h"
#include "cli/system/output.h"
#include "cli/system/process.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    const device_probe *probe;
    const char *name;
    double started;
    bool cancelled;
} read_monitor;

static const char *name_of(const char *path) {
    return is_standard_stream(path) ? "standard input" : path;
}

static int monitor_read(int64_t bytes, int64_t total, void *data) {
    read_monitor *monitor = data;
    double seconds = process_seconds() - monitor->started;
    progress_of_read(monitor->name, bytes, total, seconds);
    monitor->cancelled = monitor->probe->failed; /* no use reading on without a device */
    return monitor->cancelled || process_interrupted();
}

static cgsolve_read_options monitored_read_options(read_monitor *monitor, const problem *input,
                                                   const request *asked, const char *path) {
    *monitor = (read_monitor){.probe = &input->probe, .name = name_of(path), .started = process_seconds()};
    return (cgsolve_read_options){.size = sizeof(cgsolve_read_options),
                                  .threads = asked->options.threads,
                                  .progress = monitor_read,
                                  .progress_data = monitor,
                                  .ranks = peers_handle(),
                                  .allow_complex = 1};
}

/* The exit status of a read that some rank's monitor ended, or else 0. */
static int status_of_cancelling(problem *input, const read_monitor *monitor, const cgsolve_error *error) {
    if (error->status != CGSOLVE_BAD_INPUT)
        return EXIT_DONE;
    if (peers_any(process_interrupted()))
        return EXIT_INTERRUPTED;
    return peers_any(monitor->cancelled) ? probe_finish(&input->probe) : EXIT_DONE;
}

static cgsolve_read_options silent_read_options(const request *asked) {
    return (cgsolve_read_options){.size = sizeof(cgsolve_read_options),
                                  .threads = asked->options.threads,
                                  .ranks = peers_handle(),
                                  .allow_complex = 1};
}

static bool can_read_again(const char *path) {
    struct stat file;
    return peers_any(peers_rank() == 0 && !is_standard_stream(path) &&
                     (stat(path, &file) != 0 || S_ISREG(file.st_mode)));
}

/* Whether the operands make a system when taken the other way round. */
static bool operands_seem_swapped(const request *asked) {
    const char *const *paths = asked->operand;
    if (asked->operands < 2 || !can_read_again(paths[0]) || !can_read_again(paths[1]))
        return false;
    cgsolve_read_options options = silent_read_options(asked);
    cgsolve_matrix *matrix = NULL;
    cgsolve_vectors *vectors = NULL;
    cgsolve_sparse a = CGSOLVE_INIT(cgsolve_sparse);
    if (cgsolve_matrix_read(paths[1], &options, &matrix, NULL) != CGSOLVE_OK)
        return false;
    cgsolve_matrix_view(matrix, &a);
    int64_t rows = peers_combine(a.rows, PEERS_SUM);
    bool swapped = rows == a.columns && rows > 1 &&
                   cgsolve_vectors_read(paths[0], a.rows, &options, &vectors, NULL) == CGSOLVE_OK &&
                   cgsolve_vectors_columns(vectors) < rows;
    cgsolve_vectors_destroy(vectors);
    cgsolve_matrix_destroy(matrix);
    return swapped;
}

static int refuse_swapped(const request *asked) {
    return complain(
        EXIT_REFUSED,
        "%s: this is a right-hand side, and %s is a square matrix: A and b look swapped. Give the "
        "matrix first.",
        asked->operand[0], asked->operand[1]);
}

static int refuse_shape(const problem *input, const request *asked) {
    if (operands_seem_swapped(asked))
        return refuse_swapped(asked);
    char *remedy =
        input->rows == 1 || input->a.columns == 1
            ? must_print("This looks like a vector: give the matrix first, then b.")
            : must_print("For a least squares solution, solve %s, or use LSQR: in Python, "
                         "scipy.sparse.linalg.lsqr(cgsolve.Operator(A), b).",
                         input->rows > input->a.columns ? "A'A x = A'b" : "AA'y = b and take x = A'y");
    complain(EXIT_REFUSED, "%s: the matrix is %" PRId64 " x %" PRId64 ", and a solve needs a square one. %s",
             input->name, input->rows, input->a.columns, remedy);
    free(remedy);
    return EXIT_REFUSED;
}

static int64_t parts_of_entry(const problem *input) {
    return problem_has_complex_matrix(input) ? 2 : 1;
}

/* Most matrices show both sides of the diagonal within their first rows. */
static bool has_one_triangle(const problem *input) {
    const cgsolve_sparse *a = &input->a;
    const int64_t *start = a->row;
    const double *value = a->values;
    const int64_t parts = parts_of_entry(input);
    bool lower = false;
    bool upper = false;
    for (int64_t i = 0; i < a->rows && !(lower && upper); i++) {
        for (int64_t k = start[i]; k < start[i + 1]; k++) {
            const bool nonzero = value[k * parts] != 0 || value[(k + 1) * parts - 1] != 0;
            lower |= problem_column(input, k) < input->first_row + i && nonzero;
            upper |= problem_column(input, k) > input->first_row + i && nonzero;
        }
    }
    return input->rows == a->columns && peers_any(lower) != peers_any(upper);
}

static void pass_on_warning(const char *warning, bool file_is_ambiguous) {
    if (file_is_ambiguous)
        console_warn_urgently(warning);
    else
        console_warn("%s", warning);
}

int problem_read_matrix(problem *input, const request *asked, const char *path) {
    read_monitor monitor;
    cgsolve_read_options options = monitored_read_options(&monitor, input, asked, path);
    cgsolve_error error;
    options.format = asked->format.value[0];
    input->name = name_of(path);
    if (cgsolve_matrix_read(path, &options, &input->matrix, &error) != CGSOLVE_OK) {
        int status = status_of_cancelling(input, &monitor, &error);
        if (status)
            return status;
        bool may_be_b = error.status == CGSOLVE_BAD_INPUT && asked->command != COMMAND_GEN;
        return may_be_b && operands_seem_swapped(asked) ? refuse_swapped(asked) : complain_of(&error, NULL);
    }
    input->a.size = sizeof input->a;
    cgsolve_matrix_view(input->matrix, &input->a);
    input->is_complex = problem_has_complex_matrix(input);
    input->first_row = peers_combine(input->a.rows, PEERS_SUM_BEFORE);
    input->rows = peers_combine(input->a.rows, PEERS_SUM);
    input->nnz = peers_combine(input->a.nnz, PEERS_SUM);
    input->format = must_print("%s", cgsolve_matrix_format(input->matrix));
    for (int i = 0; cgsolve_matrix_warning(input->matrix, i); i++)
        pass_on_warning(cgsolve_matrix_warning(input->matrix, i), cgsolve_matrix_ambiguous(input->matrix));
    input->one_triangle = has_one_triangle(input);
    if (input->one_triangle)
        console_warn(
            "%s: only one triangle is stored, so the matrix is taken as triangular. If it is half of "
            "a symmetric one, its header should say 'symmetric'%s, not 'general'.",
            input->name, input->is_complex ? " or 'hermitian'" : "");
    input->read_seconds = process_seconds() - monitor.started;
    return EXIT_DONE;
}

double *problem_times_ones(const problem *input) {
    const int64_t *start = input->a.row;
    const double *values = input->a.values;
    const int64_t parts = parts_of_entry(input);
    double *sums = must_allocate((size_t)(input->a.rows * parts), sizeof *sums);
    for (int64_t i = 0; i < input->a.rows; i++) {
        for (int64_t part = 0; part < parts; part++) {
            double sum = 0;
            for (int64_t k = start[i]; k < start[i + 1]; k++)
                sum += values[k * parts + part];
            sums[i * parts + part] = sum;
        }
    }
    return sums;
}

static int read_vectors(problem *input, const request *asked, const char *path, cgsolve_vectors **vectors) {
    read_monitor monitor;
    cgsolve_read_options options = monitored_read_options(&monitor, input, asked, path);
    cgsolve_error error;
    if (cgsolve_vectors_read(path, input->a.rows, &options, vectors, &error) != CGSOLVE_OK) {
        int status = status_of_cancelling(input, &monitor, &error);
        return status ? status : complain_of(&error, NULL);
    }
    for (int i = 0; cgsolve_vectors_warning(*vectors, i); i++)
        pass_on_warning(cgsolve_vectors_warning(*vectors, i), cgsolve_vectors_ambiguous(*vectors));
    return EXIT_DONE;
}

/* For free(). */
static double *as_pairs(const double *values, int64_t count) {
    double *pairs = must_allocate((size_t)(2 * count), sizeof *pairs);
    for (int64_t i = 0; i < count; i++) {
        pairs[2 * i] = values[i];
        pairs[2 * i + 1] = 0;
    }
    return pairs;
}

/* For free(): the values, of the problem's kind. Complex ones make it complex, and with it any b it has. */
static double *take_values(problem *input, const cgsolve_vectors *vectors) {
    const bool are_complex = cgsolve_vectors_are_complex(vectors);
    const int64_t columns = cgsolve_vectors_columns(vectors);
    if (are_complex && !input->is_complex && input->b) {
        double *real = input->b;
        input->b = as_pairs(real, input->a.rows * input->columns);
        free(real);
    }
    input->is_complex |= are_complex;
    if (input->is_complex && !are_complex)
        return as_pairs(cgsolve_vectors_values(vectors), input->a.rows * columns);
    return must_copy(cgsolve_vectors_values(vectors), (size_t)(problem_column_length(input) * columns),
                     sizeof(double));
}

static void take_b(problem *input, const cgsolve_vectors *b, const char *origin) {
    input->columns = cgsolve_vectors_columns(b);
    input->b = take_values(input, b);
    input->b_origin = must_print("%s", origin);
    if (problem_has_complex_matrix(input) && !cgsolve_vectors_are_complex(b) && input->columns == 2) {
        char *warning = must_print(
            "%s: its two real columns are two right-hand sides. If they are the real and imaginary "
            "parts of one, write it like 1+2i, or as a complex array.",
            origin);
        console_warn_urgently(warning);
        free(warning);
    }
}

static int make_b(problem *input) {
    input->columns = 1;
    input->b = problem_times_ones(input);
    input->b_origin = must_print("A*1");
    const int64_t length = problem_column_length(input);
    int64_t finite = 0;
    while (finite < length && isfinite(input->b[finite]))
        finite++;
    finite /= parts_of_entry(input);
    int64_t row =
        peers_combine(finite < input->a.rows ? input->first_row + finite : input->rows, PEERS_LEAST);
    if (row < input->rows)
        return complain(EXIT_REFUSED, "%s: the sum of row %lld overflows, so b = A*1 can't be used; give a b",
                        input->name, (long long)row + 1);
    for (int64_t i = 0; i < length && !input->x_is_ones; i++)
        input->x_is_ones = input->b[i] != 0;
    input->x_is_ones = peers_any(input->x_is_ones);
    if (!input->x_is_ones)
        console_warn("%s: every row sums to zero, so b = A*1 is zero and x = 0 solves it. Give a b.",
                     input->name);
    return EXIT_DONE;
}

static bool holds_vectors_too(const problem *input, const request *asked, const char *path) {
    cgsolve_read_options options = silent_read_options(asked);
    cgsolve_vectors *b = NULL;
    bool holds = can_read_again(path) &&
                 cgsolve_vectors_read(path, input->a.rows, &options, &b, NULL) == CGSOLVE_OK &&
                 cgsolve_vectors_columns(b) != input->rows;
    cgsolve_vectors_destroy(b);
    return holds;
}

static int read_b(problem *input, const request *asked) {
    const char *path = asked->operand[1];
    if (!path) {
        if (!cgsolve_matrix_rhs(input->matrix))
            return make_b(input);
        take_b(input, cgsolve_matrix_rhs(input->matrix), "stored with the matrix");
        return EXIT_DONE;
    }
    if (strcmp(path, asked->operand[0]) == 0 && input->rows > 1 && !holds_vectors_too(input, asked, path))
        return complain(EXIT_REFUSED, "%s: the same file is given as the matrix and as the right-hand side",
                        path);
    cgsolve_vectors *b = NULL;
    int status = read_vectors(input, asked, path, &b);
    if (!status)
        take_b(input, b, name_of(path));
    cgsolve_vectors_destroy(b);
    return status;
}

static void repeat_x0(problem *input) {
    const int64_t length = problem_column_length(input);
    double *column = input->x0;
    input->x0 = must_allocate((size_t)(length * input->columns), sizeof *column);
    for (int64_t c = 0; c < input->columns; c++)
        memcpy(input->x0 + c * length, column, (size_t)length * sizeof *column);
    free(column);
}

/* One column may serve for all. */
static int read_x0(problem *input, const request *asked) {
    cgsolve_vectors *x0 = NULL;
    int status = read_vectors(input, asked, asked->x0, &x0);
    if (status)
        return status;
    int64_t columns = cgsolve_vectors_columns(x0);
    if (columns == 1 || columns == input->columns) {
        input->x0 = take_values(input, x0);
        if (columns < input->columns)
            repeat_x0(input);
    } else {
        status = complain(EXIT_REFUSED, "%s: the first guess has %" PRId64 " columns, but b has %" PRId64,
                          name_of(asked->x0), columns, input->columns);
    }
    cgsolve_vectors_destroy(x0);
    return status;
}

static int read_rest_of_system(problem *input, const request *asked) {
    if (input->rows != input->a.columns)
        return refuse_shape(input, asked);
    int status = read_b(input, asked);
    if (!status)
        status = hints_read(&input->hints, asked, input->first_row, input->a.rows);
    return status || !asked->x0 ? status : read_x0(input, asked);
}

static int read_beside_probe(problem *input, const request *asked, bool whole_system) {
    probe_start(&input->probe, &asked->options, whole_system);
    double started = process_seconds();
    int status = problem_read_matrix(input, asked, asked->operand[0]);
    if (!status && whole_system)
        status = read_rest_of_system(input, asked);
    if (status)
        return status;
    input->read_seconds = process_seconds() - started;
    progress_note("Starting the device");
    status = probe_finish(&input->probe);
    input->device_seconds = process_seconds() - started - input->read_seconds;
    return status;
}

int problem_read_operator(problem *input, const request *asked) {
    return read_beside_probe(input, asked, false);
}

int problem_read_system(problem *input, const request *asked) {
    return read_beside_probe(input, asked, true);
}

void problem_drop_matrix(problem *input) {
    cgsolve_matrix_destroy(input->matrix);
    input->matrix = NULL;
    input->a.row = input->a.column = input->a.values = NULL;
}

void problem_release(problem *input) {
    probe_release(&input->probe);
    problem_drop_matrix(input);
    hints_release(&input->hints);
    free(input->format);
    free(input->b);
    free(input->x0);
    free(input->b_origin);
}
