#include "solver/engines/basis.h"

#include <stdlib.h>

#include "runtime/memory.h"
#include "runtime/threads.h"
#include "solver/engines/basis_loops.h"

enum { SLAB_ROWS = 2048, MAX_SLABS = 512, PARALLEL_WORK = 1 << 16 };

Basis *basis_create(Device *device, Precision precision, int64_t rows, int restart, bool flexible) {
    Basis *basis = host_zeroed(&device->error, 1, sizeof *basis);
    if (!basis)
        return NULL;
    const int64_t columns = (int64_t)restart + 1;
    const size_t size = precision_bytes(precision), scalar = precision_bytes(full_precision(precision));
    const int64_t slabs = divide_up(rows, SLAB_ROWS);
    basis->slabs = (int)(device->is_gpu ? min64(slabs, MAX_SLABS) : slabs);
    basis->vectors = device_zeroed(device, columns * padded_rows(rows), size);
    basis->directions = flexible ? device_zeroed(device, restart * padded_rows(rows), size) : NULL;
    basis->partial_sums = device_alloc(device, columns * basis->slabs, scalar);
    union {
        float in_single[3];
        double in_double[3];
        Complex in_complex[3];
    } units;
    for (int i = 0; i < 3; i++)
        store_scalar(&units, precision, i, i - 1);
    basis->units = device_uploaded(device, &units, 3, size);
    basis->hessenberg = (Hessenberg){
        .restart = restart,
        .weights = {device_zeroed(device, columns, size), device_zeroed(device, columns, size)},
        .triangle = device_alloc(device, (int64_t)restart * restart, scalar),
        .cosine = device_alloc(device, restart, scalar),
        .sine = device_alloc(device, restart, sizeof(double)),
        .rotated_rhs = device_alloc(device, columns, scalar),
    };
    return basis;
}

void basis_destroy(Device *device, Basis *basis) {
    if (!basis)
        return;
    const Hessenberg *h = &basis->hessenberg;
    device_free_each(device, basis->vectors, basis->directions, basis->units, basis->partial_sums,
                     h->weights[0], h->weights[1], h->triangle, h->cosine, h->sine, h->rotated_rhs);
    free(basis);
}

// The precision is a constant at each call, so these compile to plain vector loops.
// They count the parts of complex entries.
PORTABLE Complex slab_dot(Precision precision, const void *v, const void *w, int64_t begin, int64_t end) {
    double sum[VECTOR_PADDING] = {0}, crossed[VECTOR_PADDING] = {0};
    for (int64_t i = begin; i < end; i += VECTOR_PADDING) {
        for (int lane = 0; lane < VECTOR_PADDING; lane++)
            sum[lane] += load_real(v, precision, i + lane) * load_real(w, precision, i + lane);
        for (int lane = 0; precision == PRECISION_COMPLEX && lane < VECTOR_PADDING; lane++)
            crossed[lane] += load_real(v, precision, i + lane) * load_real(w, precision, i + (lane ^ 1));
    }
    return complex_of((sum[0] + sum[1]) + (sum[2] + sum[3]),
                      (crossed[0] - crossed[1]) + (crossed[2] - crossed[3]));
}

PORTABLE void slab_subtract(Precision precision, const void *restrict v, Complex weight, void *restrict w,
                            int64_t begin, int64_t end) {
    const double along = real_part(weight), across[] = {-imaginary_part(weight), imaginary_part(weight)};
    const int parts = precision_parts(precision);
#pragma omp simd
    for (int64_t first = begin; first < end; first += parts) {
        for (int part = 0; part < parts; part++) {
            double term = along * load_real(v, precision, first + part);
            if (parts == 2)
                term += across[part] * load_real(v, precision, first + (part ^ 1));
            store_real(w, precision, first + part, load_real(w, precision, first + part) - term);
        }
    }
}

// With `weights`, subtracts the slab's columns from w. Without, takes their products with it.
PORTABLE void visit_slab_in(Precision precision, const Engine *engine, void *w, const void *weights,
                            int columns, int slab) {
    const Basis *basis = engine->basis;
    const int parts = precision_parts(precision);
    const int64_t stride = padded_rows(engine->rows);
    const int64_t begin = (int64_t)slab * SLAB_ROWS, end = min64(begin + SLAB_ROWS, stride);
    for (int c = 0; c < columns; c++) {
        const void *v = (char *)basis->vectors + (size_t)(c * stride) * precision_bytes(precision);
        if (weights)
            slab_subtract(precision, v, load_scalar(weights, precision, c), w, begin * parts, end * parts);
        else
            store_scalar(basis->partial_sums, full_precision(precision), (int64_t)c * basis->slabs + slab,
                         slab_dot(precision, v, w, begin * parts, end * parts));
    }
}

