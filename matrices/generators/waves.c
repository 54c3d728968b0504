// Complex operators on a cubic grid, in a random medium, with u = 0 on the boundary.
#include "matrices/generators/kinds.h"
#include "matrices/team.h"
#include "matrices/values.h"

enum { NEIGHBOURS = 6 };

typedef struct {
    Complex link;                                                // of an edge of weight 1, on the diagonal
    Complex (*phase)(int64_t row, int64_t column, int64_t size); // what it becomes off the diagonal
    Complex (*potential)(int64_t row);
} WaveOperator;

static void set_row(const WaveOperator *wave, int64_t size, const CsrPart *a, int32_t i) {
    const Csr *own = &a->own;
    const int64_t row = a->first_row + i, first = own->row_start[i], end = own->row_start[i + 1];
    int64_t diagonal = 0;
    double degree = (double)(NEIGHBOURS + 1 - (end - first)); // the edges to the boundary
    for (int64_t k = first; k < end; k++) {
        const int64_t column = part_column(a, k);
        if (column == row) {
            diagonal = k;
            continue;
        }
        const double weight = edge_weight(row, column);
        set_value(own->value, true, k, -weight * wave->phase(row, column, size));
        degree += weight;
    }
    set_value(own->value, true, diagonal, degree * wave->link + wave->potential(row));
}

static bool generate_wave(WaveOperator wave, Geometry grid, int threads, CsrPart *a, Error *error) {
    a->own.is_complex = true;
    if (!build_grid_pattern(grid, threads, a, error))
        return false;
#pragma omp parallel for num_threads(team_granted(threads, a->own.rows, 1 << 12))
    for (int32_t i = 0; i < a->own.rows; i++)
        set_row(&wave, grid.size, a, i);
    return true;
}

// -div (1 - i/20) a grad u - k^2 (1 + i/2) u, times h^2. Both losses have one sign, so it is never singular.

static Complex viscous_link(int64_t row, int64_t column, int64_t size) {
    (void)row, (void)column, (void)size;
    return complex_of(1, -0.05);
}

// About 20 points a wavelength.
static Complex damped_mass(int64_t row) {
    return -0.1 * (0.5 + random_uniform(SEED_MEDIUM, (uint64_t)row)) * complex_of(1, 0.5);
}

bool generate_helmholtz(Geometry grid, int threads, CsrPart *a, Error *error) {
    return generate_wave((WaveOperator){viscous_link(0, 0, 0), viscous_link, damped_mass}, grid, threads, a,
                         error);
}

// -(grad - i A)^2 u, times h^2, in a field along z: a step along y turns u by an angle that grows with x.
// That turn is (1 + it) / (1 - it), since sin() and cos() differ between libraries in their last bit.
static Complex magnetic_phase(int64_t row, int64_t column, int64_t size) {
    if (column != row + size && column != row - size)
        return complex_of(1, 0);
    const double t = (double)(column > row ? 1 : -1) * (double)(row % size + 1) / (double)size;
    return complex_of((1 - t * t) / (1 + t * t), 2 * t / (1 + t * t));
}

static Complex no_potential(int64_t row) {
    (void)row;
    return complex_of(0, 0);
}

bool generate_magnetic(Geometry grid, int threads, CsrPart *a, Error *error) {
    return generate_wave((WaveOperator){complex_of(1, 0), magnetic_phase, no_potential}, grid, threads, a,
                         error);
}
