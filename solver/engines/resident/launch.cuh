// What the resident kernel is given.
#pragma once

#include "solver/engines/resident/partition.h"
#include "solver/engines/resident/resident.h"
#include "spmv/gpu/tiles.cuh"

// A double in two words, each beside the number of the exchange it belongs to. A reader that finds that
// number in both has the whole value, with no fence and no second trip to memory.
struct __align__(16) Message {
    unsigned long long low, high;
};

// How far a sum must travel.
enum Reach { REACH_BLOCK, REACH_GRID };

// Each block's sums get a cache line of their own: writers that share one take turns.
enum { MESSAGES_IN_A_LINE = 128 / sizeof(Message) };

struct ResidentArguments {
    Partition partition; // its arrays are on the device
    Tiles tiles;         // the operator's, for their values
    void *vector[MAX_VECTORS];
    const void *inverse;
    State *state;
    int rows, iterations;
    // Two of each, used in turn, so that a block that runs ahead overwrites nothing unread.
    Message *row_exchange, *sum_exchange;
    unsigned first_exchange;
    PartTotals *totals; // NULL unless profiling
};

// The start of a block's shared memory. x, the staged rows and the tiles follow.
struct __align__(16) ResidentShared {
    static constexpr int WARPS = RESIDENT_THREADS / WARP;
    double warp_sums[2][MAX_SUMS][WARP], block_sums[MAX_SUMS][RESIDENT_MOST_BLOCKS / WARP];
    double open[WARPS + 1]; // what each tile hands to the next; the last stays 0
    long long lap_start, cycles[PARTS];
    int laps[PARTS];
};

// In whole pieces, which keeps what follows aligned.
PORTABLE int room_for_rows(int rows) {
    return (rows + RESIDENT_PIECE - 1) / RESIDENT_PIECE * RESIDENT_PIECE;
}

// A lone block's kernel knows it as a constant, which saves its address arithmetic.
PORTABLE int room_for_x(const Partition &partition, Reach reach, int rows_per_thread) {
    return reach == REACH_BLOCK ? rows_per_thread * RESIDENT_THREADS : room_for_rows(partition.most_rows);
}

static inline Reach reach_of(const Partition &partition) {
    return partition.blocks > 1 ? REACH_GRID : REACH_BLOCK;
}

static inline size_t resident_shared_bytes(const Partition &partition, Precision precision) {
    const size_t size = precision_bytes(precision),
                 entries = (size_t)partition.most_sigma * partition.threads;
    const size_t rows = room_for_x(partition, reach_of(partition), resident_rows_per_thread(&partition)) +
                        room_for_rows(partition.most_own);
    return sizeof(ResidentShared) + rows * size + entries * (size + sizeof(uint16_t));
}

typedef void (*ResidentKernel)(ResidentArguments);
ResidentKernel resident_kernel_double(cgsolve_method method, Reach reach, int rows_per_thread);
ResidentKernel resident_kernel_single(cgsolve_method method, Reach reach, int rows_per_thread);
