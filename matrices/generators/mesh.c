// The neighbour graph of random points in a cube, numbered cell by cell as a mesher would.
#include "matrices/generators/kinds.h"
#include "matrices/rows.h"
#include "matrices/search.h"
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
    int64_t cells;                  // along an edge; a cell is at least as wide as the radius
    int64_t first_layer, end_layer; // the cells along z that are held
    int64_t first_point;            // the row of the first that is
    int64_t *cell_start;            // into `points`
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
    return ((z - cloud->first_layer) * cloud->cells + y) * cloud->cells + x;
}

static bool is_held(const PointCloud *cloud, Vertex cell) {
    return cell.z >= cloud->first_layer && cell.z < cloud->end_layer;
}

// A counting sort. Counts go two places on, so that placing the points leaves the offsets where they belong.
static void sort_into_cells(const PointCloud *cloud, int32_t count, int32_t cell_count, int threads) {
    int64_t *next = cloud->cell_start + 1;
    for (int32_t i = 0; i < count; i++) {
        Vertex cell = cell_of(cloud, random_point(i));
        if (is_held(cloud, cell))
            next[cell_number(cloud, cell.x, cell.y, cell.z) + 1]++;
    }
    offsets_from_lengths(next, cell_count, threads);
    for (int32_t i = 0; i < count; i++) {
        Vertex p = random_point(i), cell = cell_of(cloud, p);
        if (is_held(cloud, cell))
            cloud->points[next[cell_number(cloud, cell.x, cell.y, cell.z)]++] = p;
    }
}

static bool are_neighbours(const PointCloud *cloud, Vertex p, Vertex q) {
    int64_t dx = p.x - q.x, dy = p.y - q.y, dz = p.z - q.z;
    return dx * dx + dy * dy + dz * dz <= cloud->radius * cloud->radius;
}

static int mesh_row(const void *shape, int64_t row, const CsrPart *a, int64_t entry) {
    const PointCloud *cloud = shape;
    Vertex p = cloud->points[row - cloud->first_point], cell = cell_of(cloud, p);
    int64_t last = cloud->cells - 1;
    int length = 0;
    for (int64_t z = max64(cell.z - 1, 0); z <= min64(cell.z + 1, last); z++) {
        for (int64_t y = max64(cell.y - 1, 0); y <= min64(cell.y + 1, last); y++) {
            int64_t end = cloud->cell_start[cell_number(cloud, min64(cell.x + 1, last), y, z) + 1];
            for (int64_t j = cloud->cell_start[cell_number(cloud, max64(cell.x - 1, 0), y, z)]; j < end;
                 j++) {
                bool near = are_neighbours(cloud, p, cloud->points[j]);
                if (a && near)
                    part_set_column(a, entry + length, cloud->first_point + j);
                length += near;
            }
        }
    }
    return length;
}

// Keeps only the layers that hold the rows of `a`, and one on either side. Returns how many points they have.
static int64_t narrow_to_rows(PointCloud *cloud, const CsrPart *a, Error *error) {
    int64_t *layer_start = host_zeroed(error, cloud->cells + 1, sizeof *layer_start);
    if (!layer_start)
        return 0;
    for (int32_t i = 0; i < a->rows; i++)
        layer_start[cell_of(cloud, random_point(i)).z + 1]++;
    const int32_t layers = (int32_t)cloud->cells;
    offsets_from_lengths(layer_start, layers, 1);
    cloud->first_layer = max64(row_holding(layer_start, layers, a->first_row) - 1, 0);
    cloud->end_layer = min64(row_holding(layer_start, layers, a->first_row + a->own.rows) + 2, layers);
    cloud->first_point = layer_start[cloud->first_layer];
    const int64_t kept = layer_start[cloud->end_layer] - cloud->first_point;
    free(layer_start);
    return kept;
}

bool generate_mesh(Geometry geometry, int threads, CsrPart *a, Error *error) {
    PointCloud cloud = {.radius = (int64_t)(RADIUS * CUBE_EDGE / geometry.size)};
    cloud.end_layer = cloud.cells = max64(1, CUBE_EDGE / cloud.radius);
    int64_t kept = a->own.rows < a->rows ? narrow_to_rows(&cloud, a, error) : a->rows;
    int64_t cell_count = cell_number(&cloud, 0, 0, cloud.end_layer);
    bool ok = error->status == STATUS_OK &&
              (cloud.cell_start = host_zeroed(error, cell_count + 2, sizeof *cloud.cell_start)) &&
              (cloud.points = host_alloc(error, kept, sizeof *cloud.points));
    if (ok) {
        sort_into_cells(&cloud, (int32_t)a->rows, (int32_t)cell_count, threads);
        ok = build_pattern(mesh_row, &cloud, threads, a, error);
    }
    free(cloud.cell_start);
    free(cloud.points);
    if (ok)
        set_laplacian_values(a, threads);
    return ok;
}
