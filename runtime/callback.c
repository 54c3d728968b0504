#include "runtime/callback.h"

void callback_open(Device *device, Callback *callback) {
    if (callback->on_host && device->is_gpu)
        callback->staging =
            device_pinned_alloc(device, 2 * (size_t)callback->rows * precision_bytes(callback->precision));
}

void callback_close(Device *device, Callback *callback) {
    device_pinned_free(device, callback->staging);
    callback->staging = NULL;
}

static bool call(Device *device, const Callback *callback, const double *x, double *y) {
    const int code = callback->apply(x, y, callback->on_host ? NULL : device->stream, callback->data);
    return code == 0 ||
           fail(&device->error, STATUS_CALLBACK, "the %s's callback returned %d", callback->role, code);
}

void callback_run(Device *device, const Callback *callback, const double *x, double *y, const int *skip) {
    int skipped = 0;
    if (!callback->armed || !device_ok(device) ||
        (skip && (!device_download(device, &skipped, skip, sizeof skipped) || skipped)))
        return;
    if (!callback->staging) {
        call(device, callback, x, y);
        return;
    }
    const size_t bytes = (size_t)callback->rows * precision_bytes(callback->precision);
    double *host_x = callback->staging, *host_y = host_x + bytes / sizeof *x;
    device_copy(device, host_x, x, bytes);
    if (device_wait(device) && call(device, callback, host_x, host_y))
        device_copy(device, y, host_y, bytes);
}
