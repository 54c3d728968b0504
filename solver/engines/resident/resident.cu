// Decides whether a system fits on the chip, and launches the resident kernel.
#include <limits.h>
#include <stdlib.h>

#include "runtime/memory.h"
#include "solver/engines/resident/launch.cuh"

struct Resident {
    Device *device;
    ResidentKernel kernel;
    ResidentArguments arguments;
    size_t shared_bytes, exchange_bytes;
};

// On success, the partition is in resident->arguments, still on the host.
static bool try_blocks(Resident *resident, Precision precision, const Csr *pattern, int64_t blocks) {
    Device *device = resident->device;
    Partition *partition = &resident->arguments.partition;
    if (!device_ok(device) || !partition_create(partition, pattern, (int)blocks, &device->error))
        return false;
    resident->shared_bytes = resident_shared_bytes(*partition, precision);
    if (resident->shared_bytes <= device->gpu.shared_bytes)
        return true;
    partition_free(partition);
    return false;
}

static int most_blocks(const Device *device) {
    return device->gpu.cooperative ? (int)min64(device->gpu.multiprocessors, RESIDENT_MOST_BLOCKS) : 1;
}

// A lone block exchanges nothing through memory, which is worth a long product.
static bool choose_blocks(Resident *resident, Precision precision, const Csr *a) {
    enum { BLOCK_WORK = 2400, LONE_BLOCK_WORK = 14000 };
    const auto fits = [&](int64_t blocks) { return try_blocks(resident, precision, a, blocks); };
    const int64_t work = a->nnz + RESIDENT_ROW_WEIGHT * (int64_t)a->rows,
                  most = most_blocks(resident->device);
    const int64_t wanted = min64(divide_up(work, BLOCK_WORK), most);
    return (work <= LONE_BLOCK_WORK && fits(1)) || fits(wanted) || (wanted < most && fits(most));
}

static bool partition_on_host(Resident *resident, const Engine *engine) {
    Device *device = engine->device;
    Operator *a = engine->a;
    Csr on_device = {}, pattern = {};
    if (operator_export_csr(a, &on_device))
        download_pattern(device, &on_device, &pattern);
    csr_device_free(device, &on_device);
    const bool fits = device_ok(device) && choose_blocks(resident, engine->precision, &pattern);
    csr_free(&pattern);
    return fits;
}

template <typename Item>
static void move_to_device(Device *device, Item *&array, int64_t count) {
    array = (Item *)device_uploaded(device, array, count, sizeof(Item));
}

static void move_partition_to_device(Resident *resident) {
    Device *device = resident->device;
    ResidentArguments &a = resident->arguments;
    Partition on_host = a.partition;
    move_to_device(device, a.partition.subdomains, on_host.blocks);
    move_to_device(device, a.partition.lanes, (int64_t)on_host.blocks * RESIDENT_THREADS);
    move_to_device(device, a.partition.spans, a.rows);
    move_to_device(device, a.partition.ghost_rows, on_host.ghost_count);
    move_to_device(device, a.partition.columns, on_host.column_count);
    partition_free(&on_host);
    if (a.partition.blocks == 1)
        return;
    const int64_t sum_messages = 2 * (int64_t)MESSAGES_IN_A_LINE * a.partition.blocks,
                  messages = sum_messages + 2 * (int64_t)a.rows;
    resident->exchange_bytes = (size_t)messages * sizeof(Message);
    a.sum_exchange = (Message *)device_zeroed(device, messages, sizeof(Message));
    a.row_exchange = a.sum_exchange ? a.sum_exchange + sum_messages : nullptr;
}

static void launch_kernel(const Resident *resident) {
    const ResidentArguments &a = resident->arguments;
    launch_as(resident->device, a.partition.blocks > 1 ? LAUNCH_COOPERATIVE : LAUNCH_PLAIN, resident->kernel,
              a.partition.blocks, a.partition.threads, resident->shared_bytes, a);
}

// Under MPS or a debugger, fewer blocks may run at once than the card's facts promise, and only a launch
// tells. This one finds a state that has halted, and does nothing.
static bool launch_is_accepted(Resident *resident) {
    Device *device = resident->device;
    State *halted = (State *)device_alloc(device, 1, sizeof(State));
    device_fill(device, halted, 1, sizeof(State));
    bool accepted = true;
    if (device_ok(device)) {
        resident->arguments.state = halted;
        launch_kernel(resident);
        accepted = device_ok(device);
        device->error = Error{};
    }
    device_free(device, halted);
    return accepted;
}

Resident *resident_create(const Engine *engine, const Method *method) {
    Device *device = engine->device;
    const Operator *a = engine->a;
    const int64_t most = most_blocks(device);
    if (!method->resident_vectors || a->precision == PRECISION_COMPLEX || !csr5_gpu_tiles(a) ||
        engine->m->apply || a->nnz > most * RESIDENT_THREADS * RESIDENT_MOST_SIGMA ||
        a->rows > most * RESIDENT_MOST_ROWS)
        return nullptr;
    Resident *resident = (Resident *)host_zeroed(&device->error, 1, sizeof *resident);
    if (!resident)
        return nullptr;
    resident->device = device;
    resident->arguments.rows = a->rows;
    if (!partition_on_host(resident, engine)) {
        free(resident);
        return nullptr;
    }
    const Partition &partition = resident->arguments.partition;
    resident->kernel =
        (engine->precision == PRECISION_SINGLE ? resident_kernel_single : resident_kernel_double)(
            method->id, reach_of(partition), resident_rows_per_thread(&partition));
    allow_all_shared_memory(device, resident->kernel);
    move_partition_to_device(resident);
    if (partition.blocks == 1 || launch_is_accepted(resident))
        return resident;
    resident_destroy(resident);
    return nullptr;
}

void resident_destroy(Resident *resident) {
    if (!resident)
        return;
    const Partition &partition = resident->arguments.partition;
    device_free_each(resident->device, partition.subdomains, partition.lanes, partition.spans,
                     partition.ghost_rows, partition.columns, resident->arguments.sum_exchange);
    free(resident);
}

void resident_iterate(Resident *resident, const Engine *engine, int count) {
    constexpr unsigned MOST_EXCHANGES = 4; // in one iteration
    ResidentArguments &a = resident->arguments;
    if (a.first_exchange > UINT_MAX / 2) {
        device_fill(resident->device, a.sum_exchange, 0, resident->exchange_bytes);
        a.first_exchange = 0;
    }
    a.tiles = *csr5_gpu_tiles(engine->a);
    for (int v = 0; v < MAX_VECTORS; v++)
        a.vector[v] = engine->vector[v];
    a.inverse = engine->m->inverse_diagonal;
    a.state = engine->state;
    a.iterations = count;
    a.totals = engine->profiler ? engine->profiler->totals : nullptr;
    launch_kernel(resident);
    a.first_exchange += MOST_EXCHANGES * (unsigned)count;
}
