// What a slot finds out about its system before it iterates: the part of matrices/inspect.h that a batch
// needs.
#pragma once

#include "matrices/inspect.h"
#include "solver/engines/batch/residual.h"

typedef struct {
    double diagonal, largest, magnitudes, sum;
} RowSummary;

typedef struct {
    double largest,
        smallest_row; // magnitudes, as in CsrFacts. The first is infinite where a value isn't finite.
    bool suits_cg, has_boundary_rows;
} SystemFacts;

SLOT_FUNCTION RowSummary summarise_row(const BatchSystem *system, int i) {
    RowSummary row = {0, 0, 0, 0};
    FOR_EACH_ENTRY (k, i) {
        const double value = system->value[k], magnitude = is_finite(value) ? fabs(value) : INFINITY;
        row.diagonal = system->launch->column[k] == i ? value : row.diagonal;
        row.largest = magnitude > row.largest ? magnitude : row.largest;
        row.magnitudes += magnitude;
        row.sum += value;
    }
    return row;
}

SLOT_FUNCTION bool row_equals_column(const BatchSystem *system, int i, double largest) {
    bool equal = true;
    FOR_EACH_ENTRY (k, i) {
        const int place = system->launch->mirror[k];
        const double mirror = place < 0 ? 0 : system->value[place];
        equal &= system->value[k] == mirror || nearly_equal(system->value[k], mirror, largest);
    }
    return equal;
}

SLOT_FUNCTION bool diagonal_dwarfs_row(RowSummary row) {
    return row.diagonal != 0 && row.magnitudes - fabs(row.diagonal) <= BOUNDARY_COUPLING * fabs(row.diagonal);
}

// Leaves the diagonal in SLOT_INVERSE.
SLOT_FUNCTION SystemFacts inspect_system(const BatchSystem *system) {
    const bool chooses = system->launch->job.method == CGSOLVE_METHOD_AUTO;
    double largest = 0, smallest = INFINITY;
    bool symmetric = chooses, positive = true, negative = true, boundary = false;
    FOR_EACH_OWN_ROW (i) {
        const RowSummary row = summarise_row(system, i);
        slot_vector(system, SLOT_INVERSE)[i] = row.diagonal;
        if (row.largest == 0)
            continue;
        largest = row.largest > largest ? row.largest : largest;
        smallest = row.largest < smallest ? row.largest : smallest;
        positive &= row.diagonal > 0;
        negative &= row.diagonal < 0;
        boundary |= diagonal_dwarfs_row(row);
        symmetric = symmetric && row_equals_column(system, i, row.largest);
    }
    SystemFacts facts;
    facts.largest = slot_largest(largest);
    facts.smallest_row = -slot_largest(-smallest);
    facts.suits_cg = !slot_any(!symmetric) && (!slot_any(!positive) || !slot_any(!negative));
    facts.has_boundary_rows = slot_any(boundary);
    return facts;
}

// Whether boundary rows make up so much of b that the others could pass the tolerance unsolved, by the rule
// of docs/numerics.md. It takes a few more rows for penalties than that does, which costs only time.
SLOT_FUNCTION bool boundary_rows_hide_rest(const BatchSystem *system, SystemFacts facts, double b_norm) {
    const bool rows_differ = facts.smallest_row < PENALTY_GAP * facts.largest;
    if (!facts.has_boundary_rows && !rows_differ)
        return false;
    double *x = slot_vector(system, SLOT_X), *r = method_vector(system, R);
    double *is_boundary = method_vector(system, CORRECTION), counts[MAX_SUMS] = {0};
    FOR_EACH_OWN_ROW (i) {
        const RowSummary row = summarise_row(system, i);
        const bool penalty = rows_differ && row.diagonal != 0 &&
                             row.largest > PENALTY_SPREAD * facts.largest && fabs(row.sum) > row.largest / 2;
        is_boundary[i] = penalty || diagonal_dwarfs_row(row);
        x[i] = is_boundary[i] != 0 ? system->b[i] / row.diagonal : 0;
        counts[0] += is_boundary[i];
    }
    slot_sums(counts);
    verified_residual(system, x, r);
    Row squares = {0};
    FOR_EACH_OWN_ROW (i)
        add_to_norm(&squares, is_boundary[i] != 0 ? 0 : r[i]);
    const double rest = finish_norm(&squares), others = system->launch->rows - counts[0];
    return rest > 0 && rest < HIDDEN_SHARE * b_norm * fmin(1.0, sqrt(others / counts[0]));
}
