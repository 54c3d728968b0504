// The project's targets, beside what a run measured.
#include <math.h>
#include <string.h>

#include "bench/sections.h"

typedef enum { MEAN_AT_LEAST, EACH_AT_LEAST, EACH_AT_MOST, GROWTH_AT_MOST } Rule;

typedef struct {
    const char *what, *table, *key;
    int groups;
    int matrices; // how many make the group whole; 0 for any number
    Rule rule;
    double bound;
} Target;

static const Target targets[] = {
    {"SpMV vs CSR, FEM four", "spmv", "vs_csr", FEM, 4, MEAN_AT_LEAST, 1.65},
    {"SpMV vs CSR, FEM four", "spmv", "vs_csr", FEM, 4, EACH_AT_LEAST, 1.2},
    {"SpMV vs CSR, elasticity", "spmv", "vs_csr", ELASTICITY, 2, EACH_AT_LEAST, 2.1},
    {"the same in full storage", "spmv", "full_vs_csr", ELASTICITY, 2, EACH_AT_LEAST, 1.55},
    {"SpMV vs CSR, four grids", "spmv", "vs_csr", LARGE_GRID, 4, MEAN_AT_LEAST, 1.15},
    {"SpMV vs CSR, large five", "spmv", "vs_csr", LARGE, 5, MEAN_AT_LEAST, 1.6},
    {"SpMV vs CSR, large five", "spmv", "vs_csr", LARGE, 5, EACH_AT_LEAST, 1.05},
    {"SpMV vs SELL, three largest grids", "spmv", "vs_sell", LARGEST_GRID, 3, MEAN_AT_LEAST, 1.2},
    {"SpMV vs CSR, mesh3d", "spmv", "vs_csr", MESH, 1, EACH_AT_LEAST, 1.2},
    {"SpMV vs CSR, complex grid", "spmv", "vs_csr", COMPLEX_GRID, 1, EACH_AT_LEAST, 1.15},
    {"conversion in products, cold pool", "conversion", "cold_products", LARGE, 5, EACH_AT_MOST, 10},
    {"conversion in products, warm pool", "conversion", "warm_products", LARGE, 5, EACH_AT_MOST, 10},
    {"new values in products", "values", "products", LARGE, 5, EACH_AT_MOST, 3},
    {"CG vs graph, FEM four", "cg", "vs_graph", FEM, 4, MEAN_AT_LEAST, 1.75},
    {"CG vs graph, FEM four", "cg", "vs_graph", FEM, 4, EACH_AT_LEAST, 1.4},
    {"CG vs graph, four grids", "cg", "vs_graph", LARGE_GRID, 4, MEAN_AT_LEAST, 1.35},
    {"CG vs graph, large five", "cg", "vs_graph", LARGE, 5, MEAN_AT_LEAST, 1.65},
    {"CG vs graph, large five", "cg", "vs_graph", LARGE, 5, EACH_AT_LEAST, 1.1},
    {"BiCGSTAB vs graph, large five", "bicgstab", "vs_graph", LARGE, 5, MEAN_AT_LEAST, 1.45},
    {"BiCGSTAB vs graph, complex grid", "bicgstab", "vs_graph", COMPLEX_GRID, 1, EACH_AT_LEAST, 1.4},
    {"CG vs graph, 1138_bus", "cg", "vs_graph", BUS, 1, EACH_AT_LEAST, 10},
    {"CG vs graph, small grids", "cg", "vs_graph", SMALL_GRID, 2, EACH_AT_LEAST, 5},
    {"CG vs graph, files", "cg", "vs_graph", FROM_FILE, 0, MEAN_AT_LEAST, 5},
    {"CG vs graph, files", "cg", "vs_graph", FROM_FILE, 0, EACH_AT_LEAST, 2},
    {"CG memory over CSR and vectors", "cg", "memory", LARGE, 5, EACH_AT_MOST, 1.15},
    {"one triangle over 0.7 CSR and vectors", "cg", "triangle_memory", ONE_TRIANGLE, 0, EACH_AT_MOST, 1},
    {"BiCGSTAB memory over CSR and vectors", "bicgstab", "memory", LARGE, 5, EACH_AT_MOST, 1.15},
    {"mixed vs double, four grids", "mixed", "vs_double", LARGE_GRID, 4, MEAN_AT_LEAST, 1.3},
    {"AMG vs graph, grid2d and grid3d", "amg", "vs_graph", FEW_NEIGHBOURS, 2, EACH_AT_LEAST, 4},
    {"AMG vs graph, box3d", "amg", "vs_graph", BOX, 1, EACH_AT_LEAST, 2},
    {"AMG time over Jacobi, powerlaw", "amg", "over_jacobi", POWER_LAW, 1, EACH_AT_MOST, 2},
    {"AMG memory over Jacobi", "amg", "memory_over_jacobi", LARGE | POISSON, 7, EACH_AT_MOST, 3},
    {"AMG memory over Jacobi, FEM four", "amg", "memory_over_jacobi", FEM | WITH_COORDINATES, 6, EACH_AT_MOST,
     3},
    {"AMG update over set-up", "amg", "update_over_setup", LARGE | POISSON, 7, EACH_AT_MOST, 0.4},
    {"AMG update over set-up, FEM four", "amg", "update_over_setup", FEM | WITH_COORDINATES, 6, EACH_AT_MOST,
     0.4},
    {"AMG iterations, poisson3d 50 to 200", "amg", "iterations", POISSON, 2, GROWTH_AT_MOST, 1.5},
    {"no flags vs graph, FEM four", "auto", "vs_graph", FEM, 4, MEAN_AT_LEAST, 5},
    {"the same with the conversion", "auto", "converted_vs_graph", FEM, 4, MEAN_AT_LEAST, 4},
    {"coordinates vs graph, elasticity", "auto", "vs_graph", WITH_COORDINATES, 2, EACH_AT_LEAST, 8},
    {"no flags vs graph, large five", "auto", "vs_graph", LARGE, 5, MEAN_AT_LEAST, 3},
    {"no flags over plain storage", "auto", "over_plain", LARGE | FEM, 9, EACH_AT_MOST, 1.05},
    {"fresh process vs graph, 1138_bus", "fresh", "vs_graph", BUS, 1, EACH_AT_LEAST, 10},
    {"fresh process vs graph, small grids", "fresh", "vs_graph", SMALL_GRID, 2, EACH_AT_LEAST, 5},
    {"fresh profile off the warm one", "fresh", "profile_gap", SMALL_GRID | BUS, 3, EACH_AT_MOST, 0.15},
    {"profile's parts off the solve time", "profile", "sum_error", LARGE | SMALL_GRID, 7, EACH_AT_MOST, 0.05},
    {"profile's SpMV off the lone product", "profile", "spmv_gap", LARGE, 5, EACH_AT_MOST, 0.15},
    {"us added to a solve, 1138_bus", "overhead", "added_us", BUS, 1, EACH_AT_MOST, 100},
    {"16 columns vs graph, elasticity-p1", "columns", "vs_graph", LINEAR_ELASTICITY, 1, EACH_AT_LEAST, 3.5},
    {"16 columns vs graph, poisson-p1", "columns", "vs_graph", LINEAR_POISSON, 1, EACH_AT_LEAST, 2},
    {"128 columns vs our Jacobi loop, 1138_bus", "many", "vs_loop", BUS, 1, EACH_AT_LEAST, 30},
};

