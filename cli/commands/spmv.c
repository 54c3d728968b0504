/* The classic CSR5 benchmark. */
#include "cli/commands/commands.h"

#include "cli/job/progress.h"
#include "cli/output/problem_report.h"
#include "cli/system/console.h"
#include "cli/system/process.h"

#include <inttypes.h>
#include <math.h>

static cgsolve_layout layout_in(const cgsolve_spmv_timing *timing) {
    cgsolve_layout layout = {.omega = timing->omega,
                             .sigma = timing->sigma,
                             .node_size = (int32_t)timing->node_size,
                             .one_triangle = timing->one_triangle != 0,
                             .renumbered = timing->renumbered != 0};
    snprintf(layout.description, sizeof layout.description, "%s%s", timing->layout,
             timing->renumbered ? ", renumbered" : "");
    return layout;
}

static void print_json(const request *asked, const problem *input, const cgsolve_spmv_timing *timing) {
    const cgsolve_layout layout = layout_in(timing);
    json_writer json = json_start(stdout);
    json_matrix(&json, input);
    json_integer(&json, "columns", input->a.columns);
    json_device(&json, input);
    json_text(&json, "precision", cgsolve_precision_name(asked->options.precision));
    json_holding_settings(&json, &asked->options);
    json_integer(&json, "omega", timing->omega);
    json_integer(&json, "sigma", timing->sigma);
    json_text(&json, "layout", timing->layout);
    json_layout(&json, &layout);
    json_text(&json, "check", timing->wrong_rows ? "fail" : "pass");
    json_integer(&json, "wrong_rows", timing->wrong_rows);
    json_number(&json, "worst_error", timing->worst_error);
    json_number(&json, "csr_bytes", timing->csr_bytes);
    json_number(&json, "csr5_bytes", timing->csr5_bytes);
    json_object(&json, "seconds");
    json_number(&json, "cpu", timing->cpu_seconds);
    json_number(&json, "convert", timing->convert_seconds);
    json_number(&json, "csr5", timing->csr5_seconds);
    json_number(&json, "cusparse", timing->cusparse_seconds);
    json_close(&json);
    json_object(&json, "convert_seconds");
    json_number(&json, "renumber", timing->renumber_seconds);
    json_number(&json, "allocation", timing->allocation_seconds);
    json_number(&json, "tile_ptr", timing->tile_ptr_seconds);
    json_number(&json, "tile_desc", timing->tile_desc_seconds);
    json_number(&json, "transpose", timing->transpose_seconds);
    json_close(&json);
    json_finish(&json);
}

static void show_products(printer to, const problem *input, const cgsolve_spmv_timing *timing) {
    static const char *const names[] = {"CSR, one CPU core", "cuSPARSE CSR", "CSR5"};
    const double seconds[] = {timing->cpu_seconds, timing->cusparse_seconds, timing->csr5_seconds};
    const double flops = (input->is_complex ? 8 : 2) * (double)input->a.nnz;
    table grid = table_start("Product\t>Time\t>GB/s\t>GFlop/s\t>Time / CSR5's");
    for (int i = 0; i < COUNT_OF(names); i++)
        if (isfinite(seconds[i]))
            table_row(&grid, "%s\t%s\t%s\t%s\t%s", names[i], as_seconds(seconds[i]).text,
                      as_figure(1e-9 * timing->csr_bytes / seconds[i]).text,
                      as_figure(1e-9 * flops / seconds[i]).text,
                      as_figure(seconds[i] / timing->csr5_seconds).text);
    table_finish(&grid, to);
}

static void show_traffic(printer to, const problem *input, const cgsolve_spmv_timing *timing) {
    double peak = input->probe.info.peak_bandwidth;
    print_line(to, "Traffic", "GB/s counts plain CSR's %s; CSR5 moves %s", as_bytes(timing->csr_bytes).text,
               as_bytes(timing->csr5_bytes).text);
    if (peak > 0)
        print_line(to, "", "at %s GB/s of its own bytes, %s of the card's peak of %s GB/s",
                   as_figure(1e-9 * timing->csr5_bytes / timing->csr5_seconds).text,
                   as_percent(timing->csr5_bytes / timing->csr5_seconds, peak).text,
                   as_figure(1e-9 * peak).text);
    if (!isfinite(timing->cusparse_seconds))
        print_line(to, "cuSPARSE", "%s",
                   input->probe.info.device == CGSOLVE_DEVICE_GPU ? "not available" : "needs a GPU");
}

static void print_text(const request *asked, const problem *input, const cgsolve_spmv_timing *timing) {
    const cgsolve_layout layout = layout_in(timing);
    printer to = {.out = stdout};
    show_matrix(to, input, asked->verbose);
    show_device(to, input, NULL);
    print_line(to, "Precision", "%s", cgsolve_precision_name(asked->options.precision));
    show_layout(to, &layout);
    print_line(to, "Convert", "%s, as long as %s products", as_seconds(timing->convert_seconds).text,
               as_figure(timing->convert_seconds / timing->csr5_seconds).text);
    print_line(to, "", "renumber %s, allocation %s, tile_ptr %s, tile_desc %s, transpose %s",
               as_seconds(timing->renumber_seconds).text, as_seconds(timing->allocation_seconds).text,
               as_seconds(timing->tile_ptr_seconds).text, as_seconds(timing->tile_desc_seconds).text,
               as_seconds(timing->transpose_seconds).text);
    show_products(to, input, timing);
    show_traffic(to, input, timing);
    print_coloured_line(to, timing->wrong_rows ? COLOUR_BAD : COLOUR_GOOD, "Check",
                        timing->wrong_rows ? "fail"
                                           : "pass: every row is within rounding of the CPU's product");
}

static int benchmark(const request *asked, const problem *input) {
    cgsolve_spmv_timing timing = CGSOLVE_INIT(cgsolve_spmv_timing);
    cgsolve_error error;
    cgsolve_options options = asked->options;
    options.context = input->probe.context;
    progress_note("Timing");
    if (cgsolve_time_spmv(&input->a, &options, &timing, &error) != CGSOLVE_OK)
        return complain_of(&error, input->name);
    console_clear_status();
    console_flush_warnings();
    if (asked->json)
        print_json(asked, input, &timing);
    else if (!asked->quiet)
        print_text(asked, input, &timing);
    if (timing.wrong_rows == 0)
        return EXIT_DONE;
    return complain(EXIT_UNSOLVED,
                    "%s: the product is wrong in %" PRId64 " of its rows. Row %" PRId64
                    " is off by %.3g times its bound.",
                    input->name, timing.wrong_rows, timing.worst_row + 1, timing.worst_error);
}

int command_spmv(const request *asked) {
    problem input = {0};
    int status = problem_read_operator(&input, asked);
    status = process_finish(status ? status : benchmark(asked, &input));
    problem_release(&input);
    return status;
}
