#include "solver/api/hints.h"

#include <inttypes.h>
#include <stdlib.h>

#include "solver/api/arguments.h"
#include "solver/api/hints_loops.h"

static void *copy_array(Solver *solver, const char *name, const void *array, int64_t count, size_t size) {
    return copy_callers_array(solver->device, name, array, count, size,
                              (cgsolve_memory)solver->options.hint_memory);
}

// Uses up `given`.
static double *move_columns(Device *device, const Route *route, double *given, int64_t columns) {
    double *moved = device_alloc(device, route->after * columns, sizeof *moved);
    for (int64_t column = 0; column < columns && device_ok(device); column++)
        to_new_ranks(device, route, PRECISION_DOUBLE, given + column * route->before, false,
                     moved + column * route->after);
    device_free(device, given);
    return moved;
}

// The copy is in the solver's numbering. If rows have moved, it has followed them by `route`.
static double *copy_columns(Solver *solver, const char *name, const double *array, int64_t rows,
                            int64_t columns, const Route *route) {
    Device *device = solver->device;
    const int64_t count = rows * columns;
    int64_t *offsets = ranks_offsets(device->ranks, &device->error, rows);
    const int64_t rows_before = offsets ? offsets[own_rank(device->ranks)] : 0;
    free(offsets);
    double *copy = copy_array(solver, name, array, count, sizeof *copy);
    if (!copy)
        return NULL;
    int64_t first = count, *found = device_uploaded(device, &first, 1, sizeof first);
    find_non_finite_hint(device, count, (HintSearch){copy, found});
    if (device_download(device, &first, found, sizeof first) && first < count)
        fail(&device->error, STATUS_BAD_INPUT, "row %" PRId64 ", column %" PRId64 " of %s is not finite",
             rows_before + first % rows + 1, first / rows + 1, name);
    device_free(device, found);
    if (rows_have_moved(&solver->redistribution))
        return move_columns(device, route, copy, columns);
    if (!solver->renumbering.old_row)
        return copy;
    double *ordered = device_alloc(device, count, sizeof *ordered);
    for (int64_t column = 0; column < columns && device_ok(device); column++)
        to_new_order(device, &solver->renumbering, copy + column * rows, ordered + column * rows, rows);
    device_free(device, copy);
    return ordered;
}

// Returns how many rows are marked.
static int64_t import_constraints(Solver *solver) {
    Device *device = solver->device;
    const int64_t rows = solver->a->rows;
    solver->hints.constraints = copy_array(solver, "constraints", solver->options.constraints, rows, 1);
    if (!solver->hints.constraints)
        return 0;
    MarkCount count = {0, rows}, *counted = device_uploaded(device, &count, 1, sizeof count);
    count_constraint_marks(device, rows, (MarkCounting){solver->hints.constraints, counted});
    if (device_download(device, &count, counted, sizeof count) && count.first_invalid < rows)
        fail(&device->error, STATUS_BAD_INPUT, "entry %" PRId64 " of the constraints is neither 0 nor 1",
             count.first_invalid + 1);
    device_free(device, counted);
    return count.marked;
}

static int64_t own_nodes(const Solver *solver) {
    const Route *moved = &solver->redistribution.nodes;
    return moved->in_start ? moved->after : solver->options.nodes;
}

// Rows that are no multiple of the nodes are still theirs where single unknowns were taken out, as at
// rollers. `nodes` counts those of all ranks, and each rank's rows must be those of its own.
static int32_t whole_node_size(Solver *solver, int64_t nodes) {
    const cgsolve_options *options = &solver->options;
    Operator *a = solver->a;
    const int64_t rows = solver->facts.rows;
    const int64_t size = rows % nodes == 0     ? rows / nodes
                         : options->block_size ? options->block_size
                                               : options->dimensions;
    const bool fits = rows % nodes == 0 ? a->rows == size * own_nodes(solver)
                                        : nodes < rows && rows < size * nodes &&
                                              amg_count_nodes(a, (int)size) == own_nodes(solver);
    return ranks_any(solver->device->ranks, &solver->device->error, !fits) ? 0 : (int32_t)size;
}

