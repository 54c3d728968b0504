// A team of 4 to 32 lanes gathers one row in shared memory. It takes the left row's entries one at a time and
// spreads over the right row that each names. Rows that outgrow their table are listed for a tier with larger
// ones. The teams of a warp stay in step, so every warp-wide call has all 32 lanes.
#include "precond/amg/product_pattern.h"
#include "runtime/gpu.cuh"

namespace {

struct TierShape {
    int team_size, table_bits;
};

// A table keeps a free slot for each lane beyond its capacity, so probing always ends.
constexpr TierShape TIER_SHAPES[] = {{4, 5}, {8, 6}, {16, 7}, {32, 8}, {32, 10}, {32, LARGEST_TABLE_BITS}};
constexpr int TIERS = sizeof TIER_SHAPES / sizeof *TIER_SHAPES;
constexpr size_t BLOCK_SHARED_BYTES = 48 << 10; // what every card gives without being asked
constexpr int BLOCK_WARPS = 4;

struct Tier {
    TierShape shape;
    int32_t count;
    int32_t *rows; // NULL stands for all
};

struct Team {
    int size, member, first_lane;
    int table_bits;
    int32_t *column;

    __device__ unsigned vote(bool yes) const {
        return __ballot_sync(ALL_LANES, yes) >> first_lane & ALL_LANES >> (WARP - size);
    }
};

__device__ Team form_team(const TierShape shape, unsigned char *shared) {
    const int thread = (int)threadIdx.x;
    const int member = thread & (shape.team_size - 1);
    const int offset = thread / shape.team_size << shape.table_bits;
    const Team team = {shape.team_size, member, thread % WARP - member, shape.table_bits,
                       reinterpret_cast<int32_t *>(shared) + offset};
    for (int slot = member; slot < 1 << shape.table_bits; slot += team.size)
        team.column[slot] = EMPTY_SLOT;
    __syncwarp();
    return team;
}

// -1 for a team that has none.
__device__ int32_t row_of_team(const Tier &tier) {
    const int teams = (int)blockDim.x / tier.shape.team_size;
    const int64_t index = (int64_t)blockIdx.x * teams + (int)threadIdx.x / tier.shape.team_size;
    if (index >= tier.count)
        return -1;
    return tier.rows ? tier.rows[index] : (int32_t)index;
}

// Returns whether the column is new.
__device__ bool add_to_table(const Team &team, int32_t column) {
    int slot = first_slot(column, team.table_bits);
    int32_t held = atomicCAS(&team.column[slot], (int32_t)EMPTY_SLOT, column);
    while (held != EMPTY_SLOT && held != column) {
        slot = (slot + 1) & ((1 << team.table_bits) - 1);
        held = atomicCAS(&team.column[slot], (int32_t)EMPTY_SLOT, column);
    }
    return held == EMPTY_SLOT;
}

// A row of the right matrix.
struct Term {
    long long start;
    int length;
};

// Returns the number of columns found so far, and stops once that passes the capacity.
__device__ int add_term(const Team &team, const Csr &right, const Term &term, int found) {
    for (int k = team.member;; k += team.size) {
        const bool busy = k < term.length && found <= table_capacity(team.table_bits);
        if (!__any_sync(ALL_LANES, busy))
            return found;
        const int64_t at = term.start + k;
        const bool is_new = busy && add_to_table(team, right.column[at]);
        found += __popc(team.vote(is_new));
        __syncwarp();
    }
}

__device__ int gather_row(const Team &team, const SparseProduct &job, int32_t row) {
    const int64_t end = row < 0 ? 0 : job.left.row_start[row + 1];
    int found = 0;
    for (int64_t at = row < 0 ? 0 : job.left.row_start[row] + team.member;; at += team.size) {
        const bool busy = at < end && found <= table_capacity(team.table_bits);
        if (!__any_sync(ALL_LANES, busy))
            return found;
        Term own = {0, 0};
        if (busy) {
            const int64_t *start = &job.right.row_start[job.left.column[at]];
            own = {start[0], (int)(start[1] - start[0])};
        }
        for (int lane = team.first_lane; lane < team.first_lane + team.size; lane++) {
            const Term term = {__shfl_sync(ALL_LANES, own.start, lane),
                               __shfl_sync(ALL_LANES, own.length, lane)};
            found = add_term(team, job.right, term, found);
        }
    }
}

// Moves the entries to the front of the table.
__device__ void pack_table(const Team &team) {
    int packed = 0;
    for (int slot = team.member; slot < 1 << team.table_bits; slot += team.size) {
        const int32_t column = team.column[slot];
        const unsigned taken = team.vote(column != EMPTY_SLOT);
        __syncwarp();
        if (column != EMPTY_SLOT)
            team.column[packed + __popc(taken & ((1U << team.member) - 1))] = column;
        packed += __popc(taken);
    }
    __syncwarp();
}

__global__ void measure_product_rows(const SparseProduct job, const Tier tier, int64_t *lengths,
                                     int32_t *long_rows, int32_t *long_count) {
    DYNAMIC_SHARED(shared);
    const Team team = form_team(tier.shape, shared);
    int32_t row = row_of_team(tier);
    if (row >= 0 && !row_is_wanted(job.wanted, row))
        row = -1;
    const int found = gather_row(team, job, row);
    if (row < 0 || team.member > 0)
        return;
    if (found <= table_capacity(team.table_bits))
        lengths[row] = found;
    else
        long_rows[atomicAdd(long_count, 1)] = row;
}

__global__ void fill_product_rows(const SparseProduct job, const Tier tier, const Csr result) {
    DYNAMIC_SHARED(shared);
    const Team team = form_team(tier.shape, shared);
    const int32_t row = row_of_team(tier);
    const int64_t start = row < 0 ? 0 : result.row_start[row];
    const int64_t length = row < 0 ? 0 : result.row_start[row + 1] - start;
    const bool in_tier = length > 0 && length <= table_capacity(team.table_bits);
    const int found = gather_row(team, job, in_tier ? row : -1);
    pack_table(team);
    for (int k = team.member; k < found; k += team.size) {
        const int32_t column = team.column[k];
        int rank = 0;
        for (int other = 0; other < found; other++)
            rank += team.column[other] < column;
        result.column[start + rank] = column;
    }
}

template <typename Kernel, typename... Arguments>
void launch_tier(Device *device, Kernel kernel, const SparseProduct *job, const Tier &tier,
                 Arguments... arguments) {
    const int teams = WARP / tier.shape.team_size;
    const size_t warp_bytes = teams * sizeof(int32_t) << tier.shape.table_bits;
    const int64_t warps = min64(BLOCK_WARPS, (int64_t)(BLOCK_SHARED_BYTES / warp_bytes));
    launch(device, kernel, divide_up(tier.count, warps * teams), (int)warps * WARP, warps * warp_bytes, *job,
           tier, arguments...);
}

// The smallest whose teams take most of a typical right row in one step.
int first_tier(const Csr &right) {
    int tier = 0;
    while (TIER_SHAPES[tier].team_size < WARP &&
           3 * right.nnz > (int64_t)4 * TIER_SHAPES[tier].team_size * right.rows)
        tier++;
    return tier;
}

// Each tier lists the rows of the next. Those of tiers[TIERS] fit no table.
void measure_tiers(Device *device, const SparseProduct *job, Tier *tiers, int64_t *lengths) {
    int32_t *counts = static_cast<int32_t *>(device_zeroed(device, TIERS, sizeof(int32_t)));
    const int first = first_tier(job->right);
    tiers[first].count = job->left.rows;
    for (int t = first; t < TIERS && tiers[t].count > 0 && device_ok(device); t++) {
        Tier *next = &tiers[t + 1];
        next->rows = static_cast<int32_t *>(device_alloc(device, tiers[t].count, sizeof(int32_t)));
        launch_tier(device, measure_product_rows, job, tiers[t], lengths, next->rows, counts + t);
        device_download(device, &next->count, counts + t, sizeof next->count);
    }
    device_free(device, counts);
}

} // namespace

bool product_pattern_on_gpu(Device *device, const SparseProduct *job, Csr *result) {
    Tier tiers[TIERS + 1] = {};
    for (int t = 0; t <= TIERS; t++)
        tiers[t].shape = TIER_SHAPES[min64(t, TIERS - 1)];
    int64_t *lengths = row_lengths_alloc(device, job->left.rows);
    measure_tiers(device, job, tiers, lengths);
    const int64_t most_nonzeros = tiers[TIERS].count > 0 ? -1 : job->most_nonzeros;
    const bool fits =
        pattern_from_row_lengths(device, lengths, job->left.rows, job->right.columns, most_nonzeros, result);
    for (const Tier &tier : tiers) {
        if (fits && tier.count > 0)
            launch_tier(device, fill_product_rows, job, tier, *result);
        device_free(device, tier.rows);
    }
    if (!device_ok(device))
        csr_device_free(device, result);
    return fits && device_ok(device);
}
