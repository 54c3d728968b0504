// The section on what cuSPARSE's time depends on besides the matrix: where its arrays lie, and the card's
// clocks.
#include <math.h>
#include <unistd.h>

#include "bench/peers.h"
#include "bench/sections.h"
#include "runtime/clock.h"
#include "spmv/timing.h"

enum { PIECES = 256, SHIFTS = 4 };
static const double HEATING_SECONDS = 2;

typedef enum { POOL_EMPTY, POOL_IN_ONE_BLOCK, POOL_IN_PIECES } Pool;

// Of unequal sizes. Giving every other one back to the system scatters the pages that the pool gets next.
static void scatter_pool(Device *device, size_t bytes, void *pieces[PIECES]) {
    for (int i = 0; i < PIECES; i++)
        pieces[i] = device_alloc(device, 1, bytes / PIECES / 4 * (1 + i % 7));
    for (int i = 0; i < PIECES; i += 2) {
        device_free(device, pieces[i]);
        pieces[i] = NULL;
    }
    device_trim(device);
}

static double product_us(Operator *op, const Problem *problem) {
    return op ? time_product(op, &problem->host).seconds * MICRO : NAN;
}

// x and y are allocated for each timing, so a block in their place moves them while the matrix stays.
TimeRange time_with_vectors_moved(Operator *op, const Problem *problem) {
    void *in_the_way[SHIFTS];
    TimeRange range = {NAN, NAN};
    for (int i = 0; i < SHIFTS; i++) {
        in_the_way[i] = device_alloc(op->device, problem->host.rows + problem->host.rows / 3, sizeof(double));
        const double seconds = time_product(op, &problem->host).seconds;
        range = (TimeRange){fmin(range.least, seconds), fmax(range.most, seconds)};
    }
    for (int i = 0; i < SHIFTS; i++)
        device_free(op->device, in_the_way[i]);
    return range;
}

static void heat_and_rest(const Bench *bench, Operator *op, const Problem *problem, ResultRow *row) {
    const double until = clock_seconds() + (bench->tiny ? 0 : HEATING_SECONDS);
    while (clock_seconds() < until && device_ok(bench->device))
        measure_read_bandwidth(bench->device, pool_block_bytes(bench) / 2);
    put_number(row, "heated_us", product_us(op, problem));
    sleep(!bench->tiny);
    put_number(row, "rested_us", product_us(op, problem));
}

static void time_in_pool(Bench *bench, const Problem *problem, bool alg1, Pool pool, ResultRow *row) {
    static const char *const keys[] = {"empty_pool_us", "one_block_us", "pieces_us"};
    Device *device = device_open_gpu(0, 0, &bench->device->error);
    if (!device)
        return;
    device_enter(device, false, NULL);
    void *pieces[PIECES] = {0};
    if (pool == POOL_IN_ONE_BLOCK)
        device_free(device, device_alloc(device, 1, pool_block_bytes(bench)));
    else if (pool == POOL_IN_PIECES)
        scatter_pool(device, pool_block_bytes(bench), pieces);
    Csr copy = copy_of_matrix(device, problem);
    Operator *op = cusparse_adopt(device, &copy, &(OperatorOptions){.cusparse_alg1 = alg1});
    put_number(row, keys[pool], product_us(op, problem));
    if (op && pool == POOL_IN_ONE_BLOCK) {
        const TimeRange moved = time_with_vectors_moved(op, problem);
        put_number(row, "x_moved_least_us", moved.least * MICRO);
        put_number(row, "x_moved_most_us", moved.most * MICRO);
        heat_and_rest(bench, op, problem, row);
    }
    operator_destroy(op);
    for (int i = 0; i < PIECES; i++)
        device_free(device, pieces[i]);
    if (!device_wait(device))
        fail_row(row, "%s", device->error.message);
    device_leave(device);
    device_close(device);
}

void bench_placement(Bench *bench, Problem *problem, ResultRow *row) {
    operator_destroy(fastest_cusparse(bench, problem, row));
    const double *seconds = problem->cusparse_seconds;
    const bool alg1 = seconds[1] < seconds[0];
    put_text(row, "algorithm", alg1 ? "ALG1" : "ALG2");
    put_number(row, "as_in_spmv_us", seconds[alg1] * MICRO);
    for (Pool pool = POOL_EMPTY; pool <= POOL_IN_PIECES && device_wait(bench->device); pool++)
        time_in_pool(bench, problem, alg1, pool, row);
}
