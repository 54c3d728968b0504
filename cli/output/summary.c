#include "cli/output/summary.h"

#include "cli/output/problem_report.h"
#include "cli/peers/peers.h"
#include "cli/system/process.h"

#include <math.h>
#include <stdlib.h>

#define MOST_COLUMNS_LISTED 12

short_text as_attempt(const cgsolve_attempt *attempt) {
    char restart[16] = "";
    char effort[16] = "";
    if (attempt->restart)
        snprintf(restart, sizeof restart, "(%d)", attempt->restart);
    if (attempt->ilu_effort)
        snprintf(effort, sizeof effort, ", effort %d", attempt->ilu_effort % 10);
    short_text name;
    snprintf(name.text, sizeof name.text, "%s%s + %s%s", cgsolve_method_name(attempt->method), restart,
             cgsolve_precond_name(attempt->precond), effort);
    return name;
}

short_text as_outcome(const solve_run *run) {
    short_text outcome;
    snprintf(outcome.text, sizeof outcome.text, "%s %s %s%.30s",
             cgsolve_reason_name(run->worst->result.reason), run_converged(run) ? "in" : "after",
             run->columns > 1 ? "at most " : "", as_counted(run->most_iterations, "iteration").text);
    return outcome;
}

const char *part_title(int part) {
    static const char *const titles[PROFILE_PARTS] = {"SpMV",    "Dots", "Updates",   "Preconditioner",
                                                      "Waiting", "Halo", "All-reduce"};
    return titles[part];
}

void show_settings(printer to, const problem *input, const solve_run *run, bool verbose) {
    const column_result *column = run->worst;
    const cgsolve_attempt *last = last_attempt(column);
    show_matrix(to, input, verbose);
    show_b(to, input);
    show_device(to, input, NULL);
    show_ranks(to, &run->layout);
    char *text = must_print("%s; %s%s precision, %s products", as_attempt(last).text,
                            input->is_complex ? "complex, " : "", cgsolve_precision_name(last->precision),
                            cgsolve_spmv_name(run->options.spmv));
    if (last->engine != CGSOLVE_ENGINE_CPU)
        must_append(&text, ", %s engine", cgsolve_engine_name(last->engine));
    int64_t width = 1;
    for (int64_t c = 0; c < run->columns; c++)
        width = run->column[c].attempts->width > width ? run->column[c].attempts->width : width;
    if (width > 1)
        must_append(&text, ", %s columns at once",
                    as_count(width < run->columns ? width : run->columns).text);
    print_line(to, "Method", "%s", text);
    free(text);
    for (int i = 0; verbose && i < column->result.attempts; i++) {
        const cgsolve_attempt *attempt = &column->attempts[i];
        if (column->result.attempts > 1 && attempt->precond_description[0])
            print_line(to, "", "attempt %d, %s:", i + 1, as_attempt(attempt).text);
        print_listing(to, attempt->precond_description);
    }
    if (!verbose)
        return;
    show_layout(to, &run->layout);
    print_line(to, "Memory", "%s on the device", as_bytes((double)run->device_bytes).text);
}

static void show_residual(printer to, const solve_run *run) {
    char *text =
        must_print("%.2e, the true |b - Ax| / |b|; tolerance %g", run->largest_residual, run->options.tol);
    if (run->options.atol > 0)
        must_append(&text, ", or %g absolute", run->options.atol);
    print_line(to, "Residual", "%s", text);
    free(text);
    const cgsolve_result *result = &run->worst->result;
    if (result->settled_rows)
        print_line(to, "Boundary", "%s settled first; the rest on their own are at %.2e",
                   as_counted(result->settled_rows, "row").text, result->rest_relative_residual);
}

void show_outcome(printer to, const solve_run *run, bool verbose) {
    const column_result *column = run->worst;
    char *text = must_print("%s%s", run_converged(run) ? "" : "not converged: ", as_outcome(run).text);
    if (column->result.attempts > 1)
        must_append(&text, " and %d attempts", column->result.attempts);
    if (verbose && last_attempt(column)->restarts)
        must_append(&text, ", with %s", as_counted(last_attempt(column)->restarts, "restart").text);
    print_coloured_line(to, run_converged(run) ? COLOUR_GOOD : COLOUR_BAD, "Result", text);
    free(text);
    show_residual(to, run);
    if (!isnan(run->x_error))
        print_line(to, "Error of x", "%.2e, the largest |x - 1|", run->x_error);
    if (column->spectrum.condition > 0)
        print_line(to, "Condition", "about %.3g, preconditioned; eigenvalues from %.3g to %.3g",
                   column->spectrum.condition, column->spectrum.smallest, column->spectrum.largest);
}

void show_attempts(printer to, const column_result *column) {
    table grid = table_start(">Attempt\tMethod\tResult\t>Iterations\t>Residual\t>Set-up\t>Solve");
    for (int i = 0; i < column->result.attempts; i++) {
        const cgsolve_attempt *attempt = &column->attempts[i];
        bool precision_changes = column->attempts[0].precision != last_attempt(column)->precision;
        table_row(&grid, "%d\t%s%s%s\t%s\t%s\t%.2e\t%s\t%s", i + 1, as_attempt(attempt).text,
                  precision_changes ? ", " : "",
                  precision_changes ? cgsolve_precision_name(attempt->precision) : "",
                  attempt->overtaken ? "left for a faster one" : cgsolve_reason_name(attempt->reason),
                  as_count(attempt->iterations).text, attempt->relative_residual,
                  as_seconds(attempt->setup_seconds).text, as_seconds(attempt->solve_seconds).text);
    }
    table_finish(&grid, to);
}

