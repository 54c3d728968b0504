#include "cli/job/hints.h"

#include "cli/peers/peers.h"
#include "cli/system/console.h"
#include "cli/system/memory.h"
#include "cli/system/process.h"

#include <inttypes.h>
#include <stdlib.h>

typedef cgsolve_status column_reader(const char *path, int64_t rows, const cgsolve_read_options *options,
                                     cgsolve_vectors **vectors, cgsolve_error *error);

static int read_columns(column_reader *read, const request *asked, const char *path, int64_t rows,
                        cgsolve_vectors **columns) {
    cgsolve_read_options options = {
        .size = sizeof options, .threads = asked->options.threads, .ranks = peers_handle()};
    cgsolve_error error;
    if (read(path, rows, &options, columns, &error) != CGSOLVE_OK)
        return complain_of(&error, NULL);
    for (int i = 0; cgsolve_vectors_warning(*columns, i); i++)
        console_warn("%s", cgsolve_vectors_warning(*columns, i));
    return EXIT_DONE;
}

static int take_marks(hint_files *hints, const char *path, int64_t first_row, const cgsolve_vectors *marks) {
    const int64_t rows = cgsolve_vectors_rows(marks);
    const double *values = cgsolve_vectors_values(marks);
    if (cgsolve_vectors_columns(marks) != 1)
        return complain(EXIT_REFUSED, "%s: the constraints have %" PRId64 " columns, but must have one", path,
                        cgsolve_vectors_columns(marks));
    hints->constraints = must_allocate((size_t)rows, sizeof *hints->constraints);
    for (int64_t i = 0; i < rows; i++) {
        if (values[i] != 0 && values[i] != 1)
            return complain(EXIT_REFUSED,
                            "%s: entry %" PRId64 " is %g; mark each constraint with 1, and other rows with 0",
                            path, first_row + i + 1, values[i]);
        hints->constraints[i] = values[i] == 1;
    }
    return EXIT_DONE;
}

static int read_constraints(hint_files *hints, const request *asked, int64_t first_row, int64_t rows) {
    cgsolve_vectors *marks = NULL;
    int status = read_columns(cgsolve_vectors_read, asked, asked->constraints, rows, &marks);
    if (!status)
        status = peers_agree(take_marks(hints, asked->constraints, first_row, marks));
    cgsolve_vectors_destroy(marks);
    return status;
}

int hints_read(hint_files *hints, const request *asked, int64_t first_row, int64_t rows) {
    int status = EXIT_DONE;
    if (asked->coordinates)
        status = read_columns(cgsolve_table_read, asked, asked->coordinates, rows, &hints->coordinates);
    if (!status && asked->near_null)
        status = read_columns(cgsolve_vectors_read, asked, asked->near_null, rows, &hints->near_null);
    return status || !asked->constraints ? status : read_constraints(hints, asked, first_row, rows);
}

void hints_lend(const hint_files *hints, cgsolve_options *options) {
    options->coordinates = cgsolve_vectors_values(hints->coordinates);
    options->nodes = cgsolve_vectors_rows(hints->coordinates);
    options->dimensions = cgsolve_vectors_columns(hints->coordinates);
    options->near_null = cgsolve_vectors_values(hints->near_null);
    options->near_null_count = cgsolve_vectors_columns(hints->near_null);
    options->constraints = hints->constraints;
}

void hints_release(hint_files *hints) {
    cgsolve_vectors_destroy(hints->coordinates);
    cgsolve_vectors_destroy(hints->near_null);
    free(hints->constraints);
}
