#include "solver/engines/resident/partition.h"

#include <stdlib.h>

#include "runtime/memory.h"

// Every warp repeats the sums and the scalar functions, so a lone block is quickest with few and busy warps.
static int threads_for(const Csr *a, int blocks) {
    enum { LANE_ROWS = 3, LANE_ENTRIES = 12 };
    const int64_t lanes = max64(divide_up(a->rows, LANE_ROWS), divide_up(a->nnz, LANE_ENTRIES));
    return blocks > 1 ? RESIDENT_THREADS
                      : (int)min64(RESIDENT_THREADS, divide_up(lanes, RESIDENT_LANES) * RESIDENT_LANES);
}

static bool split_rows(Partition *partition, const Csr *a) {
    const int64_t total = a->nnz + RESIDENT_ROW_WEIGHT * (int64_t)a->rows;
    int row = 0;
    for (int b = 0; b < partition->blocks; b++) {
        Subdomain *subdomain = &partition->subdomains[b];
        subdomain->first_row = row;
        for (; a->row_start[row] + RESIDENT_ROW_WEIGHT * (int64_t)row < total * (b + 1) / partition->blocks;
             row++)
            if (a->row_start[row] == a->row_start[row + 1])
                return false; // these tiles have no way to skip an empty row
        subdomain->own = row - subdomain->first_row;
        subdomain->first_entry = (int)a->row_start[subdomain->first_row];
        subdomain->entries = (int)a->row_start[row] - subdomain->first_entry;
        subdomain->sigma =
            (int)divide_up(subdomain->entries, (int64_t)partition->threads * RESIDENT_PIECE) * RESIDENT_PIECE;
        subdomain->first_column = partition->column_count;
        partition->column_count += subdomain->sigma * partition->threads;
        partition->most_own = (int)max64(partition->most_own, subdomain->own);
        partition->most_sigma = (int)max64(partition->most_sigma, subdomain->sigma);
    }
    return partition->most_sigma <= RESIDENT_MOST_SIGMA && partition->most_own <= RESIDENT_MOST_ROWS;
}

static int compare_rows(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

// Leaves in `place` where each of the block's rows is, from 1. Sorted ghosts are fetched side by side.
static bool find_ghosts(Partition *partition, const Csr *a, Subdomain *subdomain, int *place) {
    int *ghosts = partition->ghost_rows + partition->ghost_count;
    subdomain->first_ghost = partition->ghost_count;
    for (int i = 0; i < subdomain->own; i++)
        place[subdomain->first_row + i] = i + 1;
    for (int k = subdomain->first_entry; k < subdomain->first_entry + subdomain->entries; k++) {
        if (place[a->column[k]])
            continue;
        if (subdomain->own + subdomain->ghosts == RESIDENT_MOST_ROWS)
            return false;
        place[a->column[k]] = 1;
        ghosts[subdomain->ghosts++] = a->column[k];
    }
    qsort(ghosts, (size_t)subdomain->ghosts, sizeof *ghosts, compare_rows);
    for (int i = 0; i < subdomain->ghosts; i++)
        place[ghosts[i]] = subdomain->own + i + 1;
    partition->ghost_count += subdomain->ghosts;
    partition->most_rows = (int)max64(partition->most_rows, subdomain->own + subdomain->ghosts);
    return true;
}

static void tile_subdomain(Partition *partition, const Csr *a, int block, const int *place) {
    Subdomain *subdomain = &partition->subdomains[block];
    LaneDesc *lanes = partition->lanes + (size_t)block * RESIDENT_THREADS;
    uint16_t *columns = partition->columns + subdomain->first_column;
    for (int thread = 0, k = 0; k < subdomain->entries; thread++)
        for (int i = 0; i < subdomain->sigma && k < subdomain->entries; i++, k++)
            columns[resident_place(subdomain->sigma, thread, i)] =
                (uint16_t)(place[a->column[subdomain->first_entry + k]] - 1);
    for (int row = subdomain->first_row; row < subdomain->first_row + subdomain->own; row++) {
        const int first = (int)a->row_start[row] - subdomain->first_entry;
        const int last = (int)a->row_start[row + 1] - 1 - subdomain->first_entry;
        lanes[last / subdomain->sigma].bit_flag |= 1U << last % subdomain->sigma;
        partition->spans[row] = (TileSpan){(uint8_t)(first / subdomain->sigma / RESIDENT_LANES),
                                           (uint8_t)(last / subdomain->sigma / RESIDENT_LANES)};
        subdomain->has_long_rows |= partition->spans[row].last > partition->spans[row].first + 1;
    }
    for (int thread = 1; thread < RESIDENT_THREADS; thread++)
        lanes[thread].y_offset =
            lanes[thread - 1].y_offset + (uint32_t)__builtin_popcount(lanes[thread - 1].bit_flag);
}

static bool tile_subdomains(Partition *partition, const Csr *a, int *place) {
    for (int b = 0; b < partition->blocks; b++) {
        Subdomain *subdomain = &partition->subdomains[b];
        if (!find_ghosts(partition, a, subdomain, place))
            return false;
        tile_subdomain(partition, a, b, place);
        for (int i = 0; i < subdomain->own; i++)
            place[subdomain->first_row + i] = 0;
        for (int i = 0; i < subdomain->ghosts; i++)
            place[partition->ghost_rows[subdomain->first_ghost + i]] = 0;
    }
    return true;
}

bool partition_create(Partition *partition, const Csr *a, int blocks, Error *error) {
    *partition = (Partition){.blocks = blocks,
                             .threads = threads_for(a, blocks),
                             .subdomains = host_zeroed(error, blocks, sizeof(Subdomain))};
    bool fits = partition->subdomains && split_rows(partition, a);
    if (fits) {
        partition->lanes = host_zeroed(error, (int64_t)blocks * RESIDENT_THREADS, sizeof(LaneDesc));
        partition->spans = host_alloc(error, a->rows, sizeof(TileSpan));
        partition->ghost_rows = host_alloc(error, (int64_t)blocks * RESIDENT_MOST_ROWS, sizeof(int));
        partition->columns = host_zeroed(error, partition->column_count, sizeof(uint16_t));
        int *place = host_zeroed(error, a->rows, sizeof(int));
        fits = error->status == STATUS_OK && tile_subdomains(partition, a, place);
        free(place);
    }
    if (!fits)
        partition_free(partition);
    return fits;
}

void partition_free(Partition *partition) {
    free(partition->subdomains);
    free(partition->lanes);
    free(partition->spans);
    free(partition->ghost_rows);
    free(partition->columns);
    *partition = (Partition){0};
}
