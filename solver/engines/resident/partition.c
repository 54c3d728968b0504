#include "solver/engines/resident/partition.h"

#include <stdlib.h>

#include "runtime/memory.h"

enum { TILE_LANES = 32 };

static bool split_rows(ResidentPlan *plan, const Csr *a) {
    const int64_t total = a->nnz + RESIDENT_ROW_WEIGHT * (int64_t)a->rows;
    int row = 0;
    for (int b = 0; b < plan->blocks; b++) {
        Share *share = &plan->shares[b];
        share->first_row = row;
        for (; a->row_start[row] + RESIDENT_ROW_WEIGHT * (int64_t)row < total * (b + 1) / plan->blocks; row++)
            if (a->row_start[row] == a->row_start[row + 1])
                return false; // these tiles have no way to skip an empty row
        share->own = row - share->first_row;
        share->first_entry = (int)a->row_start[share->first_row];
        share->entries = (int)a->row_start[row] - share->first_entry;
        share->sigma =
            (int)divide_up(share->entries, (int64_t)RESIDENT_THREADS * RESIDENT_PIECE) * RESIDENT_PIECE;
        share->first_column = plan->column_count;
        plan->column_count += share->sigma * RESIDENT_THREADS;
        plan->most_own = (int)max64(plan->most_own, share->own);
        plan->most_sigma = (int)max64(plan->most_sigma, share->sigma);
    }
    return plan->most_sigma <= RESIDENT_MOST_SIGMA && plan->most_own <= RESIDENT_MOST_ROWS;
}

static int compare_rows(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

// Leaves in `place` where each of the block's rows is, from 1. Sorted ghosts are fetched side by side.
static bool find_ghosts(ResidentPlan *plan, const Csr *a, Share *share, int *place) {
    int *ghosts = plan->ghost_rows + plan->ghost_count;
    share->first_ghost = plan->ghost_count;
    for (int i = 0; i < share->own; i++)
        place[share->first_row + i] = i + 1;
    for (int k = share->first_entry; k < share->first_entry + share->entries; k++) {
        if (place[a->column[k]])
            continue;
        if (share->own + share->ghosts == RESIDENT_MOST_ROWS)
            return false;
        place[a->column[k]] = 1;
        ghosts[share->ghosts++] = a->column[k];
    }
    qsort(ghosts, (size_t)share->ghosts, sizeof *ghosts, compare_rows);
    for (int i = 0; i < share->ghosts; i++)
        place[ghosts[i]] = share->own + i + 1;
    plan->ghost_count += share->ghosts;
    plan->most_rows = (int)max64(plan->most_rows, share->own + share->ghosts);
    return true;
}

static void tile_share(ResidentPlan *plan, const Csr *a, int block, const int *place) {
    const Share *share = &plan->shares[block];
    LaneDesc *lanes = plan->lanes + (size_t)block * RESIDENT_THREADS;
    uint16_t *columns = plan->columns + share->first_column;
    for (int thread = 0, k = 0; k < share->entries; thread++)
        for (int i = 0; i < share->sigma && k < share->entries; i++, k++)
            columns[resident_place(thread, i)] = (uint16_t)(place[a->column[share->first_entry + k]] - 1);
    for (int row = share->first_row; row < share->first_row + share->own; row++) {
        const int first = (int)a->row_start[row] - share->first_entry;
        const int last = (int)a->row_start[row + 1] - 1 - share->first_entry;
        lanes[last / share->sigma].bit_flag |= 1U << last % share->sigma;
        plan->spans[row] = (TileSpan){(uint8_t)(first / share->sigma / TILE_LANES),
                                      (uint8_t)(last / share->sigma / TILE_LANES)};
    }
    for (int thread = 1; thread < RESIDENT_THREADS; thread++)
        lanes[thread].y_offset =
            lanes[thread - 1].y_offset + (uint32_t)__builtin_popcount(lanes[thread - 1].bit_flag);
}

static bool tile_shares(ResidentPlan *plan, const Csr *a, int *place) {
    for (int b = 0; b < plan->blocks; b++) {
        Share *share = &plan->shares[b];
        if (!find_ghosts(plan, a, share, place))
            return false;
        tile_share(plan, a, b, place);
        for (int i = 0; i < share->own; i++)
            place[share->first_row + i] = 0;
        for (int i = 0; i < share->ghosts; i++)
            place[plan->ghost_rows[share->first_ghost + i]] = 0;
    }
    return true;
}

bool resident_plan_create(ResidentPlan *plan, const Csr *a, int blocks, Error *error) {
    *plan = (ResidentPlan){.blocks = blocks, .shares = host_zeroed(error, blocks, sizeof(Share))};
    bool fits = plan->shares && split_rows(plan, a);
    if (fits) {
        plan->lanes = host_zeroed(error, (int64_t)blocks * RESIDENT_THREADS, sizeof(LaneDesc));
        plan->spans = host_alloc(error, a->rows, sizeof(TileSpan));
        plan->ghost_rows = host_alloc(error, (int64_t)blocks * RESIDENT_MOST_ROWS, sizeof(int));
        plan->columns = host_zeroed(error, plan->column_count, sizeof(uint16_t));
        int *place = host_zeroed(error, a->rows, sizeof(int));
        fits = error->status == STATUS_OK && tile_shares(plan, a, place);
        free(place);
    }
    if (!fits)
        resident_plan_free(plan);
    return fits;
}

void resident_plan_free(ResidentPlan *plan) {
    free(plan->shares);
    free(plan->lanes);
    free(plan->spans);
    free(plan->ghost_rows);
    free(plan->columns);
    *plan = (ResidentPlan){0};
}