static bool check_coordinates(Solver *solver, int64_t constraints) {
    Error *error = &solver->device->error;
    const int64_t nodes = ranks_sum(solver->device->ranks, error, solver->options.nodes),
                  dimensions = solver->options.dimensions;
    const int64_t rows = solver->facts.rows, unconstrained = constraints < rows ? rows - constraints : rows;
    const int64_t block_size = solver->options.block_size;
    if (nodes < 1 || dimensions < 2 || dimensions > 3)
        return fail(error, STATUS_BAD_INPUT,
                    "the coordinates are %" PRId64 " x %" PRId64
                    ", but need a row for each node and 2 or 3 columns%s",
                    nodes, dimensions,
                    (nodes == 2 || nodes == 3) && dimensions > 3 ? "; transpose them" : "");
    const int32_t node_size = solver->hints.node_size = whole_node_size(solver, nodes);
    if (node_size == 0 && solver->halo)
        return fail(error, STATUS_BAD_INPUT,
                    "the coordinates' %" PRId64 " nodes don't match the matrix's %" PRId64
                    " rows: each rank needs the coordinates of its own rows' nodes, and no node may be cut",
                    nodes, rows);
    if (node_size == 0 && unconstrained % nodes != 0)
        return fail(error, STATUS_BAD_INPUT,
                    "the coordinates have %" PRId64 " nodes, but the matrix's %" PRId64
                    " rows are no multiple of that%s; leave out the nodes whose unknowns were all eliminated",
                    nodes, rows, unconstrained < rows ? ", nor are its unconstrained rows" : "");
    if (block_size && block_size != node_size && block_size * nodes != unconstrained)
        return fail(error, STATUS_BAD_INPUT,
                    "the block size is %" PRId64 ", but the coordinates' %" PRId64 " nodes have %" PRId64
                    " unknowns each",
                    block_size, nodes, (rows % nodes == 0 ? rows : unconstrained) / nodes);
    return true;
}

static bool check_near_null(Solver *solver) {
    const int64_t count = solver->options.near_null_count;
    return (count >= 1 && count <= MOST_NEAR_NULL) ||
           fail(&solver->device->error, STATUS_BAD_INPUT,
                "there are %" PRId64 " near-null vectors, but there must be from 1 to %d", count,
                MOST_NEAR_NULL);
}

// A rank with no rows need not know of the others' hints.
static int64_t same_on_all_ranks(Solver *solver, const char *name, int64_t own) {
    Device *device = solver->device;
    const int64_t most = ranks_most(device->ranks, &device->error, own);
    if (own != most && callers_rows(solver) > 0)
        fail(&device->error, STATUS_BAD_ARGUMENT,
             "the option %s is %" PRId64 ", but %" PRId64 " on another rank", name, own, most);
    return most;
}

void import_hints(Solver *solver) {
    cgsolve_options *options = &solver->options;
    ProblemHints *hints = &solver->hints;
    const int64_t constraints =
        options->constraints ? import_constraints(solver) : solver->facts.zero_diagonals;
    Ranks *ranks = solver->device->ranks;
    options->dimensions = same_on_all_ranks(solver, "dimensions", options->dimensions);
    options->near_null_count = same_on_all_ranks(solver, "near_null_count", options->near_null_count);
    if (ranks_any(ranks, &solver->device->error, options->coordinates || options->nodes) &&
        check_coordinates(solver, constraints)) {
        hints->nodes = (int32_t)own_nodes(solver);
        hints->dimensions = (int32_t)options->dimensions;
        hints->coordinates = copy_columns(solver, "the coordinates", options->coordinates, options->nodes,
                                          hints->dimensions, &solver->redistribution.nodes);
    }
    if ((options->near_null || options->near_null_count) && check_near_null(solver)) {
        hints->near_null_count = (int32_t)options->near_null_count;
        hints->near_null =
            copy_columns(solver, "the near-null vectors", options->near_null, callers_rows(solver),
                         hints->near_null_count, &solver->redistribution.rows);
    }
    options->coordinates = options->near_null = NULL; // they are the caller's again
    options->constraints = NULL;
    warn_of_unused_hints(solver);
}

void release_hints(Solver *solver) {
    const ProblemHints *hints = &solver->hints;
    device_free_each(solver->device, (void *)hints->coordinates, (void *)hints->near_null,
                     (void *)hints->constraints);
}
