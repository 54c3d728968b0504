#include "cli/output/json_report.h"

#include "cli/output/problem_report.h"
#include "cli/output/summary.h"
#include "cli/peers/peers.h"

#include <math.h>
#include <stdlib.h>

static const char *const part_keys[PROFILE_PARTS] = {"spmv", "dot",  "update",   "precond",
                                                     "wait", "halo", "allreduce"};

void json_settings(json_writer *json, const cgsolve_options *options) {
    json_text(json, "blas", cgsolve_blas_name(options->blas));
    json_text(json, "spmv", cgsolve_spmv_name(options->spmv));
    json_text(json, "precision", cgsolve_precision_name(options->precision));
    json_holding_settings(json, options);
    json_number(json, "tol", options->tol);
    json_number(json, "atol", options->atol);
}

static void json_stop(json_writer *json, cgsolve_reason reason, int64_t iterations,
                      double relative_residual) {
    json_flag(json, "converged", reason == CGSOLVE_CONVERGED);
    json_text(json, "reason", cgsolve_reason_name(reason));
    json_integer(json, "iterations", iterations);
    json_number(json, "relative_residual", relative_residual);
}

static void json_method(json_writer *json, const cgsolve_attempt *attempt) {
    json_text(json, "method", cgsolve_method_name(attempt->method));
    json_text(json, "precond", cgsolve_precond_name(attempt->precond));
    json_text(json, "engine", cgsolve_engine_name(attempt->engine));
}

static void json_attempt(json_writer *json, const cgsolve_attempt *attempt) {
    json_object(json, NULL);
    json_stop(json, attempt->reason, attempt->iterations, attempt->relative_residual);
    json_flag(json, "overtaken", attempt->overtaken != 0);
    json_method(json, attempt);
    json_text(json, "precision", cgsolve_precision_name(attempt->precision));
    json_integer(json, "restart", attempt->restart);
    json_integer(json, "ilu_effort", attempt->ilu_effort);
    json_integer(json, "restarts", attempt->restarts);
    json_integer(json, "width", attempt->width);
    json_text(json, "precond_description", attempt->precond_description);
    json_object(json, "seconds");
    json_number(json, "setup", attempt->setup_seconds);
    json_number(json, "solve", attempt->solve_seconds);
    json_close(json);
    json_close(json);
}

static void json_column_details(json_writer *json, const column_result *column) {
    bool estimated = column->spectrum.condition > 0;
    json_number(json, "residual", column->result.residual);
    json_number(json, "b_norm", column->result.b_norm);
    json_integer(json, "settled_rows", column->result.settled_rows);
    json_number(json, "rest_relative_residual", column->result.rest_relative_residual);
    json_method(json, last_attempt(column));
    json_number(json, "condition", estimated ? column->spectrum.condition : NAN);
    json_number(json, "smallest_eigenvalue", estimated ? column->spectrum.smallest : NAN);
    json_number(json, "largest_eigenvalue", estimated ? column->spectrum.largest : NAN);
    json_text(json, "advice", column->result.advice);
    json_list(json, "attempts");
    for (int i = 0; i < column->result.attempts; i++)
        json_attempt(json, &column->attempts[i]);
    json_close(json);
}

static void json_columns(json_writer *json, const solve_run *run) {
    json_list(json, "columns");
    for (const column_result *column = run->column; column < run->column + run->columns; column++) {
        json_object(json, NULL);
        json_stop(json, column->result.reason, column->result.iterations, column->result.relative_residual);
        json_column_details(json, column);
        json_close(json);
    }
    json_close(json);
}

static void json_parts(json_writer *json, const char *key, const double *figures) {
    json_object(json, key);
    for (int part = 0; part < profile_parts_shown(); part++)
        json_number(json, part_keys[part], figures[part]);
    json_close(json);
}

static void json_profile(json_writer *json, const cgsolve_profile *profile) {
    json_parts(json, "profile", profile->seconds);
    if (peers_use_mpi()) {
        json_parts(json, "profile_least", peers_count() > 1 ? profile->least_seconds : profile->seconds);
        json_parts(json, "profile_most", peers_count() > 1 ? profile->most_seconds : profile->seconds);
    }
    json_object(json, "profile_calls");
    for (int part = 0; part < profile_parts_shown(); part++)
        json_integer(json, part_keys[part], profile->calls[part]);
    json_close(json);
    json_parts(json, "profile_bytes", profile->bytes);
    json_number(json, "profile_overhead", profile->overhead_seconds);
    json_text(json, "profile_fusion", profile->fusion);
}

void json_run(json_writer *json, const solve_run *run) {
    json_stop(json, run->worst->result.reason, run->most_iterations, run->largest_residual);
    json_number(json, "x_error", run->x_error);
    json_column_details(json, run->worst);
    char *flags = shortcut_flags(run);
    json_text(json, "shortcut", flags);
    free(flags);
    if (run->columns > 1)
        json_columns(json, run);
    json_integer(json, "device_bytes", run->device_bytes);
    json_layout(json, &run->layout);
    if (run->has_profile)
        json_profile(json, &run->profile);
}

void json_input_seconds(json_writer *json, const problem *input) {
    json_number(json, "read", input->read_seconds);
    json_number(json, "device", input->device_seconds);
}

void json_run_seconds(json_writer *json, const solve_run *run) {
    json_number(json, "convert", run->convert_seconds);
    json_number(json, "setup", run->setup_seconds);
    json_number(json, "startup", run->startup_seconds);
    json_number(json, "solve", run->solve_seconds);
}
