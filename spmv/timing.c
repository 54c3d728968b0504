#include "spmv/timing.h"

#include <math.h>
#include <stdlib.h>

#include "matrices/generate.h"
#include "runtime/memory.h"

enum { RUNS = 5, MOST_GRAPH_CALLS = 200, MOST_HOST_CALLS = 100000 };
static const double run_seconds = 4e-3;

static int compare_doubles(const void *left, const void *right) {
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double median_of(double *values, int count) {
    qsort(values, count, sizeof *values, compare_doubles);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

typedef struct {
    Device *device;
    void (*work)(void *context);
    void *context;
    int calls;
    Graph *graph;
    Marker *start, *stop;
} Stopwatch;

static void call_work(void *stopwatch) {
    const Stopwatch *watch = stopwatch;
    for (int call = 0; call < watch->calls; call++)
        watch->work(watch->context);
}

static double seconds_a_call(Stopwatch *watch) {
    marker_record(watch->device, watch->start);
    if (watch->graph)
        graph_launch(watch->device, watch->graph);
    else
        call_work(watch);
    marker_record(watch->device, watch->stop);
    return marker_seconds(watch->device, watch->start, watch->stop) / watch->calls;
}

double time_work(Device *device, void (*work)(void *context), void *context) {
    Stopwatch watch = {
        device, work, context, 1, NULL, marker_create(device, true), marker_create(device, true)};
    double seconds[RUNS] = {0};
    if (device_ok(device)) {
        call_work(&watch);
        const double calls = ceil(run_seconds / fmax(seconds_a_call(&watch), 1e-9));
        watch.calls = (int)fmin(calls, device->is_gpu ? MOST_GRAPH_CALLS : MOST_HOST_CALLS);
        watch.graph = device->is_gpu ? graph_capture(device, call_work, &watch) : NULL;
        if (watch.graph)
            graph_launch(device, watch.graph); // not timed
        for (int run = 0; run < RUNS && device_ok(device); run++)
            seconds[run] = seconds_a_call(&watch);
    }
    graph_destroy(device, watch.graph);
    marker_destroy(device, watch.start);
    marker_destroy(device, watch.stop);
    return device_ok(device) ? median_of(seconds, RUNS) : NAN;
}

// On the host, uniform in [-0.5, 0.5).
static void *seeded_x(int32_t count, Precision precision, int threads, Error *error) {
    const int64_t parts = (int64_t)count * precision_parts(precision);
    double *uniform = host_alloc(error, parts, sizeof *uniform);
    void *x = uniform ? host_alloc(error, count, precision_bytes(precision)) : NULL;
    if (x) {
        generate_random_vector(uniform, parts, threads);
        for (int64_t i = 0; i < parts; i++)
            store_real(x, precision, i, uniform[i] - 0.5);
    }
    free(uniform);
    return x;
}

typedef struct {
    Operator *op;
    Product product;
} OperatorCall;

static void call_operator(void *context) {
    const OperatorCall *call = context;
    operator_multiply(call->op, &call->product);
}

TimedProduct time_product(Operator *op, const Csr *a) {
    Device *device = op->device;
    const size_t entry_bytes = precision_bytes(op->precision);
    void *host_x = seeded_x(a->columns, op->precision, device->threads, &device->error);
    void *host_y = host_alloc(&device->error, a->rows, entry_bytes);
    void *x = device_uploaded(device, host_x, a->columns, entry_bytes);
    void *y = device_alloc(device, a->rows, entry_bytes);
    device_fill(device, y, 0xff, a->rows * entry_bytes); // NaN, so that a row left unwritten is wrong

    OperatorCall call = {op, {.alpha = 1, .x = x, .y = y}};
    TimedProduct timed = {.seconds = time_work(device, call_operator, &call)};
    if (device_download(device, host_y, y, a->rows * entry_bytes))
        timed.verdict =
            judge_product(a, op->precision, host_x, host_y, 0.5 * op->fixed_point_error, device->threads);
    device_free_each(device, x, y);
    free(host_x);
    free(host_y);
    return timed;
}

double csr_product_bytes(const Csr *a, Precision precision) {
    const double real = (double)precision_bytes(precision), offset = a->nnz > INT32_MAX ? 8 : 4;
    return (double)a->nnz * (real + sizeof *a->column) + (a->rows + 1.0) * offset +
           ((double)a->rows + a->columns) * real;
}

typedef struct {
    const Csr *a;
    const void *value, *x;
    void *y;
} SequentialCall;

#define PLAIN_PRODUCT(a, b) ((a) * (b))
#define SEQUENTIAL_PRODUCT(name, Scalar, times)                                                              \
    static void name(void *context) {                                                                        \
        const SequentialCall call = *(SequentialCall *)context;                                              \
        for (int32_t row = 0; row < call.a->rows; row++) {                                                   \
            Scalar sum = 0;                                                                                  \
            for (int64_t k = call.a->row_start[row]; k < call.a->row_start[row + 1]; k++)                    \
                sum += times(((const Scalar *)call.value)[k], ((const Scalar *)call.x)[call.a->column[k]]);  \
            ((Scalar *)call.y)[row] = sum;                                                                   \
        }                                                                                                    \
    }
SEQUENTIAL_PRODUCT(multiply_in_double, double, PLAIN_PRODUCT)
SEQUENTIAL_PRODUCT(multiply_in_single, float, PLAIN_PRODUCT)
SEQUENTIAL_PRODUCT(multiply_in_complex, Complex, product_of)

double time_sequential_product(const Csr *a, Precision precision, Error *error) {
    const bool single = precision == PRECISION_SINGLE;
    Device *host = device_open_cpu(1, error);
    float *rounded = host_alloc(error, single ? a->nnz : 0, sizeof *rounded);
    void *x = seeded_x(a->columns, precision, 1, error),
         *y = host_alloc(error, a->rows, precision_bytes(precision));
    double seconds = NAN;
    if (host && rounded && x && y) {
        for (int64_t k = 0; single && k < a->nnz; k++)
            rounded[k] = (float)a->value[k];
        SequentialCall call = {a, single ? (void *)rounded : a->value, x, y};
        seconds = time_work(host,
                            a->is_complex ? multiply_in_complex
                            : single      ? multiply_in_single
                                          : multiply_in_double,
                            &call);
        if (!device_ok(host))
            fail(error, host->error.status, "%s", host->error.message);
    }
    free(rounded);
    free(x);
    free(y);
    device_close(host);
    return seconds;
}
