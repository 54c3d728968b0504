// How the resident engine shares a matrix out among its blocks.
//
// A block owns a range of rows, and holds them as one CSR5 tile to a warp. It also holds ghosts: the other
// rows that its columns name. Every block repeats the sweeps on its ghosts, so only the results of products
// need to travel, and they travel with the sums that follow them.
#pragma once

#include "matrices/csr.h"

BEGIN_C

enum {
    RESIDENT_THREADS = 512, // at most
    RESIDENT_LANES = 32,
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
    int has_long_rows;             // that cover a whole tile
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
    int blocks, threads;
    int most_own, most_rows, most_sigma;
    int ghost_count, column_count;
    Subdomain *subdomains;
    LaneDesc *lanes; // RESIDENT_THREADS to a block
    TileSpan *spans; // one to a row
    int *ghost_rows;
    uint16_t *columns; // places among the block's rows, own first
} Partition;

// Where entry i of a thread lies among its block's columns.
PORTABLE int resident_place(int sigma, int thread, int i) {
    const int lane = thread % RESIDENT_LANES;
    return (thread - lane) * sigma + (i / RESIDENT_PIECE * RESIDENT_LANES + lane) * RESIDENT_PIECE +
           i % RESIDENT_PIECE;
}

// There is a kernel for each of these counts.
PORTABLE int resident_rows_per_thread(const Partition *partition) {
    const int rows = (int)divide_up(partition->most_rows, partition->threads);
    return rows == 1 ? 1 : rows <= 3 ? 3 : RESIDENT_MOST_ROWS / RESIDENT_THREADS;
}

// Reads only the pattern of `a`, on the host. Returns false, with no error, where the matrix doesn't fit.
bool partition_create(Partition *partition, const Csr *a, int blocks, Error *error);
void partition_free(Partition *partition);

END_C
