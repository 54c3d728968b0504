#include "matrices/io/input/source.h"

enum { STEP_BYTES = 1 << 20, GZIP_WINDOW_BITS = 16 + MAX_WBITS };

// Leaves no input only at the end of the inner source. Zeros may pad a finished member.
static bool fetch_input(GzipSource *gzip) {
    z_stream *stream = &gzip->stream;
    for (;;) {
        while (gzip->between_members && stream->avail_in > 0 && *stream->next_in == 0)
            stream->next_in++, stream->avail_in--;
        if (stream->avail_in > 0)
            return true;
        int64_t got = source_read(gzip->source.inner, gzip->input, sizeof gzip->input);
        if (got <= 0)
            return got == 0;
        stream->next_in = gzip->input;
        stream->avail_in = (unsigned)got;
    }
}

static bool inflate_some(GzipSource *gzip) {
    const Reader *reader = gzip->source.reader;
    int status = inflate(&gzip->stream, Z_NO_FLUSH);
    gzip->between_members = status == Z_STREAM_END;
    if (status == Z_STREAM_END)
        status = inflateReset(&gzip->stream);
    if (status == Z_BUF_ERROR)
        return refuse(reader, 0, "the gzip stream ends too early: " TRUNCATED_REMEDY);
    if (status == Z_MEM_ERROR)
        return fail(reader->error, STATUS_NO_MEMORY, "out of host memory while decompressing");
    return status == Z_OK ||
           refuse(reader, 0, "the gzip stream is corrupt (%s); download it again, as binary",
                  gzip->stream.msg ? gzip->stream.msg : "no reason given");
}

static int64_t produce_from_gzip(Source *source, char *to, int64_t room) {
    GzipSource *gzip = (GzipSource *)source;
    z_stream *stream = &gzip->stream;
    unsigned step = (unsigned)min64(room, STEP_BYTES);
    stream->next_out = (unsigned char *)to;
    stream->avail_out = step;
    while (stream->avail_out == step) {
        if (!fetch_input(gzip))
            return -1;
        if (gzip->between_members && stream->avail_in == 0)
            return 0;
        if (!inflate_some(gzip))
            return -1;
    }
    int64_t got = step - stream->avail_out;
    return check_inflation(source, got, "the gzip stream") ? got : -1;
}

bool gzip_source_open(GzipSource *gzip, Source *inner, const Reader *reader) {
    *gzip = (GzipSource){.source = {.produce = produce_from_gzip, .reader = reader, .inner = inner}};
    return inflateInit2(&gzip->stream, GZIP_WINDOW_BITS) == Z_OK ||
           fail(reader->error, STATUS_NO_MEMORY, "out of host memory while decompressing");
}
