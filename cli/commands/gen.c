#include "cli/commands/commands.h"

#include "cli/arguments/words.h"
#include "cli/job/progress.h"
#include "cli/output/problem_report.h"
#include "cli/system/console.h"
#include "cli/system/process.h"

#include <stdlib.h>

static int write_files(const request *asked, const problem *input) {
    int threads = asked->options.threads;
    cgsolve_error error;
    process_defer_interrupts(); /* so that no half-written file is left behind */
    progress_note("Writing");
    cgsolve_status status = cgsolve_matrix_write(input->matrix, asked->output, threads, &error);
    if (status == CGSOLVE_OK && asked->rhs) {
        double *b = problem_times_ones(input);
        status = cgsolve_vectors_write(asked->rhs, b, input->a.rows, 1, threads, &error);
        free(b);
    }
    console_clear_status();
    return status == CGSOLVE_OK ? EXIT_DONE : complain_of(&error, NULL);
}

static void report(const request *asked, const problem *input) {
    if (asked->json) {
        json_writer json = json_start(stdout);
        json_matrix(&json, input);
        json_finish(&json);
    } else if (!asked->quiet) {
        printer to = {.out = request_text_stream(asked)};
        show_matrix(to, input, false);
        if (asked->rhs)
            print_line(to, "b", "A*1, which x = ones solves");
        show_outputs(to, asked);
    }
}

int command_gen(const request *asked) {
    if (word_index(cgsolve_generator_name, asked->operand[0]) < 0)
        return refuse_word(cgsolve_generator_name, "kind", asked->operand[0]);
    if (!asked->output)
        return complain(EXIT_REFUSED, "gen needs -o FILE, or '-o -' for standard output");
    char *name = must_print("gen:%s:%s", asked->operand[0], asked->operand[1]);
    problem input = {0};
    int status = problem_read_matrix(&input, asked, name);
    if (!status)
        status = write_files(asked, &input);
    if (!status)
        report(asked, &input);
    status = process_finish(status);
    problem_release(&input);
    free(name);
    return status;
}
