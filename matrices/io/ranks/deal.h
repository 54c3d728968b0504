// Sends a file's entries to the ranks that own their rows. A rank gets them in the order of the calls, and
// within a call in the order of the senders, so duplicates are summed as one process would sum them.
#pragma once

#include "matrices/triplets.h"
#include "runtime/ranks/ranks.h"

typedef struct {
    Ranks *ranks;
    Error *error;
    int64_t *first_row; // of each rank, and then the count of all
    bool wide, is_complex;
    Triplets own;  // received so far, with the whole matrix's indices
    int64_t *line; // of each, where they were given
} Deal;

static inline int64_t deal_first_row(const Deal *deal) {
    return deal->first_row[own_rank(deal->ranks)];
}

static inline int64_t deal_own_rows(const Deal *deal) {
    return deal->first_row[own_rank(deal->ranks) + 1] - deal_first_row(deal);
}

static inline WidePosition position_of(const Triplets *entries, int64_t k) {
    return entries->wide ? entries->wide[k] : (WidePosition){entries->row[k], entries->column[k]};
}

// These are collective, and free what they are given. `lines` is NULL on all ranks or on none.
bool deal_entries(Deal *deal, Triplets *entries, int64_t *lines);

// The values of a dense array, column after column, from number `first` on.
bool deal_values(Deal *deal, Triplets *values, int64_t first);

// Adds the mirror image of each own entry off the diagonal, with no line.
bool deal_images(Deal *deal, Mirror mirror);

void deal_free(Deal *deal);
