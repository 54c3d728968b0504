// A product starts the halo's exchange, multiplies the local part meanwhile, and then finishes the boundary
// rows.
#include "spmv/distributed.h"

#include <stdlib.h>

#include "matrices/halo.h"
#include "runtime/memory.h"
#include "runtime/primitives.h"
#include "spmv/distributed_loops.h"

typedef struct {
    Operator base;
    BoundarySplit split;
    Operator *boundary;
    void *parts;    // of the boundary rows: their products, or their compensated sums
    void *dot_with; // in those rows
    double *sums;
} Distributed;

static void end_part(const Product *product, bool of_halo) {
    if (product->clock)
        product->clock->end_part(product->clock, of_halo);
}

// The dot is the sum of the two parts' own, but the square is not.
bool distributed_takes_sums(const Operator *a, const Product *product) {
    return product->sums && product->dot_only && !product->scale && !a->local->unfinished_y;
}

static void multiply(Operator *a, const Product *product) {
    Distributed *d = (Distributed *)a;
    Product local = *product;
    const bool sums = distributed_takes_sums(a, product);
    if (!sums)
        local.dot_with = local.sums = NULL;
    const BoundaryFinish finish = {d->split.boundary_row, d->parts, a->precision, local, d->dot_with,
                                   sums ? d->sums : NULL};
    halo_start(a->halo, product->x, a->precision);
    end_part(product, true);
    operator_multiply(a->local, &local);
    gather_boundary_weights(a->device, sums ? d->boundary->rows : 0, finish);
    end_part(product, false);
    const void *ghosts = halo_finish(a->halo);
    end_part(product, true);
    if (d->boundary->rows == 0)
        return;
    operator_multiply(d->boundary, &(Product){.alpha = product->alpha,
                                              .x = ghosts,
                                              .y = d->parts,
                                              .dot_with = sums ? d->dot_with : NULL,
                                              .sums = finish.sums,
                                              .skip = product->skip,
                                              .unconjugated = product->unconjugated});
    finish_boundary_rows(a->device, d->boundary->rows, finish);
}

// The two parts of a row are added before either is rounded.
static void find_residual(Operator *a, Residual residual) {
    Distributed *d = (Distributed *)a;
    halo_start(a->halo, residual.x, a->precision);
    Residual of_ghosts = residual;
    of_ghosts.x = halo_finish(a->halo);
    sum_boundary_rows(a->device, d->boundary->rows, (BoundarySums){d->split.boundary, of_ghosts, d->parts});
    residual.begun_before = d->split.boundary_before;
    residual.begun = d->parts;
    if (device_ok(a->device))
        a->local->entries->residual(a->local, residual);
}

static EntryMove entry_move(const Distributed *d, Csr whole) {
    return (EntryMove){d->split, whole, .lanes = lanes_for(d->base.device, d->base.rows, 4 * d->base.nnz)};
}

static void follow_parts(Distributed *d) {
    Operator *a = &d->base;
    a->csr5 = a->local->csr5;
    a->bytes_read = a->local->bytes_read + d->boundary->bytes_read;
    a->fixed_point_error = a->local->fixed_point_error;
    a->revision = a->local->revision + d->boundary->revision;
}

static double set_values(Operator *a, const double *values, double *diagonal) {
    Distributed *d = (Distributed *)a;
    EntryMove move =
        entry_move(d, (Csr){.value = (double *)values, .is_complex = d->split.boundary.is_complex});
    move.local.value = device_alloc(a->device, a->local->nnz, precision_bytes(csr_precision(&move.whole)));
    split_boundary_entries(a->device, (int64_t)a->rows * move.lanes, move);
    const double local = operator_set_values(a->local, move.local.value, diagonal);
    const double boundary = operator_set_values(d->boundary, d->split.boundary.value, NULL);
    device_free(a->device, move.local.value);
    follow_parts(d);
    return fmax(local, boundary);
}

static void find_diagonal(Operator *a, double *diagonal) {
    operator_diagonal(a->local, diagonal);
}

