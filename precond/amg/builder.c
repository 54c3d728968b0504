#include "precond/amg/builder.h"

#include "precond/amg/coarsest.h"
#include "runtime/clock.h"

// A level's six exchanges take about as long as its products with so many nonzeros.
enum { MOST_GATHERED_NNZ = 1 << 16 };

void end_stage(Builder *builder, const Level *level, SetupStage stage) {
    device_wait(builder->device);
    const double now = clock_seconds();
    builder->hierarchy->seconds[stage] += now - builder->stage_start;
    builder->stage_start = now;
    // The finest level takes most of the time.
    const double done = level > builder->hierarchy->levels ? 0.9 : 0.9 * stage / STAGE_COUNT;
    progress_goes_on(builder->setup->progress, "building multigrid",
                     fmax(done, builder->setup->progress ? builder->setup->progress->done : 0),
                     &builder->device->error);
}

// The side of the largest squares that a's blocks can be cut into.
static int square_part(const BlockCsr *a) {
    int side = a->height;
    while (a->height % side != 0 || a->width % side != 0)
        side--;
    return side;
}

void tile(Builder *builder, const Level *level, const BlockCsr *a, Halo *columns, Operator **tiled) {
    Device *device = builder->device;
    if (*tiled) {
        const int revision = (*tiled)->revision;
        operator_set_values(*tiled, a->csr.value, NULL);
        builder->hierarchy->base.revision += (*tiled)->revision - revision;
    } else if (device_ok(device)) {
        Csr view = a == &level->blocks ? builder->matrix.csr : plain_view(device, a);
        *tiled = csr5_create(device, &view,
                             &(OperatorOptions){.precision = builder->hierarchy->precision,
                                                .node_size = square_part(a),
                                                .halo = columns});
        if (a != &level->blocks)
            plain_view_free(device, a, &view);
    }
    end_stage(builder, level, STAGE_TILING);
}

void release_values(Builder *builder, Level *level) {
    plain_view_free(builder->device, &level->blocks, &builder->matrix.csr);
    block_values_free(builder->device, &level->blocks);
    if (level == builder->hierarchy->levels && level->blocks.height == 1)
        csr_device_free(builder->device, &level->blocks.csr);
}

bool is_inverted(const Builder *builder, const Level *level, int64_t all_rows) {
    const bool larger =
        builder->setup->a->halo && level > builder->hierarchy->levels && level->coarsening.vectors.values;
    return all_rows <= (larger ? LARGEST_INVERTED_ON_RANKS : LARGEST_INVERTED);
}

static bool is_worth_gathering(const Builder *builder, const Level *level, const Halo *nodes) {
    return is_inverted(builder, level, halo_global_count(nodes) * level->blocks.height) ||
           (level > builder->hierarchy->levels &&
            sum_over_ranks(nodes, block_value_count(&level->blocks)) <= MOST_GATHERED_NNZ);
}

void place_level(Builder *builder, Level *level, Halo *nodes, const Halo *read) {
    if (!nodes)
        return;
    NearNull *vectors = &level->coarsening.vectors;
    const size_t node_bytes = (size_t)level->blocks.height * vectors->count * sizeof(double);
    if (is_worth_gathering(builder, level, nodes)) {
        level->gathering = gathering_create(nodes, &level->blocks, read, builder->hierarchy->precision);
        if (level->gathering)
            vectors->values = gather_items(level->gathering, vectors->values, node_bytes);
    } else {
        level->border.nodes = nodes;
        level->border.rows = halo_of_unknowns(nodes, level->blocks.height);
        vectors->values = with_ghosts(nodes, vectors->values, node_bytes);
    }
}
