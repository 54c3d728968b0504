// What each thread of the resident kernel holds, and how it runs products and sweeps.
//
// A thread keeps its rows of every vector in registers, and its own copy of the state. All threads get the
// same sums and run the same scalar functions, so they agree on every decision without being told.
#pragma once

#include "solver/engines/gpu_row.cuh"
#include "solver/engines/resident/exchange.cuh"
#include "spmv/gpu/segmented_sum.cuh"

#define FOR_EACH_ROW(j) _Pragma("unroll") for (int j = 0; j < ROWS; j++)
#define FOR_EACH_SUM(i) _Pragma("unroll") for (int i = 0; i < MAX_SUMS; i++) if (summed >> i & 1)

namespace { // these types differ with Real

struct alignas(2 * sizeof(Real)) ValuePair {
    Real first, second;
};

template <Reach REACH, int ROWS>
struct Worker {
    const ResidentArguments &a;
    Subdomain subdomain;
    ResidentShared *shared;
    Real *x, *staged;
    ValuePair *values; // from this lane's first
    uint2 *columns;
    LaneDesc desc;
    unsigned exchange, products = 0;
    bool timing;

    State s;
    Real held[ROWS][MAX_VECTORS], inverse[ROWS];
    int link[ROWS]; // of a ghost, its row in the matrix; of an own row, see link_of()

    __device__ __forceinline__ explicit Worker(const ResidentArguments &arguments) : a(arguments) {}

    // Of its row j, among the block's. A lone block may have fewer threads; the others send rows side by
    // side.
    static __device__ __forceinline__ int place(int j) {
        return REACH == REACH_BLOCK ? (int)threadIdx.x * ROWS + j : j * RESIDENT_THREADS + (int)threadIdx.x;
    }

    __device__ __forceinline__ bool owns(int j) const { return place(j) < subdomain.own; }
    __device__ __forceinline__ bool holds(int j) const { return owns(j) || is_ghost(j); }
    __device__ __forceinline__ bool is_ghost(int j) const {
        return REACH != REACH_BLOCK && (unsigned)(place(j) - subdomain.own) < (unsigned)subdomain.ghosts;
    }

    __device__ __forceinline__ void lap(Part part) {
        if (LIKELY(!timing))
            return;
        const long long now = clock64();
        shared->cycles[part] += now - shared->lap_start;
        shared->laps[part]++;
        shared->lap_start = now;
    }

    // A warp's lanes take turns with pairs of values and pieces of columns, so its loads have no bank
    // conflicts.
    __device__ __forceinline__ void find_tile(Real *all_values, uint16_t *all_columns) {
        const int thread = (int)threadIdx.x, lane = thread % WARP;
        values = (ValuePair *)(all_values + (thread - lane) * subdomain.sigma) + lane;
        columns = (uint2 *)(all_columns + resident_place(subdomain.sigma, thread, 0));
    }

    __device__ __forceinline__ ValuePair &pair_at(int i) const { return values[i * (WARP / 2)]; }
    __device__ __forceinline__ uint2 &piece_at(int i) const { return columns[i * (WARP / RESIDENT_PIECE)]; }

    __device__ __forceinline__ Real fetch_value(int i) const {
        const int k = (int)threadIdx.x * subdomain.sigma + i;
        return k < subdomain.entries ? (Real)value_at(a.tiles, subdomain.first_entry + k) : 0;
    }

    __device__ __forceinline__ void load_tiles() {
        const int thread = (int)threadIdx.x;
        desc = a.partition.lanes[blockIdx.x * RESIDENT_THREADS + thread];
        for (int i = 0; i < subdomain.sigma; i += RESIDENT_PIECE) {
            piece_at(i) = *(const uint2 *)(a.partition.columns + subdomain.first_column +
                                           resident_place(subdomain.sigma, thread, i));
#pragma unroll
            for (int e = i; e < i + RESIDENT_PIECE; e += 2)
                pair_at(e) = {fetch_value(e), fetch_value(e + 1)};
        }
    }

    // The low byte is the tile that hands the row its first part, and the next is the tile that it ends in.
    static __device__ __forceinline__ int link_of(TileSpan span) {
        return (span.first < span.last ? span.first : ResidentShared::WARPS) | span.last << 8;
    }

    // Only the vectors that one iteration hands to the next are loaded and stored.
    template <unsigned LASTING>
    __device__ __forceinline__ void load_rows() {
        FOR_EACH_ROW (j) {
            int row = subdomain.first_row + place(j);
            link[j] = 0;
            if (owns(j))
                link[j] = link_of(a.partition.spans[row]);
            else if (holds(j))
                link[j] = row = a.partition.ghost_rows[subdomain.first_ghost + place(j) - subdomain.own];
            inverse[j] = holds(j) && a.inverse ? ((const Real *)a.inverse)[row] : (Real)s.uniform;
#pragma unroll
            for (int v = 0; v < MAX_VECTORS; v++)
                held[j][v] = LASTING >> v & 1 && holds(j) ? ((const Real *)a.vector[v])[row] : 0;
        }
    }