static void export_csr(Operator *a, Csr *csr) {
    Distributed *d = (Distributed *)a;
    EntryMove move = entry_move(d, *csr);
    operator_export_csr(a->local, &move.local);
    operator_export_csr(d->boundary, &move.split.boundary);
    device_copy(a->device, csr->row_start, d->split.whole_start,
                ((size_t)a->rows + 1) * sizeof *csr->row_start);
    join_boundary_entries(a->device, (int64_t)a->rows * move.lanes, move);
    csr_device_free(a->device, &move.local);
    csr_device_free(a->device, &move.split.boundary);
}

static void destroy(Operator *a) {
    Distributed *d = (Distributed *)a;
    operator_destroy(a->local);
    operator_destroy(d->boundary);
    csr_device_free(a->device, &d->split.boundary);
    device_free_each(a->device, d->split.whole_start, d->split.boundary_before, d->split.boundary_row,
                     d->parts, d->dot_with, d->sums);
    free(d);
}

static bool find_boundary(Distributed *d, const Csr *a) {
    Device *device = d->base.device;
    BoundarySplit *split = &d->split;
    const int64_t offsets = (int64_t)a->rows + 1;
    int32_t rows = 0;
    split->whole_start = device_alloc(device, offsets, sizeof *split->whole_start);
    split->boundary_before = device_alloc(device, offsets, sizeof *split->boundary_before);
    device_copy(device, split->whole_start, a->row_start, (size_t)offsets * sizeof *a->row_start);
    mark_boundary_rows(device, offsets, entry_move(d, *a));
    exclusive_scan32(device, split->boundary_before, offsets);
    if (!device_ok(device) || !device_download(device, &rows, split->boundary_before + a->rows, sizeof rows))
        return false;
    split->boundary_row = device_alloc(device, rows, sizeof *split->boundary_row);
    int64_t *lengths = split->boundary.row_start = row_lengths_alloc(device, rows);
    measure_boundary_rows(device, offsets, entry_move(d, *a));
    if (pattern_from_row_lengths(device, lengths, rows, d->base.halo->ghosts, INT64_MAX, &split->boundary))
        split->boundary.value =
            device_alloc(device, split->boundary.nnz + CSR_PADDING, precision_bytes(csr_precision(a)));
    split->boundary.is_complex = a->is_complex;
    d->parts = device_alloc(device, rows, sizeof(Compensated));
    d->dot_with = device_alloc(device, rows, precision_bytes(d->base.precision));
    d->sums = device_alloc(device, 2, sizeof(Complex));
    return device_ok(device);
}

static Csr split_entries(Distributed *d, const Csr *a) {
    Device *device = d->base.device;
    EntryMove move = entry_move(d, *a);
    const Csr shape = {a->rows, d->split.own_columns, a->nnz - d->split.boundary.nnz,
                       .is_complex = a->is_complex};
    csr_device_alloc_like(device, &move.local, shape);
    locate_local_rows(device, (int64_t)a->rows + 1, move);
    split_boundary_entries(device, (int64_t)a->rows * move.lanes, move);
    return move.local;
}

Operator *distributed_create(Device *device, Csr *a, bool adopt, const OperatorOptions *options) {
    static const EntryAccess entries = {find_residual, set_values, find_diagonal, export_csr};
    Distributed *d = device_ok(device) ? host_zeroed(&device->error, 1, sizeof *d) : NULL;
    Csr local = {0};
    if (d) {
        d->base = operator_base(device, a, options);
        d->base.apply = multiply;
        d->base.destroy = destroy;
        d->base.entries = &entries;
        d->base.halo = options->halo;
        d->split.own_columns = options->halo->own;
        if (find_boundary(d, a))
            local = split_entries(d, a);
    }
    if (adopt)
        csr_device_free(device, a);
    if (!d)
        return NULL;
    OperatorOptions of_part = *options;
    of_part.halo = NULL;
    d->base.local = operator_adopt(device, &local, &of_part);
    of_part = (OperatorOptions){
        .precision = options->precision, .node_size = 1, .scale_exponent = options->scale_exponent};
    d->boundary = csr5_create(device, &d->split.boundary, &of_part);
    if (!device_ok(device)) {
        destroy(&d->base);
        return NULL;
    }
    follow_parts(d);
    return &d->base;
}