static void visit_slab(const Engine *engine, void *w, const void *weights, int columns, int slab) {
    if (engine->precision == PRECISION_SINGLE)
        visit_slab_in(PRECISION_SINGLE, engine, w, weights, columns, slab);
    else if (engine->precision == PRECISION_COMPLEX)
        visit_slab_in(PRECISION_COMPLEX, engine, w, weights, columns, slab);
    else
        visit_slab_in(PRECISION_DOUBLE, engine, w, weights, columns, slab);
}

static void visit_slabs(const Engine *engine, VectorId w, const void *weights, int columns) {
    const int slabs = engine->basis->slabs;
    if (slabs < 4 || engine->rows * columns < PARALLEL_WORK || engine->device->threads == 1) {
        for (int slab = 0; slab < slabs; slab++)
            visit_slab(engine, engine->vector[w], weights, columns, slab);
        return;
    }
#pragma omp parallel for schedule(static)                                                                    \
    num_threads(threads_granted(engine->device->threads, (int64_t)engine->rows *columns))
    for (int slab = 0; slab < slabs; slab++)
        visit_slab(engine, engine->vector[w], weights, columns, slab);
}

static void project(Engine *engine, VectorId w, int pass) {
#ifdef CGSOLVE_CUDA
    if (engine->device->is_gpu) {
        basis_project_on_gpu(engine, w, pass);
        return;
    }
#endif
    const Basis *basis = engine->basis;
    const int columns = engine->state->status.halt ? 0 : engine->state->hessenberg.column + 1;
    visit_slabs(engine, w, NULL, columns);
    for (int c = 0; c < columns; c++) {
        Complex total = 0;
        for (int slab = 0; slab < basis->slabs; slab++)
            total += load_scalar(basis->partial_sums, full_precision(engine->precision),
                                 (int64_t)c * basis->slabs + slab);
        store_scalar(basis->hessenberg.weights[pass], engine->precision, c, total);
    }
}

static void subtract(Engine *engine, VectorId w, int pass, int extra, Gate gate) {
#ifdef CGSOLVE_CUDA
    if (engine->device->is_gpu) {
        basis_subtract_on_gpu(engine, w, pass, extra, gate);
        return;
    }
#endif
    if (gate == ALWAYS || !engine->state->status.halt)
        visit_slabs(engine, w, engine->basis->hessenberg.weights[pass],
                    engine->state->hessenberg.column + extra);
}

// The bytes depend on the column, which only the device knows.
static void profile_columns(Engine *engine, Part part, Gate gate, int more_vectors) {
    const double bytes = (double)engine->rows * (double)precision_bytes(engine->precision);
    const Sample sample = {part, more_vectors * bytes, engine_gate_flag(engine, gate), bytes,
                           .count = &engine->state->hessenberg.column};
    profiler_add(engine->profiler, &sample);
}

static void append_to(Engine *engine, void *columns, VectorId v, Gate gate) {
    const int parts = precision_parts(engine->precision);
    append_to_basis(engine->device, engine->rows * parts,
                    (BasisAppend){engine->state, engine->precision, padded_rows(engine->rows) * parts,
                                  columns, engine->vector[v], engine_gate_flag(engine, gate)});
    engine_profile(engine, PART_UPDATE, UNTIL_SETTLED, 2);
}

void basis_append(Engine *engine, VectorId v) {
    append_to(engine, engine->basis->vectors, v, UNTIL_SETTLED);
}

void basis_append_direction(Engine *engine, VectorId z) {
    append_to(engine, engine->basis->directions, z, WHILE_RUNNING);
}

void basis_sum_dots(Engine *engine, VectorId w, int pass) {
    project(engine, w, pass);
    profile_columns(engine, PART_DOT, WHILE_RUNNING, 2);
    // A graph can't know the column, and sends them all.
    const Hessenberg *hessenberg = &engine->basis->hessenberg;
    const int columns = engine->device->is_gpu ? hessenberg->restart : engine->state->hessenberg.column + 1;
    engine_sum_over_ranks(engine, WHILE_RUNNING, hessenberg->weights[pass],
                          (int)min64(columns, hessenberg->restart), engine->precision);
}

void basis_subtract(Engine *engine, VectorId w, int pass) {
    subtract(engine, w, pass, 1, WHILE_RUNNING);
    profile_columns(engine, PART_UPDATE, WHILE_RUNNING, 3);
}

void basis_subtract_solution(Engine *engine, VectorId w) {
    Basis spanning = *engine->basis;
    spanning.vectors = spanning.directions ? spanning.directions : spanning.vectors;
    Engine combining = *engine;
    combining.basis = &spanning;
    subtract(&combining, w, 0, 0, ALWAYS);
    profile_columns(engine, PART_UPDATE, ALWAYS, 2);
}
