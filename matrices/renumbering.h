// A new order for the unknowns of a square matrix on a device, and how arrays move between the two orders.
#pragma once

#include "matrices/inspect.h"
#include "matrices/node_pattern.h"

BEGIN_C

// Sorting a row takes the square of its length.
enum { LONGEST_RENUMBERED_ROW = 1024 };

// The arrays are on the device, and NULL where the caller's order stays.
typedef struct {
    int32_t rows, nodes;
    int32_t *old_row;  // of each new row
    int32_t *new_row;  // of each old row
    int32_t *old_node; // of each new node

    // From matrix_in_new_order().
    int64_t nnz;
    bool is_complex;
    int64_t *old_start, *new_start; // of each old row, among the entries in either order
    uint16_t *rank;                 // of each old entry, in its new row
} Renumbering;

// Each node keeps its rows together, in their order. Takes over `old_node`.
Renumbering renumbering_of_nodes(Device *device, int32_t rows, const Nodes *nodes, int32_t *old_node);
void renumbering_free(Device *device, Renumbering *renumbering);

// Allocates P A P^T, with sorted rows, and notes where the entries went. It is quicker where rows are made of
// whole blocks of `node_size` columns.
bool matrix_in_new_order(Device *device, Renumbering *renumbering, const Csr *a, int node_size,
                         Csr *renumbered);

// Allocates P^T A P.
bool matrix_in_old_order(Device *device, const Renumbering *renumbering, const Csr *a, Csr *restored);

// The rest are queued. `from` and `to` are on the device, and don't overlap.

// The matrix's values, in CSR order.
void values_to_new_order(Device *device, const Renumbering *renumbering, const double *from, double *to);

// `count` is the rows, or else a multiple of the nodes: so many entries for each.
void to_new_order(Device *device, const Renumbering *renumbering, const double *from, double *to,
                  int64_t count);

// A vector of the matrix, which is complex if that is.
void vector_to_new_order(Device *device, const Renumbering *renumbering, const double *from, double *to);
void to_old_order(Device *device, const Renumbering *renumbering, const double *from, double *to);

// Replaces those of the arrays that exist, if there is a new order.
void renumber_row_facts(Device *device, const Renumbering *renumbering, RowFacts *rows);

END_C
