#include "solver/auto/grouping.h"

#include "solver/auto/cost.h"
#include "solver/auto/forecast.h"
#include "solver/methods/method.h"
#include "spmv/columns/columns.h"

// A group must promise to take at most this share of the time, and may take this share of the memory left.
static const double WORTHWHILE = 0.9, SHARE_OF_ROOM = 0.75;

// In iterations of one column: tiling the matrices anew, and a column's way into a group and back.
static const double TILING_ITERATIONS = 12, MOVING_ITERATIONS = 3;

// A batch lasts about so many polls, unless the solve is too short for that.
static const double POLLS_IN_A_BATCH = 20, BATCHES_IN_A_SOLVE = 16;

// The tiles and the CSR that they are made from; the method's vectors, b and x; and for multigrid as much
// again.
static double group_bytes(const SolveContext *context, const Plan *plan, int width) {
    const double tiles = 2 * (sizeof(double) + sizeof(int32_t)) * (double)context->nnz;
    const int vectors = method_of(plan->method)->last_vector + 1 + 2;
    return (is_strong(plan->precond) ? 2 : 1) *
           (tiles + sizeof(double) * (double)context->rows * vectors * width);
}

static double iterations_of_a_column(const SolveContext *context, const Plan *plan) {
    SolveContext fresh = *context;
    fresh.attempt_count = 0;
    const double known = USUAL_DIGITS * context->experience.per_digit[plan->precond];
    const double expected = known > 0 ? known : expected_iterations(&fresh, plan);
    return context->options->max_iterations < 0 ? expected
                                                : fmin(expected, (double)context->options->max_iterations);
}

Grouping choose_grouping(const SolveContext *context, const GroupRequest *request) {
    const Plan *plan = &request->plan;
    const double columns = (double)request->columns, iterations = iterations_of_a_column(context, plan);
    const double alone = lone_iteration_seconds(context, plan, request->matrix_bytes);
    const double overhead = (TILING_ITERATIONS + columns * MOVING_ITERATIONS) * alone +
                            grouping_seconds(context, request->columns);
    const bool asked = request->asked_width > 0;
    double least = WORTHWHILE * columns * iterations * alone;
    Grouping best = {0};
    for (int bits = LEAST_WIDTH_BITS; bits <= request->most_width_bits; bits++) {
        const int width = 1 << bits;
        if (group_bytes(context, plan, width) > SHARE_OF_ROOM * request->room ||
            (asked && width > request->asked_width))
            break;
        const double together = group_iteration_seconds(context, plan, width, request->node_size);
        const double last = (double)(request->columns % width) * alone;
        const double seconds =
            overhead + iterations * (floor(columns / width) * together + fmin(last, together));
        if (!asked && seconds >= least)
            continue;
        least = seconds;
        const double batch =
            fmin(POLLS_IN_A_BATCH * review_seconds(context) / together, iterations / BATCHES_IN_A_SOLVE);
        best = (Grouping){bits, asked ? 1 : (int)(together / alone) + 1, (int64_t)fmax(batch, 1)};
    }
    return best;
}
