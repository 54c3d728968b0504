// matio takes a cut or corrupt file of version 5 for one with other values, and inflates without a limit. So
// the lengths and checksums of the outermost elements are checked first. What they hold is left to matio.
#include "matrices/io/formats/formats.h"

enum {
    HEADER_BYTES = 128,
    VERSION_AT = 124,
    VERSION_5 = 0x0100,
    TAG_BYTES = 8,
    MATRIX = 14,
    COMPRESSED = 15
};

static bool check_whole(const Reader *reader, int64_t got, int64_t wanted) {
    return got == wanted || (got >= 0 && refuse(reader, 0, "the MAT-file ends too early: " TRUNCATED_REMEDY));
}

static bool refuse_corrupt(const Reader *reader) {
    return refuse(reader, 0, "the MAT-file is corrupt; download it again, as binary, or save it again");
}

static bool inflate_element(Source *source, const Reader *reader, z_stream *stream, int64_t length) {
    unsigned char packed[1 << 14], discarded[1 << 16];
    for (int status = Z_OK; status != Z_STREAM_END;) {
        if (stream->avail_in == 0) {
            int64_t wanted = min64(length, sizeof packed);
            if (!check_whole(reader, source_read(source, packed, wanted), wanted))
                return false;
            length -= wanted;
            stream->next_in = packed;
            stream->avail_in = (unsigned)wanted;
        }
        stream->next_out = discarded;
        stream->avail_out = sizeof discarded;
        status = inflate(stream, Z_NO_FLUSH);
        if (status == Z_MEM_ERROR)
            return fail(reader->error, STATUS_NO_MEMORY, "out of host memory while decompressing");
        if (status != Z_OK && status != Z_STREAM_END)
            return refuse_corrupt(reader);
        if (!check_inflation(source, (int64_t)sizeof discarded - stream->avail_out, "the MAT-file"))
            return false;
    }
    return check_whole(reader, source_skip(source, length), length);
}

static bool check_compressed(Source *source, const Reader *reader, int64_t length) {
    z_stream stream = {0};
    if (inflateInit(&stream) != Z_OK)
        return fail(reader->error, STATUS_NO_MEMORY, "out of host memory while decompressing");
    bool ok = inflate_element(source, reader, &stream, length);
    inflateEnd(&stream);
    return ok;
}

bool check_mat_elements(Source *source, const Reader *reader, int64_t *count) {
    char header[HEADER_BYTES], tag[TAG_BYTES];
    *count = 0;
    if (!check_whole(reader, source_read(source, header, HEADER_BYTES), HEADER_BYTES))
        return false;
    bool big_endian = header[HEADER_BYTES - 1] == 'I';
    if (unsigned_at(header + VERSION_AT, 2, big_endian) != VERSION_5)
        return source_skip(source, INT64_MAX) >= 0; // HDF5 notices a cut by itself
    for (int64_t got; (got = source_read(source, tag, TAG_BYTES)) != 0; ++*count) {
        if (!check_whole(reader, got, TAG_BYTES))
            return false;
        uint64_t type = unsigned_at(tag, 4, big_endian);
        int64_t length = (int64_t)unsigned_at(tag + 4, 4, big_endian);
        if (type != MATRIX && type != COMPRESSED)
            return refuse_corrupt(reader);
        if (type == MATRIX ? !check_whole(reader, source_skip(source, length), length)
                           : !check_compressed(source, reader, length))
            return false;
    }
    return true;
}
