#include "cli/output/problem_report.h"

#include "cli/peers/peers.h"
#include "cli/system/output.h"

#include <math.h>
#include <stdlib.h>

void show_matrix(printer to, const problem *input, bool with_format) {
    print_line(
        to, "Matrix", "%s: %s x %s, %s", input->name, as_count(input->rows).text,
        as_count(input->a.columns).text,
        as_counted(input->nnz, problem_has_complex_matrix(input) ? "complex nonzero" : "nonzero").text);
    if (with_format)
        print_line(to, "Format", "%s", input->format);
}

void show_b(printer to, const problem *input) {
    if (input->x_is_ones)
        print_line(to, "b", "none given, so b = A*1, which x = ones solves");
    else if (input->columns > 1)
        print_line(to, "b", "%s: %s", input->b_origin, as_counted(input->columns, "column").text);
    else
        print_line(to, "b", "%s", input->b_origin);
}

void show_device(printer to, const problem *input, const char *detail) {
    const cgsolve_device_info *device = &input->probe.info;
    char *text = device->device == CGSOLVE_DEVICE_GPU
                     ? must_print("GPU: %s", device->name)
                     : must_print("CPU: %s, %s", device->name, as_counted(device->threads, "thread").text);
    if (detail)
        must_append(&text, "; %s", detail);
    print_line(to, "Device", "%s", text);
    if (device->why_not_gpu[0])
        print_line(to, "", "not on a GPU: %s", device->why_not_gpu);
    free(text);
}

static const char *symmetry_of(const cgsolve_matrix_info *info) {
    if (info->is_complex && (info->hermitian || info->symmetric))
        return info->hermitian ? "Hermitian" : "complex symmetric, not Hermitian";
    if (info->is_complex && !info->one_triangle)
        return "general: neither Hermitian nor symmetric";
    if (info->symmetric)
        return "symmetric";
    return info->one_triangle ? "not symmetric: one triangle only" : "not symmetric";
}

static void show_diagonal(printer to, const cgsolve_matrix_info *info, int64_t rows) {
    const int64_t counts[] = {info->positive_diagonals, info->negative_diagonals, info->zero_diagonals};
    static const char *const kinds[] = {"positive", "negative", "zero"};
    char *text = NULL;
    for (int i = 0; i < COUNT_OF(counts); i++)
        if (counts[i])
            must_append(&text, "%s%s %s", text ? ", " : "",
                        counts[i] == rows ? "all" : as_count(counts[i]).text, kinds[i]);
    print_line(to, "Diagonal", "%s%s", text ? text : "none",
               info->is_complex && !info->hermitian ? ", by the first part that isn't zero" : "");
    free(text);
    print_line(to, "Dominance", "%s of %s (%s)", as_count(info->dominant_rows).text,
               as_counted(rows, "row").text, as_percent((double)info->dominant_rows, (double)rows).text);
}

void show_matrix_summary(printer to, const problem *input, const matrix_summary *summary) {
    const cgsolve_matrix_info *info = &summary->info;
    bool square = input->rows == input->a.columns;
    print_line(to, "Symmetry", "%s", square ? symmetry_of(info) : "not square");
    if (square)
        show_diagonal(to, info, input->rows);
    print_line(to, "Rows", "%s to %s nonzeros, median %s, mean %s; %s empty",
               as_count(info->shortest_row).text, as_count(info->longest_row).text,
               as_count(info->median_row).text, as_figure((double)input->nnz / (double)input->rows).text,
               info->empty_rows ? as_count(info->empty_rows).text : "none");
    print_line(to, "Bandwidth", "%s", as_count(info->bandwidth).text);
    print_line(to, "Norm", "%.6g (Frobenius); largest entry %.6g", info->frobenius_norm,
               info->largest_magnitude);
    if (square)
        print_line(to, "Memory", "about %s for a Jacobi solve", as_bytes((double)info->solve_bytes).text);
}

