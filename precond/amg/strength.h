// Which couplings of a matrix are strong enough to coarsen along.
#pragma once

#include "precond/amg/blocks.h"
#include "precond/amg/level_matrix.h"

// A row is skewed where |A - A'| has more than this share of |A + A'|.
#define SKEWED_SHARE 0.2

typedef enum {
    LINK_WEAK,   // the diagonal too
    LINK_STRONG, // beside the others in its row
    LINK_MUTUAL, // and beside those in its column's row
} LinkKind;

// The strength of a_ij is -a_ij / sqrt(a_ii a_jj), for a positive diagonal. Ghosts have a scale and a
// threshold too.
typedef struct {
    double *scale;     // 1 / sqrt|a_ii|; 0 for a hub, and for a diagonal that is 0 or has the wrong sign
    double *threshold; // for a strong coupling in each row; 0 for a row that is left to the smoother
    uint8_t *link;     // a LinkKind for each nonzero of the other rows
} Strength;

typedef struct {
    double share;       // of the strongest coupling in a row, that makes another one strong
    bool heeds_opposed; // couplings of the wrong sign raise the threshold
} StrengthRule;

// The scalar matrix that stands for the couplings between nodes, on a's own pattern. Free its values, its
// mass and its coupled shares.
LevelMatrix node_couplings(Device *device, const BlockCsr *a, const LevelMatrix *plain, bool by_trace);

// The result is on the device, for strength_free() even after a failure.
Strength strength_measure(Device *device, const LevelMatrix *a, StrengthRule rule);
void strength_free(Device *device, Strength *strength);

// Whether the rows that take part are close to their columns, as they are while diffusion outweighs
// convection.
bool nearly_symmetric(Device *device, const LevelMatrix *a, const Strength *strength);