void show_columns(printer to, const solve_run *run, bool verbose) {
    table grid = table_start(">Column\tMethod\tResult\t>Iterations\t>Residual\t>Solve");
    int64_t left_out = 0;
    for (int64_t c = 0; c < run->columns; c++) {
        const column_result *column = &run->column[c];
        if (!verbose && c >= MOST_COLUMNS_LISTED && column != run->worst) {
            left_out++;
            continue;
        }
        table_row(&grid, "%s\t%s\t%s\t%s\t%.2e\t%s", as_count(c + 1).text,
                  as_attempt(last_attempt(column)).text, cgsolve_reason_name(column->result.reason),
                  as_count(column->result.iterations).text, column->result.relative_residual,
                  as_seconds(column->result.solve_seconds).text);
    }
    if (left_out)
        table_row(&grid, "\t%s more with -v", as_count(left_out).text);
    table_finish(&grid, to);
}

void show_times(printer to, const problem *input, const solve_run *run, double write_seconds) {
    char *text = must_print("%s", as_seconds(run->solve_seconds).text);
    if (run->total_iterations)
        must_append(&text, ", %s an iteration",
                    as_seconds(run->solve_seconds / (double)run->total_iterations).text);
    if (run->has_profile)
        must_append(&text, ", %s in SpMV",
                    as_percent(run->profile.seconds[CGSOLVE_PART_SPMV], run_profile_seconds(run)).text);
    print_line(to, "Solve", "%s", text);
    free(text);
    text =
        must_print("%s: read %s", as_seconds(process_seconds()).text, as_seconds(input->read_seconds).text);
    if (input->probe.info.device == CGSOLVE_DEVICE_GPU)
        must_append(&text, ", GPU start %s", as_seconds(input->device_seconds).text);
    must_append(&text, ", convert %s, set-up %s, start-up %s, solve %s",
                as_seconds(run->convert_seconds).text, as_seconds(run->setup_seconds).text,
                as_seconds(run->startup_seconds).text, as_seconds(run->solve_seconds).text);
    if (write_seconds > 0)
        must_append(&text, ", write %s", as_seconds(write_seconds).text);
    print_line(to, "Total", "%s", text);
    free(text);
}

void show_profile(printer to, const solve_run *run) {
    const cgsolve_profile *profile = &run->profile;
    bool spread = peers_count() > 1;
    table grid = table_start(spread ? "Part\t>Mean\t>Least\t>Most\t>Share\t>Calls\t>Per call\t>GB/s"
                                    : "Part\t>Time\t>Share\t>Calls\t>Per call\t>GB/s");
    for (int part = 0; part < profile_parts_shown(); part++) {
        double seconds = profile->seconds[part];
        int64_t calls = profile->calls[part];
        char *times = must_print("%s", as_seconds(seconds).text);
        if (spread)
            must_append(&times, "\t%s\t%s", as_seconds(profile->least_seconds[part]).text,
                        as_seconds(profile->most_seconds[part]).text);
        table_row(&grid, "%s\t%s\t%s\t%s\t%s\t%s", part_title(part), times,
                  as_percent(seconds, run_profile_seconds(run)).text, calls ? as_count(calls).text : "-",
                  as_seconds(calls && seconds > 0 ? seconds / (double)calls : NAN).text,
                  as_figure(profile->bytes[part] > 0 ? 1e-9 * profile->bytes[part] / seconds : NAN).text);
        free(times);
    }
    table_finish(&grid, to);
    fputs(to.html ? "<dl>\n" : "", to.out);
    print_line(to, "Traffic", "GB/s counts the least bytes to move, with the matrix as it is held");
    if (spread)
        print_line(to, "Ranks", "times are the mean, the least and the most of a rank; GB/s is of them all");
    if (profile->fusion[0])
        print_line(to, "Fused", "%s", profile->fusion);
    print_line(to, "Overhead", "measuring added %s, %s of the solve",
               as_seconds(profile->overhead_seconds).text,
               as_percent(profile->overhead_seconds, run->solve_seconds).text);
    fputs(to.html ? "</dl>\n" : "", to.out);
}

char *shortcut_flags(const solve_run *run) {
    if (run->worst->result.attempts < 2)
        return NULL;
    const cgsolve_attempt *best = best_attempt(run->worst);
    char *flags = must_print("--method %s --precond %s", cgsolve_method_name(best->method),
                             cgsolve_precond_name(best->precond));
    if (best->restart)
        must_append(&flags, " --restart %d", best->restart);
    if (best->ilu_effort)
        must_append(&flags, " --ilu-effort %d", best->ilu_effort);
    if (best->precision != run->options.precision)
        must_append(&flags, " --precision %s", cgsolve_precision_name(best->precision));
    return flags;
}

void show_advice(printer to, const solve_run *run) {
    const cgsolve_result *result = &run->worst->result;
    if (result->advice[0])
        print_line(to, "Advice", "%s", result->advice);
    else if (result->reason == CGSOLVE_INTERRUPTED)
        print_line(to, "Advice", "to go on from here, keep x with -o and pass it to --x0");
}

void show_shortcut(printer to, const solve_run *run) {
    char *flags = shortcut_flags(run);
    if (flags)
        print_line(to, run_converged(run) ? "Next time" : "Closest", "%s", flags);
    free(flags);
}
