#include "bench/fem.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/tet_mesh.h"
#include "runtime/memory.h"
#include "runtime/threads.h"

// A node's neighbours lie in the eight cubes around it.
enum { MOST_NEIGHBOURS = 5 * 5 * 5, MOST_POINTS = 4, GRAVITY_AXIS = 1 };

// About the nanoseconds that one node takes.
static const int64_t NODE_WORK = 2000;

// For a Young's modulus of 1 and a Poisson's ratio of 0.3.
static const double LAMBDA = 0.3 / (1.3 * 0.4), MU = 1 / 2.6;

typedef struct {
    TetMesh mesh;
    int unknowns;        // a node
    int32_t *free_index; // of each node; -1 if it is held
    int64_t *use_start;  // for each node, where its `uses` begin
    int64_t *uses;       // places in mesh.node
} Assembly;

typedef struct {
    int points;
    double volume;
    double gradient[TET_CORNERS + TET_EDGES][MOST_POINTS][3]; // of each shape function, at each point
} Element;

// The gradients of the barycentric coordinates. Returns the volume.
static double linear_gradients(const TetMesh *mesh, const int32_t *node, double slope[TET_CORNERS][3]) {
    double edge[3][3], determinant = 0;
    for (int i = 0; i < 3; i++)
        for (int d = 0; d < 3; d++)
            edge[i][d] = mesh->position[node[i + 1]][d] - mesh->position[node[0]][d];
    for (int i = 0; i < 3; i++)
        for (int d = 0; d < 3; d++) {
            const double *u = edge[(i + 1) % 3], *v = edge[(i + 2) % 3];
            slope[i + 1][d] = u[(d + 1) % 3] * v[(d + 2) % 3] - u[(d + 2) % 3] * v[(d + 1) % 3];
        }
    for (int d = 0; d < 3; d++)
        determinant += edge[0][d] * slope[1][d];
    for (int d = 0; d < 3; d++) {
        for (int i = 1; i < TET_CORNERS; i++)
            slope[i][d] /= determinant;
        slope[0][d] = -(slope[1][d] + slope[2][d] + slope[3][d]);
    }
    return fabs(determinant) / 6;
}

// One quadrature point is exact for a linear element, and four are for a quadratic one.
static void evaluate_element(const TetMesh *mesh, const int32_t *node, Element *element) {
    const bool quadratic = mesh->element_nodes > TET_CORNERS;
    double slope[TET_CORNERS][3];
    element->volume = linear_gradients(mesh, node, slope);
    element->points = quadratic ? MOST_POINTS : 1;
    for (int q = 0; q < element->points; q++) {
        double at[TET_CORNERS];
        for (int i = 0; i < TET_CORNERS; i++) {
            at[i] = (i == q ? 5 + 3 * sqrt(5) : 5 - sqrt(5)) / 20;
            for (int d = 0; d < 3; d++)
                element->gradient[i][q][d] = (quadratic ? 4 * at[i] - 1 : 1) * slope[i][d];
        }
        for (int e = 0; quadratic && e < TET_EDGES; e++) {
            const int i = tet_edges[e][0], j = tet_edges[e][1];
            for (int d = 0; d < 3; d++)
                element->gradient[TET_CORNERS + e][q][d] = 4 * (at[i] * slope[j][d] + at[j] * slope[i][d]);
        }
    }
}

// Adds the coupling of the element's nodes i and j to a block whose rows are `stride` apart.
static void add_block(const Element *element, int i, int j, int unknowns, double *block, int stride) {
    const double weight = element->volume / element->points;
    for (int q = 0; q < element->points; q++) {
        const double *u = element->gradient[i][q], *v = element->gradient[j][q];
        const double dot = u[0] * v[0] + u[1] * v[1] + u[2] * v[2];
        if (unknowns == 1) {
            *block += weight * dot;
            continue;
        }
        for (int r = 0; r < 3; r++)
            for (int c = 0; c < 3; c++)
                block[r * stride + c] +=
                    weight * (LAMBDA * (u[r] * v[c]) + MU * (u[c] * v[r] + (r == c ? dot : 0)));
    }
}

// The integral of a shape function, over the element's volume.
static double share_of_load(const TetMesh *mesh, int i) {
    if (mesh->element_nodes == TET_CORNERS)
        return 0.25;
    return i < TET_CORNERS ? -0.05 : 0.2;
}

static int rank_in(const int32_t *list, int count, int32_t value) {
    int rank = 0;
    for (int i = 0; i < count; i++)
        rank += list[i] < value;
    return rank;
}

// The free indices of the nodes that share an element with `node`, in order. Returns their count.
static int find_neighbours(const Assembly *assembly, int32_t node, int32_t list[MOST_NEIGHBOURS]) {
    const int per_element = assembly->mesh.element_nodes;
    int count = 0;
    for (int64_t k = assembly->use_start[node]; k < assembly->use_start[node + 1]; k++) {
        const int32_t *nodes = assembly->mesh.node + assembly->uses[k] / per_element * per_element;
        for (int j = 0; j < per_element; j++) {
            const int32_t other = assembly->free_index[nodes[j]];
            const int at = rank_in(list, count, other);
            if (other < 0 || (at < count && list[at] == other))
                continue;
            memmove(list + at + 1, list + at, (count++ - at) * sizeof *list);
            list[at] = other;
        }
    }
    return count;
}

