#include "cli/commands/commands.h"

#include "cli/job/progress.h"
#include "cli/output/problem_report.h"
#include "cli/system/console.h"
#include "cli/system/process.h"

#include <math.h>

#define BAR_WIDTH 40

/* Empty where there is no system to solve. */
static short_text suggested_flags(const matrix_summary *summary) {
    const cgsolve_suggestion *best = &summary->suggestion;
    short_text flags = {""};
    if (best->method != CGSOLVE_METHOD_AUTO)
        snprintf(flags.text, sizeof flags.text, "--method %s --precond %s", cgsolve_method_name(best->method),
                 cgsolve_precond_name(best->precond));
    return flags;
}

static int64_t stored_columns(const problem *input) {
    const cgsolve_vectors *b = cgsolve_matrix_rhs(input->matrix);
    return b ? cgsolve_vectors_columns(b) : 0;
}

/* Fills and returns `layout`, or returns NULL where no solve could hold the matrix. */
static const cgsolve_layout *find_layout(const request *asked, const problem *input, cgsolve_layout *layout) {
    if (input->a.rows != input->a.columns || input->a.rows == 0)
        return NULL;
    cgsolve_options options = asked->options;
    options.context = input->probe.context;
    progress_note("Converting the matrix");
    return cgsolve_find_layout(&input->a, &options, layout, NULL) == CGSOLVE_OK ? layout : NULL;
}

static void print_json(const request *asked, const problem *input, const matrix_summary *summary,
                       const cgsolve_layout *layout) {
    const cgsolve_matrix_info *info = &summary->info;
    json_writer json = json_start(stdout);
    json_matrix(&json, input);
    json_integer(&json, "columns", input->a.columns);
    json_text(&json, "format", input->format);
    json_number(&json, "frobenius_norm", info->frobenius_norm);
    json_number(&json, "largest_magnitude", info->largest_magnitude);
    json_flag(&json, "symmetric", info->symmetric);
    json_flag(&json, "hermitian", info->hermitian);
    json_flag(&json, "one_triangle", info->one_triangle);
    json_integer(&json, "positive_diagonals", info->positive_diagonals);
    json_integer(&json, "negative_diagonals", info->negative_diagonals);
    json_integer(&json, "zero_diagonals", info->zero_diagonals);
    json_integer(&json, "dominant_rows", info->dominant_rows);
    json_integer(&json, "empty_rows", info->empty_rows);
    json_integer(&json, "shortest_row", info->shortest_row);
    json_integer(&json, "median_row", info->median_row);
    json_integer(&json, "longest_row", info->longest_row);
    json_integer(&json, "bandwidth", info->bandwidth);
    json_integer(&json, "solve_bytes", info->solve_bytes);
    json_integer(&json, "stored_right_hand_sides", stored_columns(input));
    json_text(&json, "suggestion", suggested_flags(summary).text);
    json_holding_settings(&json, &asked->options);
    json_layout(&json, layout);
    json_object(&json, "seconds");
    json_number(&json, "read", input->read_seconds);
    json_number(&json, "total", process_seconds());
    json_close(&json);
    json_finish(&json);
}

static void show_row_lengths(printer to, const problem *input, const matrix_summary *summary) {
    static const char bar[BAR_WIDTH + 1] = "########################################";
    table grid = table_start(">Row length\t>Rows\t");
    for (const length_bin *bin = summary->bin; bin < summary->bin + summary->bins; bin++)
        table_row(&grid, "%s\t%s\t%.*s", as_lengths(bin).text, as_count(bin->rows).text,
                  (int)lround(BAR_WIDTH * (double)bin->rows / (double)input->a.rows), bar);
    table_finish(&grid, to);
}

static void print_text(const problem *input, const matrix_summary *summary, const cgsolve_layout *layout) {
    printer to = {.out = stdout};
    show_matrix(to, input, true);
    if (stored_columns(input))
        print_line(to, "b", "%s stored with it", as_counted(stored_columns(input), "right-hand side").text);
    show_matrix_summary(to, input, summary);
    if (layout)
        show_layout(to, layout);
    show_row_lengths(to, input, summary);
    if (summary->info.empty_rows && input->a.rows == input->a.columns)
        print_line(to, "Singular", "there is a solution only if b is zero in the empty rows");
    const short_text flags = suggested_flags(summary);
    if (flags.text[0]) {
        print_line(to, "Try", "%s", flags.text);
        print_line(to, "", "%s", summary->suggestion.why);
    } else {
        print_line(to, "Note", "only a square matrix can be solved, but 'cgsolve spmv' takes any shape");
    }
}

int command_info(const request *asked) {
    problem input = {0};
    matrix_summary summary = {0};
    int status = problem_read_operator(&input, asked);
    if (!status)
        status = matrix_summary_compute(&summary, &input, asked->options.threads, false);
    if (!status) {
        cgsolve_layout room = CGSOLVE_INIT(cgsolve_layout);
        const cgsolve_layout *layout = find_layout(asked, &input, &room);
        console_clear_status();
        console_flush_warnings();
        if (asked->json)
            print_json(asked, &input, &summary, layout);
        else if (!asked->quiet)
            print_text(&input, &summary, layout);
    }
    status = process_finish(status);
    matrix_summary_release(&summary);
    problem_release(&input);
    return status;
}
