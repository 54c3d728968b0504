#include "matrices/io/input/source.h"

int64_t source_read(Source *source, void *to, int64_t room) {
    int64_t got = min64(room, source->ahead_end - source->ahead_at);
    memmove(to, source->ahead + source->ahead_at, (size_t)got);
    source->ahead_at += (int)got;
    while (got < room && !source->ended) {
        int64_t more = source->produce(source, (char *)to + got, room - got);
        source->failed = more < 0;
        if (source->failed)
            return -1;
        source->ended = more == 0;
        source->produced += more;
        got += more;
    }
    return got;
}

int64_t source_skip(Source *source, int64_t bytes) {
    char discarded[1 << 14];
    int64_t skipped = 0, got = 1;
    while (skipped < bytes && got > 0) {
        if ((got = source_read(source, discarded, min64(bytes - skipped, sizeof discarded))) < 0)
            return -1;
        skipped += got;
    }
    return skipped;
}

bool source_peek(Source *source, Span *start) {
    int64_t got = source_read(source, source->ahead, PEEK_BYTES);
    source->ahead_at = 0;
    source->ahead_end = (int)max64(got, 0);
    *start = (Span){source->ahead, source->ahead + source->ahead_end};
    return got >= 0;
}
