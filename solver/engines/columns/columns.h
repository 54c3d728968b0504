// The engines for several columns. An Engine's vectors are then interleaved (spmv/columns/columns.h), and its
// `state` is an array with one for each column. A column that has halted keeps its vectors, while the others
// go on.
#pragma once

#include "solver/engines/engine.h"
#include "spmv/columns/columns.h"

BEGIN_C

// Of `schedules`, only the scratch and the products' sums are set.
typedef struct {
    Schedules schedules;
    Schedule (*iteration)(cgsolve_method id); // NULL for a method that has no resident_vectors
} ColumnSchedules;

extern const ColumnSchedules cpu_columns, fused_columns;

END_C
