// How the resident engine subdomains a matrix out among its blocks.
//
// A block owns a range of rows, and holds them as one CSR5 tile to a warp. It also holds ghosts: the other
// rows that its columns name. Every block repeats the sweeps on its ghosts, so only the results of products
// need to travel, and they travel with the sums that follow them.
#pragma once

#include "matrices/csr.h"

BEGIN_C

enum {
    RESIDENT_THREADS = 512,
    RESIDENT_PIECE = 4, // a lane's entries that are stored side by side
    RESIDENT_MOST_SIGMA = 32,
    RESIDENT_MOST_ROWS = 6 * RESIDENT_THREADS, // own and ghost
    RESIDENT_MOST_BLOCKS = 160,
    RESIDENT_ROW_WEIGHT = 4, // a row costs about as much as this many entries
};

typedef struct {
    int first_row, own, ghosts;
    int first_entry, entries, sigma;
    int first_ghost, first_column; // in the partition's arrays
} Subdomain;

typedef struct {
    uint32_t bit_flag; // the entries that end a row
    uint32_t y_offset; // rows of the block that end before the lane
} LaneDesc;

// The tiles that a row begins and ends in.
typedef struct {
    uint8_t first, last;
} TileSpan;

typedef struct {
    int blocks;
    int most_own, most_rows, most_sigma;
    int ghost_count, column_count;
    Subdomain *subdomains;
    LaneDesc *lanes; // RESIDENT_THREADS to a block
    TileSpan *spans; // one to a row
    int *ghost_rows;
    uint16_t *columns; // places among the block's rows, own first
} Partition;

// Where entry i of a thread lies among its block's columns.
PORTABLE int resident_place(int thread, int i) {
    return (i / RESIDENT_PIECE * RESIDENT_THREADS + thread) * RESIDENT_PIECE + i % RESIDENT_PIECE;
}

// Reads only the pattern of `a`, on the host. Returns false, with no error, where the matrix doesn't fit.
bool partition_create(Partition *partition, const Csr *a, int blocks, Error *error);
void partition_free(Partition *partition);

END_C
