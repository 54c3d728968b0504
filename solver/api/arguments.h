// What the public calls share: their arguments come in, and their results go out, through these.
#pragma once

#include "runtime/ranks/ranks.h"
#include "solver/cgsolve.h"
#include "spmv/operator.h"

enum { MOST_THREADS = 4096 };

// Copies `error` to `out`, which may be NULL, and returns its status.
cgsolve_status report_error(const Error *error, cgsolve_error *out);

// The same for a collective call, once its ranks, which may be NULL, have agreed on the error.
cgsolve_status report_agreed(Ranks *ranks, Error *error, cgsolve_error *out);

// Reports that the argument `name` is NULL.
cgsolve_status refuse_null(const char *name, cgsolve_error *out);

// Copies a caller's size-prefixed struct over the defaults in `to`. An older caller's struct is shorter, but
// has at least `least_size`. A newer caller's is longer, and must leave zero what this version doesn't know.
bool read_sized(void *to, size_t to_size, const void *from, size_t least_size, const char *type,
                Error *error);

// Fills a caller's size-prefixed struct, which may be NULL, up to its own size.
void write_sized(void *to, const void *from, size_t from_size);

// Fails, naming `owner` and `name` in one phrase, unless 0 <= value <= most.
bool check_range(Error *error, const char *owner, const char *name, int64_t value, int64_t most);

bool check_given(Error *error, const void *pointer, const char *name);
bool check_threads(Error *error, int64_t threads);
bool check_dimension(Error *error, const char *name, int64_t size); // from 1

// Collective. A rank may have none, as long as another has some.
bool check_rows(Ranks *ranks, Error *error, int64_t rows);

// Fails unless `device` can use a caller's array of `count` items of `size` bytes in `memory`.
bool check_array(Device *device, const char *name, const void *array, int64_t count, size_t size,
                 cgsolve_memory memory);

// Checks it so, and copies it to the device.
void *copy_callers_array(Device *device, const char *name, const void *array, int64_t count, size_t size,
                         cgsolve_memory memory);

// Checks `given`, which may be NULL, and completes it with the defaults.
bool read_options(const cgsolve_options *given, cgsolve_options *full, Error *error);

// Copies the options that can change between solves.
void take_changeable_options(cgsolve_options *held, const cgsolve_options *given);

// As read_options(), for products by themselves, which have no BLAS and no mixed precision.
bool read_operator_options(const cgsolve_options *given, cgsolve_options *options, OperatorOptions *tiling,
                           Error *error);

static inline bool has_several_ranks(const cgsolve_options *options) {
    return rank_count(options->ranks) > 1;
}

// Fails where the options name several ranks.
bool refuse_ranks(const cgsolve_options *options, const char *what, Error *error);

// The threads asked for, where 0 stands for all. Ranks that run on the same cores then share them.
int threads_on(const Ranks *ranks, int64_t threads);

// Opens the device that checked `options` ask for, and overwrites all of `info`, which may be NULL.
Device *open_device(const cgsolve_options *options, cgsolve_device_info *info, Error *error);

// Closes it, unless the options' context lent it.
void close_device(Device *device, const cgsolve_options *options);