    template <unsigned LASTING>
    __device__ __forceinline__ void store_rows() {
        FOR_EACH_ROW (j)
#pragma unroll
            for (int v = 0; v < MAX_VECTORS; v++)
                if (LASTING >> v & 1 && owns(j))
                    ((Real *)a.vector[v])[subdomain.first_row + place(j)] = held[j][v];
    }

    // Only what an iteration changes: whatever is stored here takes registers throughout.
    template <ScalarId LAST_SCALAR>
    __device__ __forceinline__ void store_state() const {
        a.state->status = s.status;
#pragma unroll
        for (int c = FIRST_OWN_SCALAR; c <= LAST_SCALAR; c++)
            a.state->scalar[c] = s.scalar[c];
    }

    __device__ __forceinline__ Message *row_box(int row) const {
        return a.row_exchange + (products & 1) * a.rows + row;
    }

    __device__ __forceinline__ Message *sum_box(int i, int sender) const {
        return a.sum_exchange + ((exchange & 1) * a.partition.blocks + sender) * MESSAGES_IN_A_LINE + i;
    }

    // Waits for the sums of block `sender`, if there is one, and for this thread's ghosts of Y, if there is
    // a Y. All the reads of one round are in flight together.
    template <VectorId Y>
    __device__ __forceinline__ void receive(int sender, unsigned summed, double (&sum)[MAX_SUMS]) {
        const bool listens = sender < a.partition.blocks;
        for (bool complete = false; !complete; let_others_run()) {
            Message ghost[ROWS], part[MAX_SUMS];
            FOR_EACH_ROW (j)
                if (Y != NO_VECTOR && is_ghost(j))
                    ghost[j] = peek(row_box(link[j]));
            FOR_EACH_SUM (i)
                part[i] = listens ? peek(sum_box(i, sender)) : stamped(0, exchange);
            complete = true;
            FOR_EACH_ROW (j) {
                if (Y != NO_VECTOR && is_ghost(j)) {
                    complete &= belongs_to(ghost[j], exchange);
                    held[j][Y == NO_VECTOR ? Q : Y] = (Real)content(ghost[j]);
                }
            }
            FOR_EACH_SUM (i) {
                complete &= belongs_to(part[i], exchange);
                sum[i] = content(part[i]);
            }
        }
    }

    // Each block sends its sums to all, and all add them up in the same order.
    template <VectorId Y>
    __device__ __forceinline__ void sum_over_blocks(unsigned summed, double (&sum)[MAX_SUMS]) {
        const int thread = (int)threadIdx.x;
        FOR_EACH_SUM (i)
            if (thread == 0)
                send(sum_box(i, (int)blockIdx.x), sum[i], exchange);
        wait_for_delivery();
        receive<Y>(thread, summed, sum);
        if (thread / WARP * WARP < a.partition.blocks) {
            FOR_EACH_SUM (i)
                sum[i] = warp_sum(sum[i]);
            FOR_EACH_SUM (i)
                if (thread % WARP == 0)
                    shared->block_sums[i][thread / WARP] = sum[i];
        }
        __syncthreads();
        FOR_EACH_SUM (i) {
            const double *part = shared->block_sums[i];
            sum[i] = ((part[0] + part[1]) + (part[2] + part[3])) + part[4];
        }
    }

    // Gives every thread the totals. After a product, the ghosts of its result Y arrive meanwhile.
    template <VectorId Y>
    __device__ __forceinline__ void sum_everywhere(unsigned summed, double (&sum)[MAX_SUMS]) {
        const int thread = (int)threadIdx.x;
        double(*warp_sums)[WARP] = shared->warp_sums[exchange & 1];
        FOR_EACH_SUM (i)
            sum[i] = warp_sum(sum[i]);
        FOR_EACH_SUM (i)
            if (thread % WARP == 0)
                warp_sums[i][thread / WARP] = sum[i];
        __syncthreads();
        if (REACH == REACH_BLOCK || thread < WARP) {
            FOR_EACH_SUM (i)
                sum[i] = warp_sum(warp_sums[i][thread % WARP]);
        }
        if constexpr (REACH != REACH_BLOCK)
            sum_over_blocks<Y>(summed, sum);
        exchange++;
        lap(PART_DOT);
    }

