#include "cli/job/matrix_summary.h"

#include "cli/job/progress.h"
#include "cli/system/console.h"
#include "cli/system/process.h"

#include <stdlib.h>

#define MOST_EVEN_BINS 12

static int bit_length(int64_t value) {
    return value ? 64 - __builtin_clzll((unsigned long long)value) : 0;
}

/* Bins of one width, unless the lengths are so skewed that only doubling widths show them. */
static void count_row_lengths(matrix_summary *summary, const cgsolve_sparse *a) {
    const int64_t *start = a->row;
    int64_t shortest = summary->info.shortest_row;
    int64_t longest = summary->info.longest_row;
    bool doubling = longest - shortest > 4 * summary->info.median_row + MOST_EVEN_BINS;
    int64_t width = (longest - shortest) / MOST_EVEN_BINS + 1;
    length_bin bins[MOST_LENGTH_BINS] = {{0}};
    for (int64_t i = 0; i < a->rows; i++) {
        int64_t length = start[i + 1] - start[i];
        length_bin *bin = &bins[doubling ? bit_length(length) : (length - shortest) / width];
        if (bin->rows == 0 || length < bin->shortest)
            bin->shortest = length;
        if (length > bin->longest)
            bin->longest = length;
        bin->rows++;
    }
    for (int i = 0; i < MOST_LENGTH_BINS; i++)
        if (bins[i].rows)
            summary->bin[summary->bins++] = bins[i];
}

static void count_cells(matrix_summary *summary, const cgsolve_sparse *a) {
    const int64_t *start = a->row;
    const int32_t *column = a->column;
    summary->side = a->rows < SPY_PLOT_CELLS ? (int)a->rows : SPY_PLOT_CELLS;
    summary->cells = must_allocate((size_t)summary->side * (size_t)summary->side, sizeof *summary->cells);
    double cells_per_index = (double)summary->side / (double)a->rows;
    for (int64_t i = 0; i < a->rows; i++) {
        int64_t *row = summary->cells + (int64_t)(((double)i + 0.5) * cells_per_index) * summary->side;
        for (int64_t k = start[i]; k < start[i + 1]; k++)
            row[(int)((column[k] + 0.5) * cells_per_index)]++;
    }
}

int matrix_summary_compute(matrix_summary *summary, const problem *input, int threads, bool with_spy_plot) {
    cgsolve_error error;
    progress_note("Inspecting the matrix");
    summary->info.size = sizeof summary->info;
    if (cgsolve_matrix_inspect(input->matrix, threads, &summary->info, &error) != CGSOLVE_OK)
        return complain_of(&error, input->name);
    summary->suggestion.size = sizeof summary->suggestion;
    if (input->a.rows == input->a.columns && input->a.rows > 0 &&
        cgsolve_matrix_suggest(input->matrix, &input->probe.info, &summary->suggestion, &error) != CGSOLVE_OK)
        return complain_of(&error, input->name);
    count_row_lengths(summary, &input->a);
    if (with_spy_plot)
        count_cells(summary, &input->a);
    return EXIT_DONE;
}

void matrix_summary_release(matrix_summary *summary) {
    free(summary->cells);
}
