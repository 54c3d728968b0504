// The neighbour graph of random points in a cube, numbered cell by cell as a mesher would.
#include "matrices/generators/kinds.h"
#include "matrices/rows.h"
#include "runtime/memory.h"

#include <stdlib.h>

// Whole coordinates make every distance exact, and so the graph symmetric.
enum { COORDINATE_BITS = 21, CUBE_EDGE = 1 << COORDINATE_BITS };

// A ball of this radius holds 15 points on average, where there is one point a unit volume.
static const double RADIUS = 1.53;

typedef struct {
    int32_t x, y, z;
} Vertex;

typedef struct {
    int64_t radius;
    int64_t cells;       // along an edge; a cell is at least as wide as the radius
    int64_t *cell_start; // into `points`
    Vertex *points;
} PointCloud;

static Vertex random_point(int32_t index) {
    uint64_t bits = random_bits(SEED_POINTS, (uint64_t)index);
    return (Vertex){(int32_t)(bits % CUBE_EDGE), (int32_t)(bits / CUBE_EDGE % CUBE_EDGE),
                    (int32_t)(bits / CUBE_EDGE / CUBE_EDGE % CUBE_EDGE)};
}

static Vertex cell_of(const PointCloud *cloud, Vertex p) {
    return (Vertex){(int32_t)(p.x * cloud->cells >> COORDINATE_BITS),
                    (int32_t)(p.y * cloud->cells >> COORDINATE_BITS),
                    (int32_t)(p.z * cloud->cells >> COORDINATE_BITS)};
}

static int64_t cell_number(const PointCloud *cloud, int64_t x, int64_t y, int64_t z) {
    return (z * cloud->cells + y) * cloud->cells + x;
}

// A counting sort. Counts go two places on, so that placing the points leaves the offsets where they belong.
static void sort_into_cells(const PointCloud *cloud, int32_t count, int32_t cell_count, int threads) {
    int64_t *next = cloud->cell_start + 1;
    for (int32_t i = 0; i < count; i++) {
        Vertex cell = cell_of(cloud, random_point(i));
        next[cell_number(cloud, cell.x, cell.y, cell.z) + 1]++;
    }
    offsets_from_lengths(next, cell_count, threads);
    for (int32_t i = 0; i < count; i++) {
        Vertex p = random_point(i), cell = cell_of(cloud, p);
        cloud->points[next[cell_number(cloud, cell.x, cell.y, cell.z)]++] = p;
    }
}

static bool are_neighbours(const PointCloud *cloud, Vertex p, Vertex q) {
    int64_t dx = p.x - q.x, dy = p.y - q.y, dz = p.z - q.z;
    return dx * dx + dy * dy + dz * dz <= cloud->radius * cloud->radius;
}

static int mesh_row(const void *shape, int32_t row, int32_t *column) {
    const PointCloud *cloud = shape;
    Vertex p = cloud->points[row], cell = cell_of(cloud, p);
    int64_t last = cloud->cells - 1;
    int length = 0;
    for (int64_t z = max64(cell.z - 1, 0); z <= min64(cell.z + 1, last); z++) {
        for (int64_t y = max64(cell.y - 1, 0); y <= min64(cell.y + 1, last); y++) {
            int64_t end = cloud->cell_start[cell_number(cloud, min64(cell.x + 1, last), y, z) + 1];
            for (int64_t j = cloud->cell_start[cell_number(cloud, max64(cell.x - 1, 0), y, z)]; j < end;
                 j++) {
                bool near = are_neighbours(cloud, p, cloud->points[j]);
                if (column && near)
                    column[length] = (int32_t)j;
                length += near;
            }
        }
    }
    return length;
}

bool generate_mesh(Geometry geometry, int threads, Csr *a, Error *error) {
    int32_t count = geometry.rows;
    PointCloud cloud = {.radius = (int64_t)(RADIUS * CUBE_EDGE / geometry.size)};
    cloud.cells = max64(1, CUBE_EDGE / cloud.radius);
    int64_t cell_count = cloud.cells * cloud.cells * cloud.cells;
    bool ok = (cloud.cell_start = host_zeroed(error, cell_count + 2, sizeof *cloud.cell_start)) &&
              (cloud.points = host_alloc(error, count, sizeof *cloud.points));
    if (ok) {
        sort_into_cells(&cloud, count, (int32_t)cell_count, threads);
        ok = build_pattern(mesh_row, &cloud, count, threads, a, error);
    }
    free(cloud.cell_start);
    free(cloud.points);
    if (ok)
        set_laplacian_values(a, threads);
    return ok;
}
