#include "matrices/generate.h"

#include "matrices/generators/kinds.h"
#include "matrices/team.h"
#include "runtime/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name;
    Generator *generate;
    int32_t largest_size;     // whose rows stay below 2^31
    int dimensions, unknowns; // these three as in Geometry
    bool diagonals;
    int bytes_a_node; // at the peak, about
    const char *description;
} GeneratorKind;

static const GeneratorKind KINDS[] = {
    {"poisson2d", generate_poisson, 46340, 2, 1, false, 68, "5-point Poisson equation on a SIZE x SIZE grid"},
    {"poisson3d", generate_poisson, 1290, 3, 1, false, 92, "7-point Poisson equation on a SIZE^3 grid"},
    {"convdiff3d", generate_convdiff, 1290, 3, 1, false, 92,
     "upwind convection-diffusion on a SIZE^3 grid; nonsymmetric"},
    {"mesh3d", generate_mesh, 1290, 3, 1, false, 215,
     "Laplacian of SIZE^3 random points with about 15 neighbours each"},
    {"grid2d", generate_grid, 46340, 2, 1, false, 68,
     "5-point Laplacian with random weights on a SIZE x SIZE grid"},
    {"grid3d", generate_grid, 1290, 3, 1, false, 92,
     "7-point Laplacian with random weights on a SIZE^3 grid"},
    {"box3d", generate_grid, 1290, 3, 1, true, 332,
     "27-point Laplacian with random weights on a SIZE^3 grid"},
    {"block3d", generate_grid, 894, 3, 3, true, 2940, "as box3d, with 3 unknowns a node"},
    {"powerlaw", generate_powerlaw, 30, 0, 1, false, 610,
     "Laplacian of an R-MAT graph with 2^SIZE rows, 12 edges a row"},
};
enum { KIND_COUNT = sizeof KINDS / sizeof *KINDS };

const char *generator_name(int index) {
    return index >= 0 && index < KIND_COUNT ? KINDS[index].name : NULL;
}

const char *generator_description(int index) {
    return index >= 0 && index < KIND_COUNT ? KINDS[index].description : NULL;
}

static bool refuse_kind(const char *kind, Error *error) {
    char names[256];
    size_t used = 0;
    for (int k = 0; k < KIND_COUNT; k++)
        used += (size_t)snprintf(names + used, sizeof names - used, "%s%s", k ? ", " : "", KINDS[k].name);
    return fail(error, STATUS_BAD_INPUT, "there is no generator named '%s'; the kinds are %s", kind, names);
}

static bool generate(const GeneratorKind *kind, int32_t size, int threads, Csr *a, Error *error) {
    int32_t nodes = kind->dimensions ? 1 : 1 << size;
    for (int axis = 0; axis < kind->dimensions; axis++)
        nodes *= size;
    Geometry geometry = {size, nodes * kind->unknowns, kind->dimensions, kind->unknowns, kind->diagonals};
    return host_require(error, (size_t)nodes * (size_t)kind->bytes_a_node, "the generated matrix") &&
           kind->generate(geometry, threads, a, error);
}

bool generate_named_matrix(const char *name, int threads, Csr *a, Error *error) {
    const char *colon = strchr(name, ':');
    *a = (Csr){0};
    if (!colon)
        return fail(error, STATUS_BAD_INPUT,
                    "gen:%s has no size; write gen:KIND:SIZE, as in gen:poisson3d:50", name);
    char kind[64], *end;
    (void)snprintf(kind, sizeof kind, "%.*s", (int)min64(colon - name, sizeof kind), name);
    int64_t size = strtoll(colon + 1, &end, 10);
    for (const GeneratorKind *known = KINDS; known < KINDS + KIND_COUNT; known++) {
        if (strcmp(kind, known->name) != 0)
            continue;
        if (*end || size < 1 || size > known->largest_size)
            return fail(error, STATUS_BAD_INPUT, "the SIZE of %s must be a whole number from 1 to %d (%s)",
                        kind, known->largest_size, known->description);
        return generate(known, (int32_t)size, threads, a, error);
    }
    return refuse_kind(kind, error);
}

void generate_random_vector(double *values, int64_t count, int threads) {
#pragma omp parallel for num_threads(team_granted(threads, count, 1 << 16))
    for (int64_t i = 0; i < count; i++)
        values[i] = random_uniform(SEED_VECTOR, (uint64_t)i);
}
