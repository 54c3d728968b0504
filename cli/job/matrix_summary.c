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
static void count_row_lengths(portrait *looks, const cgsolve_sparse *a) {
    const int64_t *start = a->row;
    int64_t shortest = looks->info.shortest_row;
    int64_t longest = looks->info.longest_row;
    bool doubling = longest - shortest > 4 * looks->info.median_row + MOST_EVEN_BINS;
    int64_t width = (longest - shortest) / MOST_EVEN_BINS + 1;
    length_bin bins[PORTRAIT_BINS] = {{0}};
    for (int64_t i = 0; i < a->rows; i++) {
        int64_t length = start[i + 1] - start[i];
        length_bin *bin = &bins[doubling ? bit_length(length) : (length - shortest) / width];
        if (bin->rows == 0 || length < bin->shortest)
            bin->shortest = length;
        if (length > bin->longest)
            bin->longest = length;
        bin->rows++;
    }
    for (int i = 0; i < PORTRAIT_BINS; i++)
        if (bins[i].rows)
            looks->bin[looks->bins++] = bins[i];
}

static void count_cells(portrait *looks, const cgsolve_sparse *a) {
    const int64_t *start = a->row;
    const int32_t *column = a->column;
    looks->side = a->rows < PORTRAIT_CELLS ? (int)a->rows : PORTRAIT_CELLS;
    looks->cells = must_allocate((size_t)looks->side * (size_t)looks->side, sizeof *looks->cells);
    double cells_per_index = (double)looks->side / (double)a->rows;
    for (int64_t i = 0; i < a->rows; i++) {
        int64_t *row = looks->cells + (int64_t)(((double)i + 0.5) * cells_per_index) * looks->side;
        for (int64_t k = start[i]; k < start[i + 1]; k++)
            row[(int)((column[k] + 0.5) * cells_per_index)]++;
    }
}

int portrait_take(portrait *looks, const problem *input, int threads, bool with_picture) {
    cgsolve_error error;
    progress_note("Inspecting the matrix");
    looks->info.size = sizeof looks->info;
    if (cgsolve_matrix_inspect(input->matrix, threads, &looks->info, &error) != CGSOLVE_OK)
        return complain_of(&error, input->name);
    count_row_lengths(looks, &input->a);
    if (with_picture)
        count_cells(looks, &input->a);
    return EXIT_DONE;
}

void portrait_release(portrait *looks) {
    free(looks->cells);
}

bool has_one_signed_diagonal(const portrait *looks) {
    const cgsolve_matrix_info *info = &looks->info;
    return (info->positive_diagonals == 0 || info->negative_diagonals == 0) &&
           info->zero_diagonals <= info->empty_rows;
}
