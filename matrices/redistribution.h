// New ranks for the rows of a square matrix that is shared out, and how arrays move between the two sharings.
// Within a rank, rows keep the caller's order. All moves go through the host, and are collective.
#pragma once

#include "matrices/partition/route.h"

BEGIN_C

// The arrays are on the host, and NULL where the rows stay.
typedef struct {
    Route rows, nodes;
    Precision precision; // of the matrix's values

    int64_t *old_start;                // of each old row, among the entries
    int32_t *place;                    // of each old entry, in its new row
    int64_t *entries_out, *entries_in; // where those for and from each rank start
} Redistribution;

// What the caller says of the nodes, whose rows stay together.
typedef struct {
    int size;      // 0 where the pattern must tell
    int64_t count; // of this rank's, or -1 on all ranks. Rows stay unless just so many are found.
} GivenNodes;

// Where it pays, replaces `a`, which is on the device, and its halo. On failure both can only be freed.
Redistribution redistribute(Device *device, Csr *a, Halo **halo, GivenNodes given);
void redistribution_free(Redistribution *redistribution); // not collective

// The solver's array is on the device, and the caller's may be on the host. Both calls wait for the device.
void to_new_ranks(Device *device, const Route *route, Precision precision, const double *callers,
                  bool on_host, double *to);
bool to_callers_ranks(Device *device, const Route *route, Precision precision, const double *from,
                      double *callers, bool on_host);

static inline bool rows_have_moved(const Redistribution *redistribution) {
    return redistribution->rows.in_start;
}

// Returns the matrix's values in their new CSR order, for device_free(). `values` are on the device too.
// A rank with one that isn't finite gets NULL and no error, and must then fail.
double *values_to_new_ranks(Device *device, const Redistribution *redistribution, const double *values);

END_C
