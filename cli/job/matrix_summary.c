#include "cli/job/matrix_summary.h"

#include "cli/job/progress.h"
#include "cli/peers/peers.h"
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
    int64_t rows[MOST_LENGTH_BINS] = {0}, least[MOST_LENGTH_BINS], most[MOST_LENGTH_BINS] = {0};
    for (int bin = 0; bin < MOST_LENGTH_BINS; bin++)
        least[bin] = longest;
    for (int64_t i = 0; i < a->rows; i++) {
        int64_t length = start[i + 1] - start[i];
        int64_t bin = doubling ? bit_length(length) : (length - shortest) / width;
        least[bin] = length < least[bin] ? length : least[bin];
        most[bin] = length > most[bin] ? length : most[bin];
        rows[bin]++;
    }
    peers_reduce(rows, MOST_LENGTH_BINS, PEERS_SUM);
    peers_reduce(least, MOST_LENGTH_BINS, PEERS_LEAST);
    peers_reduce(most, MOST_LENGTH_BINS, PEERS_MOST);
    for (int bin = 0; bin < MOST_LENGTH_BINS; bin++)
        if (rows[bin])
            summary->bin[summary->bins++] = (length_bin){least[bin], most[bin], rows[bin]};
}

static void count_cells(matrix_summary *summary, const problem *input) {
    const int64_t *start = input->a.row;
    summary->side = input->rows < SPY_PLOT_CELLS ? (int)input->rows : SPY_PLOT_CELLS;
    summary->cells = must_allocate((size_t)summary->side * (size_t)summary->side, sizeof *summary->cells);
    double cells_per_index = (double)summary->side / (double)input->rows;
    for (int64_t i = 0; i < input->a.rows; i++) {
        int64_t *row = summary->cells +
                       (int64_t)(((double)(input->first_row + i) + 0.5) * cells_per_index) * summary->side;
        for (int64_t k = start[i]; k < start[i + 1]; k++)
            row[(int)(((double)problem_column(input, k) + 0.5) * cells_per_index)]++;
    }
    peers_reduce(summary->cells, summary->side * summary->side, PEERS_SUM);
}

int matrix_summary_compute(matrix_summary *summary, const problem *input, int threads, bool with_spy_plot) {
    cgsolve_error error;
    progress_note("Inspecting the matrix");
    summary->info.size = sizeof summary->info;
    if (cgsolve_matrix_inspect(input->matrix, threads, &summary->info, &error) != CGSOLVE_OK)
        return complain_of(&error, input->name);
    summary->suggestion.size = sizeof summary->suggestion;
    if (input->rows == input->a.columns && input->rows > 0 &&
        cgsolve_matrix_suggest(input->matrix, &input->probe.info, &summary->suggestion, &error) != CGSOLVE_OK)
        return complain_of(&error, input->name);
    count_row_lengths(summary, &input->a);
    if (with_spy_plot)
        count_cells(summary, input);
    return EXIT_DONE;
}

void matrix_summary_release(matrix_summary *summary) {
    free(summary->cells);
}
