#include "cli/commands/writing.h"

#include "cli/job/progress.h"
#include "cli/peers/peers.h"
#include "cli/system/console.h"
#include "cli/system/launcher.h"
#include "cli/system/output.h"
#include "cli/system/process.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

/* After a signal, a file that is nearly done may finish, and each later one gets time enough to be small. */
#define SECONDS_TO_FINISH 0.3
#define SECONDS_FOR_A_SMALL_FILE 0.1

static int earlier_interrupts;

void writing_begin(void) {
    earlier_interrupts = process_interrupts();
    process_allow_interrupts(earlier_interrupts + 2); /* one stops x, and the next its rescue */
}

void writing_end(void) {
    console_clear_status();
    process_allow_interrupts(process_interrupts());
}

int graver_status(int first, int second) {
    return first == EXIT_DONE || second == EXIT_FAILED ? second : first;
}

typedef struct {
    const char *path;
    int ignored_interrupts;
    double started;
    bool cancelled;
    cgsolve_write_options options;
    cgsolve_error error;
} file_writing;

static int monitor_write(int64_t done, int64_t total, void *data) {
    file_writing *file = data;
    double now = process_seconds();
    if (!is_standard_stream(file->path))
        progress_of_write(file->path, done, total, now - file->started);
    else if (!reaches_terminal(STDOUT_FILENO))
        progress_of_write("standard output", done, total, now - file->started);
    file->cancelled = process_interrupts() > file->ignored_interrupts &&
                      now > process_interrupt_seconds() + SECONDS_TO_FINISH &&
                      now > file->started + SECONDS_FOR_A_SMALL_FILE;
    return file->cancelled;
}

static void start(file_writing *file, const char *path, int threads) {
    console_clear_status();
    *file = (file_writing){path, earlier_interrupts, process_seconds(),
                           .options = {sizeof file->options, threads, monitor_write, .progress_data = file}};
}

static int finish(const file_writing *file, cgsolve_status status) {
    console_clear_status();
    if (status == CGSOLVE_OK)
        return EXIT_DONE;
    return complain(file->cancelled ? EXIT_INTERRUPTED : EXIT_FAILED, "%s", file->error.message);
}

int write_matrix_file(const char *path, const cgsolve_matrix *matrix, int threads) {
    file_writing file;
    start(&file, path, threads);
    return finish(&file, cgsolve_matrix_write_with(matrix, path, &file.options, &file.error));
}

static int write_values(file_writing *file, vector_block vectors) {
    file->options.is_complex = vectors.is_complex;
    file->options.ranks = peers_handle();
    cgsolve_status status = cgsolve_vectors_write_with(file->path, vectors.values, vectors.rows,
                                                       vectors.columns, &file->options, &file->error);
    file->cancelled = status == CGSOLVE_OUTPUT_FAILED && peers_any(file->cancelled);
    return finish(file, status);
}

int write_vector_file(const char *path, vector_block vectors, int threads) {
    file_writing file;
    start(&file, path, threads);
    return write_values(&file, vectors);
}

int write_printed_file(const char *path, void (*print)(FILE *stream, const void *data), const void *data) {
    file_writing file;
    start(&file, path, 1);
    return finish(&file, cgsolve_file_write_with(path, print, data, &file.options, &file.error));
}

static bool is_replaced(const char *path) {
    char replaced[PATH_MAX];
    return peers_any(peers_rank() == 0 &&
                     cgsolve_file_check(path, replaced, sizeof replaced, NULL) == CGSOLVE_OK && replaced[0]);
}

int write_solution_file(const char *path, vector_block x, int threads) {
    int status = write_vector_file(path, x, threads);
    if (status != EXIT_INTERRUPTED || !is_replaced(path))
        return status;
    char *rescue = must_print("%s.interrupted.npy", path);
    file_writing file;
    start(&file, rescue, threads);
    file.ignored_interrupts = process_interrupts();
    if (write_values(&file, x) == EXIT_DONE)
        complain(status, "x is kept in %s, which --x0 takes", rescue);
    free(rescue);
    return status;
}
