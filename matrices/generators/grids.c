// Stencils on square and cubic grids, numbered with x running fastest.
#include "matrices/generators/kinds.h"
#include "matrices/team.h"

#include <stdlib.h>

// The steps along one axis that stay inside the grid.
typedef struct {
    int32_t low, high;
} Steps;

static Steps steps_from(int32_t position, int32_t length) {
    return (Steps){position > 0 ? -1 : 0, position < length - 1 ? 1 : 0};
}

static int grid_row(const void *shape, int64_t row, const CsrPart *a, int64_t entry) {
    const Geometry grid = *(const Geometry *)shape;
    int64_t node = grid.unknowns == 1 ? row : row / grid.unknowns;
    int32_t line = (int32_t)(node / grid.size);
    Steps x = steps_from((int32_t)(node % grid.size), grid.size), y = steps_from(line % grid.size, grid.size),
          z = steps_from(line / grid.size, grid.dimensions == 3 ? grid.size : 1);
    int length = 0;
    for (int32_t dz = z.low; dz <= z.high; dz++) {
        for (int32_t dy = y.low; dy <= y.high; dy++) {
            int off_axis = grid.diagonals ? 0 : abs(dz) + abs(dy);
            if (off_axis == 2)
                continue;
            Steps run = off_axis ? (Steps){0, 0} : x;
            int64_t first = (node + ((int64_t)dz * grid.size + dy) * grid.size + run.low) * grid.unknowns;
            int count = (run.high - run.low + 1) * grid.unknowns;
            for (int k = 0; a && k < count; k++)
                part_set_column(a, entry + length + k, first + k);
            length += count;
        }
    }
    return length;
}

bool build_grid_pattern(Geometry grid, int threads, CsrPart *a, Error *error) {
    return build_pattern(grid_row, &grid, threads, a, error);
}

bool generate_grid(Geometry grid, int threads, CsrPart *a, Error *error) {
    if (!build_grid_pattern(grid, threads, a, error))
        return false;
    set_laplacian_values(a, threads);
    return true;
}

// -div grad u + v . grad u with u = 0 on the boundary, by upwind differences, times h^2. `drift` is v h.
static bool finite_differences(Geometry grid, const double drift[3], int threads, CsrPart *a, Error *error) {
    if (!build_grid_pattern(grid, threads, a, error))
        return false;
    const Csr *own = &a->own;
    double diagonal = 2 * grid.dimensions + drift[0] + drift[1] + drift[2];
#pragma omp parallel for num_threads(team_granted(threads, own->rows, 1 << 14))
    for (int32_t i = 0; i < own->rows; i++) {
        for (int64_t k = own->row_start[i]; k < own->row_start[i + 1]; k++) {
            int64_t behind = a->first_row + i - part_column(a, k);
            if (behind > 0)
                own->value[k] = -1 - drift[(behind > 1) + (behind > grid.size)];
            else
                own->value[k] = behind == 0 ? diagonal : -1;
        }
    }
    return true;
}

bool generate_poisson(Geometry grid, int threads, CsrPart *a, Error *error) {
    return finite_differences(grid, (double[3]){0}, threads, a, error);
}

bool generate_convdiff(Geometry grid, int threads, CsrPart *a, Error *error) {
    double cells = grid.size + 1;
    return finite_differences(grid, (double[3]){40 / cells, 20 / cells, 10 / cells}, threads, a, error);
}