void show_layout(printer to, const cgsolve_layout *layout) {
    const char *numbering = layout->renumbered ? "" : ", numbered as given";
    if (layout->omega)
        print_line(to, "Tiles", "omega %d, sigma %d; %s%s", layout->omega, layout->sigma, layout->description,
                   numbering);
    else
        print_line(to, "Tiles", "none; %s%s", layout->description, numbering);
}

void show_ranks(printer to, const cgsolve_layout *layout) {
    if (peers_count() == 1) {
        if (peers_use_mpi())
            print_line(to, "Ranks", "1, which holds all rows");
        return;
    }
    print_line(to, "Ranks", "%s through %s; %s rows each%s", as_count(peers_count()).text,
               layout->transport == CGSOLVE_TRANSPORT_NCCL ? "NCCL" : "MPI",
               as_lengths(&(length_bin){.shortest = layout->fewest_rows, .longest = layout->most_rows}).text,
               layout->repartitioned ? ", repartitioned" : "");
    print_line(to, "Halo", "%s in all; a rank gets at most %s, from at most %s",
               as_counted(layout->halo_rows, "row").text, as_count(layout->most_halo_rows).text,
               as_counted(layout->most_neighbours, "other").text);
}

short_text as_lengths(const length_bin *bin) {
    short_text lengths = as_count(bin->shortest);
    if (bin->longest > bin->shortest)
        snprintf(lengths.text, sizeof lengths.text, "%.30s-%.30s", as_count(bin->shortest).text,
                 as_count(bin->longest).text);
    return lengths;
}

void show_outputs(printer to, const request *asked) {
    const char *const paths[] = {asked->output, asked->rhs, asked->history, asked->svg, asked->report};
    char *text = NULL;
    for (int i = 0; i < COUNT_OF(paths); i++)
        if (paths[i] && !is_standard_stream(paths[i]))
            must_append(&text, "%s%s", text ? ", " : "", paths[i]);
    if (text)
        print_line(to, "Wrote", "%s", text);
    free(text);
}

void json_matrix(json_writer *json, const problem *input) {
    json_text(json, "matrix", input->name);
    json_integer(json, "rows", input->rows);
    json_integer(json, "nnz", input->nnz);
    json_flag(json, "complex", input->is_complex);
}

void json_device(json_writer *json, const problem *input) {
    const cgsolve_device_info *device = &input->probe.info;
    json_text(json, "device", cgsolve_device_name(device->device));
    json_text(json, "device_name", device->name);
    json_text(json, "why_not_gpu", device->why_not_gpu);
    json_integer(json, "threads", device->threads);
    json_number(json, "peak_bandwidth", device->peak_bandwidth > 0 ? device->peak_bandwidth : NAN);
}

void json_ranks(json_writer *json, const cgsolve_layout *layout) {
    if (!peers_use_mpi())
        return;
    json_integer(json, "ranks", peers_count());
    json_text(json, "transport",
              peers_count() > 1 ? cgsolve_transport_name((cgsolve_transport)layout->transport) : "none");
    json_object(json, "shares");
    json_integer(json, "fewest_rows", layout->fewest_rows);
    json_integer(json, "most_rows", layout->most_rows);
    json_flag(json, "repartitioned", layout->repartitioned);
    json_integer(json, "halo_rows", layout->halo_rows);
    json_integer(json, "most_halo_rows", layout->most_halo_rows);
    json_integer(json, "most_neighbours", layout->most_neighbours);
    json_close(json);
}

void json_holding_settings(json_writer *json, const cgsolve_options *options) {
    json_text(json, "reorder", cgsolve_reorder_name(options->reorder));
    json_text(json, "storage", cgsolve_storage_name(options->storage));
}

void json_layout(json_writer *json, const cgsolve_layout *layout) {
    if (!layout) {
        json_text(json, "held", NULL);
        return;
    }
    json_object(json, "held");
    json_integer(json, "omega", layout->omega);
    json_integer(json, "sigma", layout->sigma);
    json_integer(json, "node_size", layout->node_size);
    json_flag(json, "one_triangle", layout->one_triangle);
    json_flag(json, "renumbered", layout->renumbered);
    json_text(json, "description", layout->description);
    json_close(json);
}
