#include "bench/tet_mesh.h"

#include <stdlib.h>

#include "runtime/hash.h"
#include "runtime/memory.h"

enum { PATCH = 4, TETS_IN_CUBE = 6 };

// From 1/8 on, an element could turn inside out.
static const double JITTER = 0.12;

const int tet_edges[TET_EDGES][2] = {{0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 3}, {2, 3}};

typedef struct {
    int at[3];
} Point;

typedef struct {
    int cubes[3];
    int order;       // lattice steps in a cube's edge: with 2, every midpoint has a place of its own
    int32_t *number; // of the node at each place, from 1
    TetMesh *mesh;
} Lattice;

// In [0, 1).
static double random_at(Point p, int stream) {
    const uint64_t index =
        (uint64_t)stream << 48 | (uint64_t)p.at[2] << 32 | (uint64_t)p.at[1] << 16 | (uint64_t)p.at[0];
    return (double)(random_bits(0, index) >> 11) * 0x1p-53;
}

static double priority(Point p) {
    return random_at(p, 3);
}

static int by_priority(const void *a, const void *b) {
    const double first = priority(*(const Point *)a), second = priority(*(const Point *)b);
    return (first > second) - (first < second);
}

// Bit d of `corner` steps along axis d.
static Point corner_of(Point cube, int corner) {
    return (Point){{cube.at[0] + (corner & 1), cube.at[1] + (corner >> 1 & 1), cube.at[2] + (corner >> 2)}};
}

static Point point_in(Point patch, int index) {
    return (Point){{patch.at[0] + index % PATCH, patch.at[1] + index / PATCH % PATCH,
                    patch.at[2] + index / PATCH / PATCH}};
}

static bool is_solid(const Lattice *lattice, Point cube) {
    for (int d = 0; d < 3; d++)
        if (cube.at[d] < 0 || cube.at[d] >= lattice->cubes[d])
            return false;
    const int size = lattice->cubes[2];
    const double x = cube.at[0] % (2 * size) + 0.5 - size, y = cube.at[1] + 0.5 - size;
    return 4 * (x * x + y * y) > size * size;
}

static bool is_vertex(const Lattice *lattice, Point p) {
    for (int corner = 0; corner < 8; corner++)
        if (is_solid(lattice, corner_of((Point){{p.at[0] - 1, p.at[1] - 1, p.at[2] - 1}}, corner)))
            return true;
    return false;
}

// The outer faces stay flat.
static double jittered(const Lattice *lattice, Point p, int d) {
    return p.at[d] + (p.at[d] % lattice->cubes[d] ? JITTER * (2 * random_at(p, d) - 1) : 0);
}

// The node halfway from a to b, which may be one vertex. It gets its number when first asked for.
static int32_t node_between(Lattice *lattice, Point a, Point b) {
    int64_t place = 0;
    for (int d = 2; d >= 0; d--)
        place = place * (lattice->order * lattice->cubes[d] + 1) + lattice->order * (a.at[d] + b.at[d]) / 2;
    TetMesh *mesh = lattice->mesh;
    if (!lattice->number[place]) {
        for (int d = 0; d < 3; d++)
            mesh->position[mesh->nodes][d] = (jittered(lattice, a, d) + jittered(lattice, b, d)) / 2;
        lattice->number[place] = ++mesh->nodes;
    }
    return lattice->number[place] - 1;
}

// Coarse vertices come before fine ones, as in a mesh that was refined twice.
static void number_vertices(Lattice *lattice, const Point *patches, int64_t count) {
    for (int spacing = PATCH; spacing >= 1; spacing /= 2)
        for (int64_t patch = 0; patch < count; patch++)
            for (int i = 0; i < PATCH * PATCH * PATCH; i++) {
                const Point p = point_in(patches[patch], i);
                if ((p.at[0] | p.at[1] | p.at[2]) % spacing == 0 && is_vertex(lattice, p))
                    node_between(lattice, p, p);
            }
}

static void add_element(Lattice *lattice, Point cube, const int corners[TET_CORNERS]) {
    TetMesh *mesh = lattice->mesh;
    int32_t *node = mesh->node + mesh->elements++ * mesh->element_nodes;
    for (int i = 0; i < mesh->element_nodes; i++) {
        const int *ends = i < TET_CORNERS ? (const int[]){i, i} : tet_edges[i - TET_CORNERS];
        node[i] = node_between(lattice, corner_of(cube, corners[ends[0]]), corner_of(cube, corners[ends[1]]));
    }
}

// Of the corners whose bits under `mask` are `bits`.
static int first_corner(const double priorities[8], int mask, int bits) {
    int first = bits;
    for (int corner = 0; corner < 8; corner++)
        if ((corner & mask) == bits && priorities[corner] < priorities[first])
            first = corner;
    return first;
}

// Joins the cube's first corner to the three faces away from it. Each face is cut through its own first
// corner, so the cube on its other side cuts it the same way.
static void split_cube(Lattice *lattice, Point cube) {
    double priorities[8];
    for (int corner = 0; corner < 8; corner++)
        priorities[corner] = priority(corner_of(cube, corner));
    const int apex = first_corner(priorities, 0, 0);
    for (int d = 0; d < 3; d++) {
        const int normal = 1 << d, from = first_corner(priorities, normal, ~apex & normal);
        for (int side = 1; side <= 2; side++)
            add_element(lattice, cube,
                        (const int[]){apex, from, from ^ 7 ^ normal, from ^ 1 << (d + side) % 3});
    }
}

bool make_tet_mesh(int size, bool quadratic, TetMesh *mesh, Error *error) {
    Lattice lattice = {.cubes = {6 * size, 2 * size, size}, .order = quadratic ? 2 : 1, .mesh = mesh};
    int64_t cubes = 1, places = 1, count = 1, across[3];
    for (int d = 0; d < 3; d++) {
        cubes *= lattice.cubes[d];
        places *= lattice.order * lattice.cubes[d] + 1;
        count *= across[d] = lattice.cubes[d] / PATCH + 1;
    }
    *mesh = (TetMesh){.element_nodes = TET_CORNERS + (quadratic ? TET_EDGES : 0)};
    mesh->node = host_alloc(error, cubes * TETS_IN_CUBE * mesh->element_nodes, sizeof *mesh->node);
    mesh->position = host_alloc(error, places, sizeof *mesh->position);
    lattice.number = host_zeroed(error, places, sizeof *lattice.number);
    Point *patches = host_alloc(error, count, sizeof *patches);
    const bool made = mesh->node && mesh->position && lattice.number && patches;
    if (made) {
        for (int64_t i = 0; i < count; i++)
            patches[i] = (Point){{i % across[0] * PATCH, i / across[0] % across[1] * PATCH,
                                  i / across[0] / across[1] * PATCH}};
        qsort(patches, count, sizeof *patches, by_priority);
        number_vertices(&lattice, patches, count);
        for (int64_t patch = 0; patch < count; patch++)
            for (int i = 0; i < PATCH * PATCH * PATCH; i++)
                if (is_solid(&lattice, point_in(patches[patch], i)))
                    split_cube(&lattice, point_in(patches[patch], i));
    }
    free(patches);
    free(lattice.number);
    return made;
}

void free_tet_mesh(TetMesh *mesh) {
    free(mesh->node);
    free(mesh->position);
}