// Each node sums its own rows, so threads share nothing, at the price of evaluating elements repeatedly.
static void assemble_node(const Assembly *assembly, int32_t node, FemSystem *system) {
    const TetMesh *mesh = &assembly->mesh;
    const int unknowns = assembly->unknowns;
    const int32_t index = assembly->free_index[node], row = index * unknowns;
    int32_t list[MOST_NEIGHBOURS];
    const int count = find_neighbours(assembly, node, list), length = count * unknowns;
    double *value = system->a.value + system->a.row_start[row];
    for (int k = 0; k < unknowns * length; k++) {
        system->a.column[system->a.row_start[row] + k] =
            list[k % length / unknowns] * unknowns + k % unknowns;
        value[k] = 0;
    }
    double load = 0;
    for (int64_t k = assembly->use_start[node]; k < assembly->use_start[node + 1]; k++) {
        const int i = (int)(assembly->uses[k] % mesh->element_nodes);
        const int32_t *nodes = mesh->node + assembly->uses[k] - i;
        Element element;
        evaluate_element(mesh, nodes, &element);
        load += element.volume * share_of_load(mesh, i);
        for (int j = 0; j < mesh->element_nodes; j++) {
            const int32_t other = assembly->free_index[nodes[j]];
            if (other >= 0)
                add_block(&element, i, j, unknowns, value + rank_in(list, count, other) * unknowns, length);
        }
    }
    system->b[unknowns == 1 ? row : row + GRAVITY_AXIS] = unknowns == 1 ? load : -load;
    for (int d = 0; d < 3; d++)
        system->coordinates[(int64_t)d * system->nodes + index] = mesh->position[node][d];
}

static bool index_nodes(Assembly *assembly, int32_t *free_nodes, Error *error) {
    const TetMesh *mesh = &assembly->mesh;
    const int64_t uses = mesh->elements * mesh->element_nodes;
    int64_t *start = assembly->use_start = host_zeroed(error, mesh->nodes + 1, sizeof *start);
    assembly->uses = host_alloc(error, uses, sizeof *assembly->uses);
    assembly->free_index = host_alloc(error, mesh->nodes, sizeof *assembly->free_index);
    if (!start || !assembly->uses || !assembly->free_index)
        return false;
    for (int64_t k = 0; k < uses; k++)
        start[mesh->node[k]]++;
    for (int32_t node = 0; node < mesh->nodes; node++) {
        start[node + 1] += start[node];
        assembly->free_index[node] = mesh->position[node][0] == 0 ? -1 : (*free_nodes)++;
    }
    for (int64_t k = uses - 1; k >= 0; k--)
        assembly->uses[--start[mesh->node[k]]] = k;
    return true;
}

static bool assemble(const Assembly *assembly, int threads, FemSystem *system, Error *error) {
    const int unknowns = assembly->unknowns;
    const int32_t nodes = assembly->mesh.nodes, rows = system->nodes * unknowns;
    Csr *a = &system->a;
    *a =
        (Csr){.rows = rows, .columns = rows, .row_start = host_zeroed(error, rows + 1, sizeof *a->row_start)};
    system->b = host_zeroed(error, rows, sizeof *system->b);
    system->coordinates = host_alloc(error, system->nodes, 3 * sizeof *system->coordinates);
    if (!a->row_start || !system->b || !system->coordinates)
        return false;
#pragma omp parallel for schedule(dynamic, 256) num_threads(threads_granted(threads, NODE_WORK *nodes))
    for (int32_t node = 0; node < nodes; node++) {
        int32_t list[MOST_NEIGHBOURS];
        const int32_t index = assembly->free_index[node];
        const int length = unknowns * find_neighbours(assembly, node, list);
        for (int r = 0; index >= 0 && r < unknowns; r++)
            a->row_start[index * unknowns + r + 1] = length;
    }
    for (int32_t row = 0; row < rows; row++)
        a->row_start[row + 1] += a->row_start[row];
    a->nnz = a->row_start[rows];
    a->column = host_alloc(error, a->nnz, sizeof *a->column);
    a->value = host_alloc(error, a->nnz, sizeof *a->value);
    if (!a->column || !a->value)
        return false;
#pragma omp parallel for schedule(dynamic, 256) num_threads(threads_granted(threads, NODE_WORK *nodes))
    for (int32_t node = 0; node < nodes; node++)
        if (assembly->free_index[node] >= 0)
            assemble_node(assembly, node, system);
    return true;
}

bool names_fem_system(const char *name) {
    return strncmp(name, "fem-", strlen("fem-")) == 0;
}

bool make_fem_system(const char *name, int threads, FemSystem *system, Error *error) {
    static const struct {
        const char *prefix;
        int unknowns;
        bool quadratic;
    } kinds[] = {{"fem-poisson-p1:", 1, false},
                 {"fem-poisson-p2:", 1, true},
                 {"fem-elasticity-p1:", 3, false},
                 {"fem-elasticity-p2:", 3, true}};
    *system = (FemSystem){0};
    for (size_t k = 0; k < sizeof kinds / sizeof *kinds; k++) {
        const size_t length = strlen(kinds[k].prefix);
        if (strncmp(name, kinds[k].prefix, length) != 0)
            continue;
        char *end;
        const long size = strtol(name + length, &end, 10);
        if (*end || size < 1 || size > LARGEST_TET_MESH)
            break;
        Assembly assembly = {.unknowns = kinds[k].unknowns};
        const bool made = make_tet_mesh((int)size, kinds[k].quadratic, &assembly.mesh, error) &&
                          index_nodes(&assembly, &system->nodes, error) &&
                          assemble(&assembly, threads, system, error);
        free_tet_mesh(&assembly.mesh);
        free(assembly.free_index);
        free(assembly.use_start);
        free(assembly.uses);
        return made;
    }
    return fail(error, STATUS_BAD_ARGUMENT,
                "%s is not fem-{poisson,elasticity}-{p1,p2}:SIZE, with a SIZE from 1 to %d", name,
                LARGEST_TET_MESH);
}
