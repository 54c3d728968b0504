// The values of a sparse product whose pattern is known. A team of 4 to 32 lanes sums one strip of a row in
// shared memory. It takes the left row's entries in turn, and reads each right row side by side. A right row
// meets a sum only once, so no sum needs an atomic. The teams of a warp stay in step.
#include "precond/amg/product_values.h"
#include "runtime/gpu.cuh"

// A warp's sums leave room for 32 warps on a multiprocessor.
enum { THREADS = 128, SMALLEST_TEAM = 4, SHORTEST_STRIP = 4, SUMS_IN_A_WARP = 768 };

namespace {

struct Operands {
    BlockCsr left, right, product;
    int team_size;
    int strip_blocks; // rows are cut after every so many
};

// Consecutive blocks of one row.
struct Strip {
    int32_t row;
    int64_t first;
    int length;
};

// The blocks of a right row that fall in a strip.
struct StripTerm {
    long long row_start;
    int row_length, skipped, length;
};

// The first strip that begins at `block` or later, for a `row` that isn't beyond that block's. It is empty
// unless it begins before `end`.
__device__ Strip strip_from(const Operands &job, int32_t row, int64_t block, int64_t end) {
    const Csr &product = job.product.csr;
    while (block < end) {
        if (product.row_start[row + 1] <= block && product.row_start[++row + 1] <= block)
            row = row_holding(product.row_start, product.rows, block);
        const int64_t row_end = product.row_start[row + 1];
        const int past_a_cut = (int)(block - product.row_start[row]) % job.strip_blocks;
        if (past_a_cut == 0)
            return {row, block, (int)min64(job.strip_blocks, row_end - block)};
        block = min64(block + job.strip_blocks - past_a_cut, row_end);
    }
    return {0, end, 0};
}

__device__ StripTerm term_in_strip(const Operands &job, Strip strip, const int32_t *columns,
                                   int32_t right_row) {
    const Csr &right = job.right.csr;
    const int64_t start = right.row_start[right_row], end = right.row_start[right_row + 1];
    const bool whole = strip.length == length_of_row(&job.product.csr, strip.row);
    const int64_t from = whole ? start : entries_from(&right, right_row, columns[0]);
    const int64_t to = whole ? end : entries_from(&right, right_row, columns[strip.length - 1] + 1LL);
    return {start, (int)(end - start), (int)(from - start), (int)(to - from)};
}

__device__ StripTerm term_of_lane(StripTerm own, int lane) {
    return {__shfl_sync(ALL_LANES, own.row_start, lane), __shfl_sync(ALL_LANES, own.row_length, lane),
            __shfl_sync(ALL_LANES, own.skipped, lane), __shfl_sync(ALL_LANES, own.length, lane)};
}

__device__ int place_among(const int32_t *columns, int count, int32_t column) {
    int at = 0;
    for (; count > 1; count -= count / 2)
        at += columns[at + count / 2] <= column ? count / 2 : 0;
    return at;
}

// The sizes of the blocks, or zeros for those of the operands.
template <int HEIGHT, int INNER, int WIDTH>
struct StripProduct {
    const Operands &job;
    const int height = HEIGHT ? HEIGHT : job.left.height, inner = INNER ? INNER : job.left.width,
              width = WIDTH ? WIDTH : job.right.width;
    const int member = (int)threadIdx.x & (job.team_size - 1), first_lane = (int)threadIdx.x % WARP - member;
    double *sums;     // lie as the strip's values do, row after row
    int32_t *columns; // of the strip's blocks

    __device__ StripProduct(const Operands &operands, unsigned char *shared) : job(operands) {
        const int team = (int)threadIdx.x / job.team_size, teams = THREADS / job.team_size;
        const int sums_of_a_team = job.strip_blocks * height * width;
        sums = (double *)shared + team * sums_of_a_team;
        columns = (int32_t *)((double *)shared + teams * sums_of_a_team) + team * job.strip_blocks;
    }

    // A lane takes one column of one of the term's blocks. `x` is the left block, whose rows are `x_stride`
    // apart.
    __device__ void add_term(Strip strip, const double *x, int64_t x_stride, StripTerm term) const {
        const int32_t *term_columns = job.right.csr.column + term.row_start + term.skipped;
        const double *y = job.right.csr.value + (term.row_start * inner + term.skipped) * width;
        const int64_t y_stride = (int64_t)term.row_length * width;
        for (int j = member; j < term.length * width; j += job.team_size) {
            const int32_t column = __ldg(term_columns + j / width);
            double factor[INNER + 1]; // an array can't be empty
#pragma unroll
            for (int m = 0; m < INNER; m++)
                factor[m] = __ldg(y + m * y_stride + j);
            double *z = sums + place_among(columns, strip.length, column) * width + j % width;
#pragma unroll
            for (int p = 0; p < height; p++) {
                double sum = z[p * strip.length * width];
#pragma unroll
                for (int m = 0; m < inner; m++)
                    sum += __ldg(x + p * x_stride + m) * (INNER ? factor[m] : y[m * y_stride + j]);
                z[p * strip.length * width] = sum;
            }
        }
        __syncwarp();
    }