    __device__ __forceinline__ void multiply_tile() {
        const int thread = (int)threadIdx.x;
        Real sum = 0, *next = staged + desc.y_offset;
        unsigned flags = desc.bit_flag;
#pragma unroll 2
        for (int i = 0; i < subdomain.sigma; i += RESIDENT_PIECE, flags >>= RESIDENT_PIECE) {
            const uint2 packed = piece_at(i);
            const ValuePair low = pair_at(i), high = pair_at(i + 2);
            const Real value[] = {low.first, low.second, high.first, high.second};
            const Real entry[] = {x[packed.x & 0xffff], x[packed.x >> 16], x[packed.y & 0xffff],
                                  x[packed.y >> 16]};
            // Each store has registers of its own, or the sums would wait until it had read them.
            Real so_far[RESIDENT_PIECE];
#pragma unroll
            for (int e = 0; e < RESIDENT_PIECE; e++) {
                so_far[e] = sum + value[e] * entry[e];
                sum = flags >> e & 1 ? 0 : so_far[e];
            }
#pragma unroll
            for (int e = 0; e < RESIDENT_PIECE; e++)
                if (flags >> e & 1)
                    next[__popc(flags & ((1U << e) - 1))] = so_far[e];
            next += __popc(flags & ((1U << RESIDENT_PIECE) - 1));
        }
        const Real handed = segmented_sum(sum, desc.bit_flag != 0);
        if (desc.bit_flag)
            staged[desc.y_offset] += handed;
        if (thread % WARP == WARP - 1)
            shared->open[thread / WARP] = sum;
    }

    // Calibration: a row that began in an earlier tile gets its parts from there. Only long rows need a
    // branch.
    template <VectorId Y>
    __device__ __forceinline__ void calibrate() {
        FOR_EACH_ROW (j)
            if (owns(j))
                held[j][Y] = staged[place(j)] + (Real)shared->open[link[j] & 0xff];
        if (LIKELY(!subdomain.has_long_rows))
            return;
        FOR_EACH_ROW (j)
#pragma unroll 1
            for (int tile = (link[j] & 0xff) + 1; owns(j) && tile < link[j] >> 8; tile++)
                held[j][Y] += (Real)shared->open[tile];
    }

    // A lone block's spare rows hold zeros, and cost less than the branches around them.
    __device__ __forceinline__ bool counts(int j) const {
        return REACH == REACH_BLOCK || owns(j);
    }

    template <VectorId Y, VectorId X, VectorId WITH, ProductDots DOTS>
    __device__ __forceinline__ void product() {
        if (s.status.halt)
            return;
        FOR_EACH_ROW (j)
            if (holds(j))
                x[place(j)] = held[j][X];
        __syncthreads();
        if ((int)threadIdx.x / WARP * WARP * subdomain.sigma < subdomain.entries)
            multiply_tile();
        __syncthreads();
        double sum[MAX_SUMS] = {};
        calibrate<Y>();
        FOR_EACH_ROW (j) {
            if (!counts(j))
                continue;
            const Real y = held[j][Y];
            if constexpr (REACH != REACH_BLOCK)
                send(row_box(subdomain.first_row + place(j)), y, exchange);
            sum[0] += (double)held[j][WITH] * (double)y;
            sum[1] += (double)y * (double)y;
        }
        lap(PART_SPMV);
        sum_everywhere<Y>(DOTS == DOT_ONLY ? 1 : 3, sum);
        products++;
        s.sum[PRODUCT_DOT] = sum[0];
        s.sum[PRODUCT_SQUARE] = DOTS == DOT_ONLY ? 0 : sum[1];
    }

    template <Gate GATE, ScalarFunction BEFORE, typename Steps, typename Sums>
    __device__ __forceinline__ void sweep() {
        if (GATE == WHILE_RUNNING && s.status.halt)
            s.status.settled = 1;
        if (!s.status.settled)
            BEFORE(&s);
        if (s.status.settled)
            return;
        const Row touched = Steps::touched();
        Row row = row_with_scalars(s);
        double sum[MAX_SUMS] = {};
        FOR_EACH_ROW (j) {
            if (ROWS > 3 && !holds(j)) // a few rows of zeros cost less than the branches
                continue;
#pragma unroll
            for (int v = 0; v < MAX_VECTORS; v++)
                row.value[v] = held[j][v];
            Steps::run(&row, inverse[j]);
#pragma unroll
            for (int v = 0; v < MAX_VECTORS; v++)
                if (v != BEST)
                    held[j][v] = row.value[v];
            if (!counts(j)) // ghosts come last, so the sums so far are those of own rows
                continue;
            if (touched.writes >> BEST & 1 && s.status.keep_now && owns(j))
                ((Real *)a.vector[BEST])[subdomain.first_row + place(j)] = row.value[BEST];
#pragma unroll
            for (int i = 0; i < MAX_SUMS; i++)
                sum[i] = row.sum[i];
        }
        lap(PART_UPDATE);
        if (!Sums::TAKEN)
            return;
        sum_everywhere<NO_VECTOR>(touched.summed, sum);
#pragma unroll
        for (int i = 0; i < MAX_SUMS; i++)
            if (touched.summed >> i & 1)
                s.sum[i] = sum[i];
        Sums::after(&s);
    }
};

} // namespace
