// Measures how a solve's time splits. Each booking reads the clock of the device that does the work, and
// gives the time since the last booking to one part.
#pragma once

#include "runtime/device.h"

BEGIN_C

// The values match cgsolve_part.
typedef enum { PART_SPMV, PART_DOT, PART_UPDATE, PART_PRECOND, PART_WAIT, PARTS } Part;

// On the device.
typedef struct {
    uint64_t last, nanoseconds[PARTS];
    int64_t calls[PARTS], bookings;
    double bytes[PARTS];
    double inner_overhead; // seconds spent on reading clocks inside a kernel
} Tally;

typedef struct {
    Device *device;
    Tally *tally;
    double booking_seconds; // what one booking costs
} Meter;

// A NULL meter is valid everywhere, and does nothing.
Meter *meter_create(Device *device);
void meter_destroy(Meter *meter);
void meter_start(Meter *meter);

// Leaves out the time since the last booking.
void meter_resume(Meter *meter);

// The pointers are to the device, and may be NULL.
typedef struct {
    Part part;
    double bytes;
    const int *skipped; // where it is set, the time counts as waiting
    double bytes_each;  // added *count times
    const int *count;
} Booking;

// Queued on the stream.
void meter_add(Meter *meter, const Booking *booking);
void meter_add_on_gpu(Meter *meter, const Booking *booking);

static inline void meter_book(Meter *meter, Part part, double bytes, const int *skipped) {
    const Booking booking = {part, bytes, skipped, 0, NULL};
    if (meter)
        meter_add(meter, &booking);
}

static inline void meter_wait(Meter *meter) {
    meter_book(meter, PART_WAIT, 0, NULL);
}

PORTABLE void tally_add(Tally *tally, uint64_t now, const Booking *booking) {
    const bool skipped = booking->skipped && *booking->skipped;
    const Part part = skipped ? PART_WAIT : booking->part;
    tally->nanoseconds[part] += tally->last ? now - tally->last : 0;
    tally->last = now;
    tally->calls[part]++;
    tally->bookings++;
    if (!skipped)
        tally->bytes[part] += booking->bytes + (booking->count ? *booking->count * booking->bytes_each : 0);
}

END_C