    __device__ void add_terms(Strip strip) const {
        const Csr &left = job.left.csr;
        const int64_t first = left.row_start[strip.row];
        const int length = strip.length ? (int)length_of_row(&left, strip.row) : 0;
        for (int k = 0; __any_sync(ALL_LANES, k < length); k += job.team_size) {
            const StripTerm own = k + member < length
                                      ? term_in_strip(job, strip, columns, left.column[first + k + member])
                                      : StripTerm{};
            unsigned waiting =
                __ballot_sync(ALL_LANES, own.length > 0) >> first_lane & ALL_LANES >> (WARP - job.team_size);
            for (; __any_sync(ALL_LANES, waiting != 0); waiting &= waiting - 1) {
                const int next = waiting ? __ffs((int)waiting) - 1 : 0;
                StripTerm term = term_of_lane(own, first_lane + next);
                term.length = waiting ? term.length : 0;
                add_term(strip, left.value + (first * height + k + next) * inner, (int64_t)length * inner,
                         term);
            }
        }
    }

    __device__ void form(Strip strip) const {
        const int values = strip.length * width;
        for (int j = member; j < strip.length; j += job.team_size)
            columns[j] = job.product.csr.column[strip.first + j];
        for (int j = member; j < height * values; j += job.team_size)
            sums[j] = 0;
        __syncwarp();
        add_terms(strip);
        const int64_t skipped = (strip.first - job.product.csr.row_start[strip.row]) * width;
        for (int p = 0; p < height; p++)
            for (int j = member; j < values; j += job.team_size)
                job.product.csr.value[block_row_start(&job.product, strip.row, p) + skipped + j] =
                    sums[p * values + j];
        __syncwarp();
    }
};

// Each team has an equal share of the product's blocks, and forms the strips that begin in it.
template <int HEIGHT, int INNER, int WIDTH>
__global__ __launch_bounds__(THREADS) void multiply_strips(Operands job) {
    DYNAMIC_SHARED(shared);
    const StripProduct<HEIGHT, INNER, WIDTH> team(job, shared);
    const Csr &product = job.product.csr;
    const int64_t begin = thread_index() / job.team_size * job.strip_blocks;
    const int64_t end = min64(begin + job.strip_blocks, product.nnz);
    Strip strip = strip_from(job, row_holding(product.row_start, product.rows, begin), begin, end);
    while (__any_sync(ALL_LANES, strip.length > 0)) {
        team.form(strip);
        strip = strip_from(job, strip.row, strip.first + strip.length, end);
    }
}

using Kernel = void (*)(Operands);

Kernel kernel_for(int height, int inner, int width) {
    const auto is = [&](int h, int i, int w) { return height == h && inner == i && width == w; };
    return is(1, 1, 1)   ? multiply_strips<1, 1, 1>
           : is(3, 3, 3) ? multiply_strips<3, 3, 3>
           : is(3, 3, 6) ? multiply_strips<3, 3, 6>
           : is(6, 3, 6) ? multiply_strips<6, 3, 6>
           : is(6, 6, 6) ? multiply_strips<6, 6, 6>
                         : multiply_strips<0, 0, 0>;
}

int64_t mean_row_length(const Csr &a) {
    return max64(1, divide_up(a.nnz, max64(1, a.rows)));
}

} // namespace

// A team is as wide as a usual right row. A strip holds most rows whole, unless room is short or that would
// leave too few teams to fill the card.
void multiply_values_on_gpu(Device *device, const BlockCsr *left, const BlockCsr *right,
                            const BlockCsr *product) {
    Operands job = {*left, *right, *product, SMALLEST_TEAM, 0};
    while (job.team_size < WARP && job.team_size < mean_row_length(right->csr) * right->width)
        job.team_size *= 2;
    const int block_sums = left->height * right->width, teams = THREADS / job.team_size;
    const int64_t room = max64(1, SUMS_IN_A_WARP / WARP * job.team_size / block_sums);
    const int64_t resident_teams = 8LL * teams * device->gpu.multiprocessors;
    const int64_t wanted = min64(2 * mean_row_length(product->csr), product->csr.nnz / resident_teams);
    job.strip_blocks = (int)min64(room, max64(SHORTEST_STRIP, wanted));
    const int64_t blocks_at_once = (int64_t)teams * job.strip_blocks;
    launch(device, kernel_for(left->height, left->width, right->width),
           divide_up(product->csr.nnz, blocks_at_once), THREADS,
           blocks_at_once * (block_sums * sizeof(double) + sizeof(int32_t)), job);
}
