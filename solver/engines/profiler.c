#include "solver/engines/profiler.h"

#include <stdlib.h>

#include "runtime/clock.h"
#include "runtime/memory.h"

enum { CALIBRATION_BOOKINGS = 128 };

static void book_many(void *meter) {
    for (int i = 0; i < CALIBRATION_BOOKINGS; i++)
        meter_wait(meter);
}

// Times bookings with nothing between them, issued as a solve issues them.
static void calibrate(Meter *meter) {
    Device *device = meter->device;
    Graph *graph = device->is_gpu ? graph_capture(device, book_many, meter) : NULL;
    if (graph) {
        graph_launch(device, graph);
        device_fill(device, meter->tally, 0, sizeof(Tally));
        graph_launch(device, graph);
        device_wait(device);
        graph_destroy(device, graph);
    } else {
        book_many(meter);
    }
    Tally tally;
    if (device_download(device, &tally, meter->tally, sizeof tally))
        meter->booking_seconds = 1e-9 * (double)tally.nanoseconds[PART_WAIT] / (CALIBRATION_BOOKINGS - 1);
}

Meter *meter_create(Device *device) {
    Meter *meter = host_zeroed(&device->error, 1, sizeof *meter);
    if (!meter)
        return NULL;
    meter->device = device;
    meter->tally = device_zeroed(device, 1, sizeof(Tally));
    calibrate(meter);
    return meter;
}

void meter_destroy(Meter *meter) {
    if (meter)
        device_free(meter->device, meter->tally);
    free(meter);
}

void meter_start(Meter *meter) {
    if (meter)
        device_fill(meter->device, meter->tally, 0, sizeof(Tally));
    meter_wait(meter);
}

void meter_resume(Meter *meter) {
    if (meter)
        device_fill(meter->device, &meter->tally->last, 0, sizeof meter->tally->last);
    meter_wait(meter);
}

void meter_add(Meter *meter, const Booking *booking) {
    if (!meter || !device_ok(meter->device))
        return;
    if (!meter->device->is_gpu)
        tally_add(meter->tally, (uint64_t)(clock_seconds() * 1e9), booking);
#ifdef CGSOLVE_CUDA
    else
        meter_add_on_gpu(meter, booking);
#endif
}
