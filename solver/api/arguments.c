#include "solver/api/arguments.h"

#include <inttypes.h>
#include <string.h>

// A larger size can only be that of a struct that was never initialised.
enum { LARGEST_STRUCT = 1 << 14 };

cgsolve_status report_error(const Error *error, cgsolve_error *out) {
    _Static_assert(sizeof out->message == sizeof error->message, "a message must fit");
    const cgsolve_status status = (cgsolve_status)error->status;
    if (out) {
        out->status = status;
        out->message[0] = '\0';
        if (status != CGSOLVE_OK)
            memcpy(out->message, error->message, strlen(error->message) + 1);
    }
    return status;
}

cgsolve_status report_agreed(Ranks *ranks, Error *error, cgsolve_error *out) {
    ranks_agree(ranks, error);
    return report_error(error, out);
}

cgsolve_status refuse_null(const char *name, cgsolve_error *out) {
    Error error = {0};
    fail(&error, STATUS_BAD_ARGUMENT, "%s is NULL", name);
    return report_error(&error, out);
}

static size_t declared_size(const void *sized) {
    return *(const size_t *)sized;
}

static void copy_members(void *to, const void *from, size_t size) {
    if (size > sizeof(size_t))
        memcpy((size_t *)to + 1, (const size_t *)from + 1, size - sizeof(size_t));
}

bool read_sized(void *to, size_t to_size, const void *from, size_t least_size, const char *type,
                Error *error) {
    const size_t size = declared_size(from);
    if (size < least_size || size > LARGEST_STRUCT)
        return fail(error, STATUS_BAD_ARGUMENT,
                    "the size of the %s is %zu: start it from CGSOLVE_INIT, or options from "
                    "cgsolve_options_init()",
                    type, size);
    for (size_t at = to_size; at < size; at++)
        if (((const char *)from)[at])
            return fail(error, STATUS_BAD_ARGUMENT, "the %s sets a member that is newer than cgsolve %s",
                        type, CGSOLVE_VERSION);
    copy_members(to, from, size < to_size ? size : to_size);
    return true;
}

void write_sized(void *to, const void *from, size_t from_size) {
    if (to)
        copy_members(to, from, declared_size(to) < from_size ? declared_size(to) : from_size);
}

bool check_range(Error *error, const char *owner, const char *name, int64_t value, int64_t most) {
    if (value < 0)
        return fail(error, STATUS_BAD_ARGUMENT, "%s%s is %" PRId64 ", but can't be negative", owner, name,
                    value);
    return value <= most ||
           fail(error, STATUS_BAD_ARGUMENT, "%s%s is %" PRId64 ", but can be at most %" PRId64, owner, name,
                value, most);
}

bool check_given(Error *error, const void *pointer, const char *name) {
    if (!pointer)
        fail(error, STATUS_BAD_ARGUMENT, "%s is NULL", name);
    return pointer != NULL;
}

bool check_threads(Error *error, int64_t threads) {
    return check_range(error, "", "threads", threads, MOST_THREADS);
}

bool check_dimension(Error *error, const char *name, int64_t size) {
    return size == 0 ? fail(error, STATUS_BAD_ARGUMENT, "%s is 0, but must be positive", name)
                     : check_range(error, "", name, size, MAX_DIMENSION);
}

bool check_rows(Ranks *ranks, Error *error, int64_t rows) {
    return check_range(error, "", "rows", rows, MAX_DIMENSION) &&
           check_dimension(error, "rows", ranks_most(ranks, error, rows)) && error->status == STATUS_OK;
}

// A kernel that touched the wrong memory would ruin the context for the whole process.
static bool check_place(Device *device, const char *name, const void *array, cgsolve_memory memory) {
    Error *error = &device->error;
    const int place = device_locate(device, array);
    if (place == COMMON_MEMORY || place == (memory == CGSOLVE_GPU ? device->gpu.index : HOST_MEMORY))
        return device_ok(device);
    if (place == HOST_MEMORY)
        return fail(error, STATUS_BAD_ARGUMENT, "%s is in host memory, but was given as CGSOLVE_GPU", name);
    if (memory == CGSOLVE_HOST)
        return fail(error, STATUS_BAD_ARGUMENT, "%s is in GPU memory, but was given as CGSOLVE_HOST", name);
    return fail(error, STATUS_BAD_ARGUMENT, "%s is on GPU %d, but the handle runs on GPU %d", name, place,
                device->gpu.index);
}

bool check_array(Device *device, const char *name, const void *array, int64_t count, size_t size,
                 cgsolve_memory memory) {
    Error *error = &device->error;
    if (memory != CGSOLVE_HOST && memory != CGSOLVE_GPU)
        return fail(error, STATUS_BAD_ARGUMENT, "memory is %d, but must be CGSOLVE_HOST or CGSOLVE_GPU",
                    (int)memory);
    if (memory == CGSOLVE_GPU && !device->is_gpu)
        return fail(error, STATUS_BAD_ARGUMENT, "%s is in GPU memory, but the handle runs on the CPU", name);
    if (count == 0)
        return true;
    if (!array)
        return fail(error, STATUS_BAD_ARGUMENT, "%s is NULL", name);
    if ((uintptr_t)array % size != 0)
        return fail(error, STATUS_BAD_ARGUMENT, "%s isn't aligned to its %zu-byte items", name, size);
    return check_place(device, name, array, memory);
}

void *copy_callers_array(Device *device, const char *name, const void *array, int64_t count, size_t size,
                         cgsolve_memory memory) {
    if (!check_array(device, name, array, count, size, memory))
        return NULL;
    if (memory == CGSOLVE_HOST)
        return device_uploaded(device, array, count, size);
    void *copy = device_alloc(device, count, size);
    device_copy(device, copy, array, (size_t)count * size);
    return copy;
}
