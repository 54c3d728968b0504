// A thread that waits for the whole GPU, as cuBLAS and PyTorch may, spoils every other thread's capture.
#include <pthread.h>

#include "runtime/gpu.cuh"
#include "tests/unit/test.h"

struct Disturbed {
    Device *device;
    char *byte;
    int disturbances, tries;
};

static void *wait_for_whole_gpu(void *) {
    (void)cudaDeviceSynchronize();
    return nullptr;
}

static void fill_while_disturbed(void *context) {
    Disturbed *work = (Disturbed *)context;
    device_fill(work->device, work->byte, 1, 1);
    pthread_t thread;
    if (work->tries++ < work->disturbances &&
        pthread_create(&thread, nullptr, wait_for_whole_gpu, nullptr) == 0)
        pthread_join(thread, nullptr);
    device_fill(work->device, work->byte, 7, 1);
}

TEST_ON_GPU(provoked_spoiled_capture_is_tried_again) {
    Disturbed work = {device, (char *)device_zeroed(device, 1, 1), 1, 0};
    Graph *graph = graph_capture(device, fill_while_disturbed, &work);
    CHECK(graph && work.tries == 2);
    graph_launch(device, graph);
    char byte = 0;
    CHECK(device_download(device, &byte, work.byte, 1) && byte == 7);
    graph_destroy(device, graph);
    device_free(device, work.byte);
}

TEST_ON_GPU(provoked_endless_spoiling_leaves_the_device_usable) {
    Disturbed work = {device, (char *)device_zeroed(device, 1, 1), 1000, 0};
    CHECK(!graph_capture(device, fill_while_disturbed, &work) && device_ok(device));
    char byte = 1;
    CHECK(device_download(device, &byte, work.byte, 1) && byte == 0);
    device_free(device, work.byte);
}
