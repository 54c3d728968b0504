#include "precond/schur/blocks.h"

#include "precond/amg/product_pattern.h"
#include "precond/schur/blocks_loops.h"
#include "runtime/primitives.h"

// Beyond this multiple of A's nonzeros, as where one unknown is in most constraints, L isn't formed.
enum { MOST_LAPLACIAN_FILL = 8 };

static void refuse_empty_block(Device *device, const SaddleSplit *split, bool marked) {
    if (split->constraints == 0)
        fail(&device->error, STATUS_BAD_INPUT, "schur needs a saddle point, but %s",
             marked
                 ? "the constraints mark no row; mark each with 1, or use amg or ilu"
                 : "no row has a zero diagonal; mark the constraints with --constraints, or use amg or ilu");
    else if (split->leading == 0)
        fail(&device->error, STATUS_BAD_INPUT, "schur needs rows that are not constraints, but %s; use ilu",
             marked ? "every row is marked" : "the whole diagonal is zero");
}

SaddleSplit saddle_split_find(const PreconditionerSetup *setup) {
    Device *device = setup->a->device;
    const int32_t rows = setup->a->rows;
    SaddleSplit found = {0};
    double *diagonal = setup->hints.constraints ? NULL : device_alloc(device, rows, sizeof *diagonal);
    if (diagonal)
        operator_diagonal(setup->a, diagonal);
    RowSplitting job = {.marks = setup->hints.constraints, .diagonal = diagonal};
    job.before = device_zeroed(device, (int64_t)rows + 1, sizeof *job.before);
    job.place = found.place = device_alloc(device, rows, sizeof *found.place);
    job.row = found.row = device_alloc(device, rows, sizeof *found.row);
    if (job.marks || job.diagonal)
        schur_mark_constraints(device, rows, job);
    exclusive_scan32(device, job.before, (int64_t)rows + 1);
    if (device_ok(device) &&
        device_download(device, &found.constraints, job.before + rows, sizeof(int32_t))) {
        job.leading = found.leading = rows - found.constraints;
        schur_place_rows(device, rows, job);
        refuse_empty_block(device, &found, job.marks != NULL);
    }
    device_free_each(device, diagonal, job.before);
    return found;
}

void saddle_split_free(Device *device, SaddleSplit *split) {
    device_free_each(device, split->place, split->row);
}

// Uses up `lengths`, which has one zero more than `rows`.
static Csr csr_with_lengths(Device *device, int64_t *lengths, int32_t rows, int32_t columns) {
    Csr made;
    if (pattern_from_row_lengths(device, lengths, rows, columns, INT64_MAX, &made))
        made.value = device_alloc(device, made.nnz + CSR_PADDING, sizeof *made.value);
    return made;
}

static Csr extract(Device *device, int32_t rows, Extraction job) {
    job.length = row_lengths_alloc(device, rows);
    schur_measure_block(device, rows, job);
    job.block = csr_with_lengths(device, job.length, rows, job.end - job.first);
    if (job.block.row_start)
        schur_fill_block(device, rows, job);
    return job.block;
}

Csr leading_block(Device *device, const Csr *a, const SaddleSplit *split) {
    return extract(device, split->leading, (Extraction){*a, split->row, split->place, .end = split->leading});
}

Csr gradient_block(Device *device, const Csr *a, const SaddleSplit *split) {
    return extract(device, split->leading,
                   (Extraction){*a, split->row, split->place, split->leading, .end = a->rows});
}

// Zeroed where it would have more nonzeros.
static Csr multiply(Device *device, const Csr *left, const Csr *right, int64_t most_nonzeros) {
    BlockCsr product = {.height = 1, .width = 1};
    if (device_ok(device) &&
        product_pattern(device, &(SparseProduct){*left, *right, NULL, most_nonzeros}, &product.csr) &&
        block_values_alloc(device, &product))
        multiply_values(device, &(BlockCsr){*left, 1, 1}, &(BlockCsr){*right, 1, 1}, &product);
    return product.csr;
}

// L = [B C] [D^-1 G; -I]
Csr constraint_laplacian(Device *device, const Csr *a, const SaddleSplit *split) {
    Csr constraint_rows =
        extract(device, split->constraints, (Extraction){*a, split->row + split->leading, .end = a->rows});
    BlockElimination job = {*a, split->place, .leading = split->leading};
    job.length = device_zeroed(device, (int64_t)a->rows + 1, sizeof *job.length);
    schur_measure_elimination(device, a->rows, job);
    job.w = csr_with_lengths(device, job.length, a->rows, split->constraints);
    if (job.w.row_start)
        schur_fill_elimination(device, a->rows, job);
    const Csr laplacian = multiply(device, &constraint_rows, &job.w, MOST_LAPLACIAN_FILL * a->nnz);
    csr_device_free(device, &constraint_rows);
    csr_device_free(device, &job.w);
    return laplacian;
}

double *constraint_diagonal(Device *device, const Csr *a, const SaddleSplit *split, double stand_in) {
    double *diagonal = device_alloc(device, split->constraints, sizeof *diagonal);
    schur_sum_diagonal(
        device, split->constraints,
        (ConstraintDiagonal){*a, split->row, split->place, split->leading, stand_in, diagonal});
    return diagonal;
}

double *leading_rows_of(Device *device, const double *columns, int32_t count, const SaddleSplit *split) {
    const int64_t leading = split->leading;
    double *kept = device_alloc(device, leading * count, sizeof *kept);
    schur_gather_leading(device, leading * count,
                         (LeadingRows){columns, kept, split->row, leading + split->constraints, leading});
    return kept;
}