typedef struct {
    int count;
    bool failed;
    double log_sum, least, most, first, last;
} Summary;

static Summary summarise(const Results *results, const Target *target) {
    Summary summary = {.least = NAN, .most = NAN};
    for (const ResultRow *row = results->rows; row < results->rows + results->count; row++) {
        if (strcmp(row->table, target->table) != 0 || !(row->groups & target->groups))
            continue;
        const double value = number_in(row, target->key);
        summary.failed |= row->failure[0] || !isfinite(value);
        summary.first = summary.count++ == 0 ? value : summary.first;
        summary.last = value;
        summary.log_sum += log(value);
        summary.least = fmin(summary.least, value);
        summary.most = fmax(summary.most, value);
    }
    return summary;
}

static const char *verdict_on(const Target *target, const Summary *summary, double measured) {
    if (summary->failed)
        return "FAILED";
    if (summary->count < target->matrices)
        return "incomplete";
    const bool at_least = target->rule == MEAN_AT_LEAST || target->rule == EACH_AT_LEAST;
    return (at_least ? measured >= target->bound : measured <= target->bound) ? "met" : "MISSED";
}

void judge_targets(Results *results) {
    static const char *const rules[] = {"mean >=", "least >=", "most <=", "growth <="};
    for (const Target *target = targets; target < targets + sizeof targets / sizeof *targets; target++) {
        const Summary summary = summarise(results, target);
        if (summary.count == 0)
            continue;
        const double by_rule[] = {exp(summary.log_sum / summary.count), summary.least, summary.most,
                                  summary.last / summary.first};
        ResultRow *row = add_row(results, "target", target->what, 0);
        put_number(row, "matrices", summary.count);
        put_text(row, "rule", rules[target->rule]);
        put_number(row, "bound", target->bound);
        put_number(row, "measured", by_rule[target->rule]);
        put_text(row, "verdict", verdict_on(target, &summary, by_rule[target->rule]));
    }
}
