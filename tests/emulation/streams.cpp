// Streams, events and graphs. Work is put off until the host waits for it, so a missing wait reads stale
// data.
#include <deque>
#include <memory>
#include <set>
#include <vector>

#include "tests/emulation/emulator.h"

using namespace emulator;

// A point in a stream.
struct Point {
    EmulatedStream *stream = nullptr;
    uint64_t issued = 0;
};

struct EventState {
    bool timed = false;
    Point recorded;
    long long nanoseconds = 0;
};

struct EmulatedGraph {
    std::shared_ptr<std::vector<Work>> steps = std::make_shared<std::vector<Work>>();
    std::vector<std::shared_ptr<EventState>> events; // that each launch records
};

struct EmulatedStream {
    std::deque<Work> queue;
    uint64_t issued = 0;
    EmulatedGraph *capture = nullptr;
    bool capture_ruined = false;
};

// Queued work outlives the handle.
struct EmulatedEvent {
    std::shared_ptr<EventState> state = std::make_shared<EventState>();
};

constexpr size_t QUEUE_LIMIT = 1024;
static thread_local EmulatedStream *capturing;

static std::set<EmulatedStream *> &streams() {
    static auto *all = new std::set<EmulatedStream *>;
    return *all;
}

// The handles 0, 1 and 2 name default streams.
static EmulatedStream *resolve(cudaStream_t stream) {
    static EmulatedStream *const default_stream = *streams().insert(new EmulatedStream).first;
    if ((uintptr_t)stream <= 2)
        return default_stream;
    if (!streams().count(stream))
        fault("used a stream that doesn't exist");
    return stream;
}

static void run_until(Point point) {
    EmulatedStream *stream = point.stream;
    const auto is_due = [&] {
        return !stream->queue.empty() && stream->issued - stream->queue.size() < point.issued;
    };
    if (!streams().count(stream) || !is_due())
        return;
    open_device_memory(true);
    while (is_due()) {
        const Work work = std::move(stream->queue.front());
        stream->queue.pop_front();
        work();
    }
    open_device_memory(false);
}

namespace emulator {

cudaError_t enqueue(cudaStream_t handle, Work work) {
    static const bool eager = setting("EAGER", 0);
    const auto held = lock();
    EmulatedStream *stream = resolve(handle);
    if (stream->capture) {
        stream->capture->steps->push_back(std::move(work));
        return stream->capture_ruined ? refuse(cudaErrorStreamCaptureInvalidated) : cudaSuccess;
    }
    stream->queue.push_back(std::move(work));
    stream->issued++;
    if (eager || stream->queue.size() > QUEUE_LIMIT)
        run_until({stream, stream->issued});
    return cudaSuccess;
}

void finish_all_streams() {
    for (EmulatedStream *stream : streams())
        run_until({stream, stream->issued});
}

bool breaks_capture() {
    if (capturing)
        capturing->capture_ruined = true;
    return capturing != nullptr;
}

} // namespace emulator

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned) {
    const auto held = lock();
    *stream = *streams().insert(new EmulatedStream).first;
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int) {
    return cudaStreamCreateWithFlags(stream, flags);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest) {
    *least = *greatest = 0;
    return cudaSuccess;
}

// Work runs only when it is waited for, so asking is waiting.
cudaError_t cudaStreamQuery(cudaStream_t stream) {
    return cudaStreamSynchronize(stream);
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
    return cudaEventSynchronize(event);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    const auto held = lock();
    const cudaError_t status = cudaStreamSynchronize(stream);
    streams().erase(stream);
    delete stream;
    return status;
}

cudaError_t cudaStreamSynchronize(cudaStream_t handle) {
    const auto held = lock();
    if (breaks_capture())
        return refuse(cudaErrorStreamCaptureUnsupported);
    run_until({resolve(handle), resolve(handle)->issued});
    return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize() {
    const auto held = lock();
    bool any_capture = false;
    for (EmulatedStream *stream : streams())
        any_capture |= stream->capture_ruined = stream->capture != nullptr;
    if (any_capture)
        return refuse(cudaErrorStreamCaptureUnsupported);
    finish_all_streams();
    return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
    const auto held = lock();
    if (breaks_capture())
        return refuse(cudaErrorStreamCaptureUnsupported);
    return enqueue(stream, [point = event->state->recorded] { run_until(point); });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
    *event = new EmulatedEvent;
    (*event)->state->timed = !(flags & cudaEventDisableTiming);
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    delete event;
    return cudaSuccess;
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t handle, unsigned flags) {
    const auto held = lock();
    EmulatedStream *stream = resolve(handle);
    if (!event)
        return refuse(cudaErrorInvalidResourceHandle);
    if ((flags == cudaEventRecordExternal) != (stream->capture != nullptr))
        return refuse(cudaErrorStreamCaptureUnsupported);
    if (stream->capture)
        stream->capture->events.push_back(event->state);
    else
        event->state->recorded = {stream, stream->issued + 1};
    event->state->nanoseconds = 0;
    return enqueue(handle, [state = event->state] { state->nanoseconds = clock64(); });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    return cudaEventRecordWithFlags(event, stream, cudaEventRecordDefault);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    const auto held = lock();
    if (!event)
        return refuse(cudaErrorInvalidResourceHandle);
    if (breaks_capture())
        return refuse(cudaErrorStreamCaptureUnsupported);
    run_until(event->state->recorded);
    return cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t from, cudaEvent_t to) {
    const auto held = lock();
    for (cudaEvent_t event : {from, to}) {
        if (!event || !event->state->timed || !event->state->recorded.stream)
            return refuse(cudaErrorInvalidResourceHandle);
        if (!event->state->nanoseconds)
            return cudaErrorNotReady;
    }
    *milliseconds = (float)(to->state->nanoseconds - from->state->nanoseconds) / 1e6F;
    return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode) {
    const auto held = lock();
    if (resolve(stream) != stream || capturing)
        return refuse(cudaErrorStreamCaptureUnsupported);
    stream->capture = new EmulatedGraph;
    stream->capture_ruined = false;
    capturing = stream;
    return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph) {
    const auto held = lock();
    if (!stream || stream != capturing)
        return refuse(cudaErrorInvalidValue);
    std::unique_ptr<EmulatedGraph> captured(stream->capture);
    stream->capture = nullptr;
    capturing = nullptr;
    *graph = stream->capture_ruined ? nullptr : captured.release();
    return *graph ? cudaSuccess : refuse(cudaErrorStreamCaptureInvalidated);
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *copy, cudaGraph_t graph, unsigned long long) {
    if (!graph)
        return refuse(cudaErrorInvalidValue);
    *copy = new EmulatedGraph(*graph);
    return cudaSuccess;
}

cudaError_t cudaGraphUpload(cudaGraphExec_t graph, cudaStream_t) {
    return graph ? cudaSuccess : refuse(cudaErrorInvalidValue);
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t handle) {
    const auto held = lock();
    if (!graph)
        return refuse(cudaErrorInvalidValue);
    if (breaks_capture())
        return refuse(cudaErrorStreamCaptureUnsupported);
    for (const auto &event : graph->events)
        event->recorded = {resolve(handle), resolve(handle)->issued + 1};
    return enqueue(handle, [steps = graph->steps] {
        for (const Work &work : *steps)
            work();
    });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    delete graph;
    return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graph) {
    return cudaGraphDestroy(graph);
}
