// GMRES's Krylov basis: the products with many vectors at once.
#pragma once

#include "solver/engines/engine.h"

BEGIN_C

struct Basis {
    void *vectors;    // restart + 1 columns, each padded_rows() long
    void *directions; // flexible GMRES: M^-1 times each but the last; otherwise NULL
    void *units;      // -1, 0 and 1, for cuBLAS
    double *partial_sums;
    int slabs; // groups of rows, each with its own partial sums
    Hessenberg hessenberg;
    int column; // the host's count of State.hessenberg.column for the work being queued, which cuBLAS needs
};

Basis *basis_create(Device *device, Precision precision, int64_t rows, int restart, bool flexible);
void basis_destroy(Device *device, Basis *basis);

// Stores vector v as the basis's newest column.
void basis_append(Engine *engine, VectorId v);

// Stores z as the direction that came from the newest column.
void basis_append_direction(Engine *engine, VectorId z);

// weights[pass] = V' w with V conjugated, which is a sum over all rows; and w -= V weights[pass].
void basis_sum_dots(Engine *engine, VectorId w, int pass);
void basis_subtract(Engine *engine, VectorId w, int pass);

// w -= V weights[0], over the completed columns. The directions stand in for V where they are kept.
void basis_subtract_solution(Engine *engine, VectorId w);

// What each device does. They use the first State.hessenberg.column + extra columns.
void basis_project_on_gpu(Engine *engine, VectorId w, int pass);
void basis_subtract_on_gpu(Engine *engine, VectorId w, int pass, int extra, Gate gate);

END_C
