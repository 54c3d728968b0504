#include "cli/commands/commands.h"

#include "cli/arguments/words.h"
#include "cli/commands/writing.h"
#include "cli/output/problem_report.h"
#include "cli/system/console.h"
#include "cli/system/process.h"

#include <stdlib.h>

static int write_files(const request *asked, const problem *input) {
    int threads = asked->options.threads;
    writing_begin();
    int status = write_matrix_file(asked->output, input->matrix, threads);
    if (status != EXIT_INTERRUPTED && asked->rhs) {
        double *b = problem_times_ones(input);
        status = graver_status(
            status,
            write_vector_file(asked->rhs, (vector_block){b, input->a.rows, 1, input->is_complex}, threads));
        free(b);
    }
    writing_end();
    return status;
}

static void report(const request *asked, const problem *input, bool files_written) {
    if (asked->json) {
        json_writer json = json_start(stdout);
        json_matrix(&json, input);
        json_finish(&json);
    } else if (!asked->quiet) {
        printer to = {.out = request_text_stream(asked)};
        show_matrix(to, input, false);
        if (asked->rhs)
            print_line(to, "b", "A*1, which x = ones solves");
        if (files_written)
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
    if (!status) {
        status = write_files(asked, &input);
        report(asked, &input, status == EXIT_DONE);
    }
    if (!status && process_interrupted())
        status = EXIT_INTERRUPTED;
    status = process_finish(status);
    problem_release(&input);
    free(name);
    return status;
}
