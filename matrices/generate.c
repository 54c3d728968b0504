#include "matrices/generate.h"

#include "matrices/generators/kinds.h"
#include "matrices/team.h"
#include "runtime/memory.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name;
    Generator *generate;
    int dimensions, unknowns; // these three as in Geometry
    bool diagonals;
    bool row_by_row;  // a row costs nothing of the others, so ranks may share more than 2^31
    int bytes_a_node; // at the peak, about
    const char *description;
} GeneratorKind;

static const GeneratorKind KINDS[] = {
    {"poisson2d", generate_poisson, 2, 1, false, true, 68, "5-point Poisson equation on a SIZE x SIZE grid"},
    {"poisson3d", generate_poisson, 3, 1, false, true, 92, "7-point Poisson equation on a SIZE^3 grid"},
    {"convdiff3d", generate_convdiff, 3, 1, false, true, 92,
     "upwind convection-diffusion on a SIZE^3 grid; nonsymmetric"},
    {"mesh3d", generate_mesh, 3, 1, false, false, 215,
     "Laplacian of SIZE^3 random points with about 15 neighbours each"},
    {"grid2d", generate_grid, 2, 1, false, true, 68,
     "5-point Laplacian with random weights on a SIZE x SIZE grid"},
    {"grid3d", generate_grid, 3, 1, false, true, 92,
     "7-point Laplacian with random weights on a SIZE^3 grid"},
    {"box3d", generate_grid, 3, 1, true, true, 332,
     "27-point Laplacian with random weights on a SIZE^3 grid"},
    {"block3d", generate_grid, 3, 3, true, true, 2940, "as box3d, with 3 unknowns a node"},
    {"powerlaw", generate_powerlaw, 0, 1, false, false, 610,
     "Laplacian of an R-MAT graph with 2^SIZE rows, 12 edges a row"},
    {"helmholtz3d", generate_helmholtz, 3, 1, false, true, 148,
     "damped Helmholtz equation on a SIZE^3 grid; complex symmetric"},
    {"magnetic3d", generate_magnetic, 3, 1, false, true, 148,
     "magnetic Laplacian on a SIZE^3 grid; Hermitian and definite"},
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

static int64_t rows_at(const GeneratorKind *kind, int64_t size) {
    int64_t nodes = kind->dimensions ? 1 : INT64_C(1) << size;
    for (int axis = 0; axis < kind->dimensions; axis++)
        nodes *= size;
    return nodes * kind->unknowns;
}

static int64_t largest_size(const GeneratorKind *kind, int ranks) {
    const int64_t most = most_rows_on(kind->row_by_row ? ranks : 1);
    int64_t size =
        kind->dimensions ? (int64_t)pow((double)most / kind->unknowns, 1.0 / kind->dimensions) - 1 : 1;
    while (rows_at(kind, size + 1) <= most)
        size++;
    return size;
}

static bool generate(const GeneratorKind *kind, int32_t size, int rank, int ranks, int threads, CsrPart *a,
                     Error *error) {
    a->rows = a->columns = rows_at(kind, size);
    a->first_row = first_row_of_rank(a->rows, rank, ranks);
    a->own.rows = (int32_t)(first_row_of_rank(a->rows, rank + 1, ranks) - a->first_row);
    a->own.columns = a->columns > MAX_DIMENSION ? 0 : (int32_t)a->columns;
    Geometry geometry = {size, kind->dimensions, kind->unknowns, kind->diagonals};
    size_t bytes = (size_t)(a->own.rows / kind->unknowns) * (size_t)kind->bytes_a_node;
    bool ok =
        host_require(error, bytes, "the generated matrix") && kind->generate(geometry, threads, a, error);
    if (!ok)
        part_free(a);
    return ok;
}

bool generate_named_rows(const char *name, int rank, int ranks, int threads, CsrPart *a, Error *error) {
    const char *colon = strchr(name, ':');
    *a = (CsrPart){0};
    if (!colon)
        return fail(error, STATUS_BAD_INPUT,
                    "gen:%s has no size; write gen:KIND:SIZE, as in gen:poisson3d:50", name);
    char kind[64], *end;
    (void)snprintf(kind, sizeof kind, "%.*s", (int)min64(colon - name, sizeof kind), name);
    int64_t size = strtoll(colon + 1, &end, 10);
    for (const GeneratorKind *known = KINDS; known < KINDS + KIND_COUNT; known++) {
        if (strcmp(kind, known->name) != 0)
            continue;
        if (*end || size < 1 || size > largest_size(known, ranks))
            return fail(error, STATUS_BAD_INPUT,
                        "the SIZE of %s must be a whole number from 1 to %" PRId64 " (%s)", kind,
                        largest_size(known, ranks), known->description);
        return generate(known, (int32_t)size, rank, ranks, threads, a, error);
    }
    return refuse_kind(kind, error);
}

bool generate_named_matrix(const char *name, int threads, Csr *a, Error *error) {
    CsrPart whole;
    bool ok = generate_named_rows(name, 0, 1, threads, &whole, error);
    *a = whole.own;
    return ok;
}

void generate_random_rows(double *values, int64_t first, int64_t count, int threads) {
#pragma omp parallel for num_threads(team_granted(threads, count, 1 << 16))
    for (int64_t i = 0; i < count; i++)
        values[i] = random_uniform(SEED_VECTOR, (uint64_t)(first + i));
}
