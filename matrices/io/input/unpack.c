#include "matrices/io/input/unpack.h"

#include "matrices/io/input/optional_library.h"
#include "runtime/memory.h"

#include <dlfcn.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

// The part of archive.h that is used. Its handles are opaque.
enum { ARCHIVE_OK = 0, ARCHIVE_EOF = 1, ARCHIVE_WARN = -20 };
enum { FILTER_BZIP2 = 2, FILTER_COMPRESS = 3, FILTER_XZ = 6, FILTER_LZ4 = 13, FILTER_ZSTD = 14 };

typedef ssize_t (*ArchiveSupplier)(void *archive, void *data, const void **bytes);

typedef struct {
    void *(*create)(void);
    int (*destroy)(void *archive);
    int (*support_filter)(void *archive, int code);
    int (*support_raw)(void *archive);
    int (*support_empty)(void *archive);
    int (*support_zip)(void *archive);
    int (*open)(void *archive, void *data, void *opener, ArchiveSupplier supplier, void *closer);
    int (*filter_count)(void *archive);
    int (*next_header)(void *archive, void **entry);
    ssize_t (*read)(void *archive, void *to, size_t room);
    const char *(*error_string)(void *archive);
    const char *(*pathname)(void *entry);
    mode_t (*filetype)(void *entry);
} Libarchive;

static const OptionalLibrary LIBARCHIVE = {
    "libarchive", "libarchive-dev", "libarchive", (const char *const[]){"libarchive.so.13", NULL},
    (const char *const[]){"archive_read_new", "archive_read_free", "archive_read_support_filter_by_code",
                          "archive_read_support_format_raw", "archive_read_support_format_empty",
                          "archive_read_support_format_zip_streamable", "archive_read_open",
                          "archive_filter_count", "archive_read_next_header", "archive_read_data",
                          "archive_error_string", "archive_entry_pathname", "archive_entry_filetype", NULL}};

enum { STEP_BYTES = 1 << 20 };

struct Unpacker {
    Source *packed;
    const Reader *reader;
    char what[32]; // such as "the xz stream"
    void *library, *archive;
    Libarchive call;
    char input[1 << 16];
};

const Packing *packing_of(Span start) {
    static const Packing PACKINGS[] = {
        {"PK\3\4", "zip", 0},
        {"PK\5\6", "zip", 0}, // without members
        {"\3757zXZ", "xz", FILTER_XZ},
        {"BZh", "bzip2", FILTER_BZIP2},
        {"\x28\xb5\x2f\xfd", "zstd", FILTER_ZSTD},
        {"\x50\x2a\x4d\x18", "zstd", FILTER_ZSTD}, // pzstd begins with a frame to skip
        {"\x04\x22\x4d\x18", "lz4", FILTER_LZ4},
        {"\x1f\x9d", "compress", FILTER_COMPRESS},
    };
    for (size_t k = 0; k < sizeof PACKINGS / sizeof *PACKINGS; k++)
        if (span_starts_with_bytes(start, PACKINGS[k].magic, strlen(PACKINGS[k].magic)))
            return &PACKINGS[k];
    return NULL;
}

static ssize_t supply(void *archive, void *data, const void **bytes) {
    (void)archive;
    Unpacker *unpacker = data;
    *bytes = unpacker->input;
    return source_read(unpacker->packed, unpacker->input, sizeof unpacker->input);
}

static bool refuse_damaged(const Unpacker *unpacker) {
    const char *reason = unpacker->call.error_string(unpacker->archive);
    if (unpacker->packed->failed)
        return false;
    if (reason && span_contains(span_of(reason), "passphrase"))
        return refuse(unpacker->reader, 0, "%s is encrypted; unpack it first", unpacker->what);
    return refuse(unpacker->reader, 0, "%s is truncated or corrupt (%s); download it again, as binary",
                  unpacker->what, reason ? excerpt(span_of(reason)).text : "in its header");
}

static bool start(Unpacker *unpacker, const Packing *packing) {
    const Libarchive *call = &unpacker->call;
    void *archive = unpacker->archive = call->create();
    if (!archive)
        return fail(unpacker->reader->error, STATUS_NO_MEMORY, "out of host memory while decompressing");
    if (is_zip(packing)) {
        call->support_zip(archive);
    } else {
        call->support_filter(archive, packing->filter);
        call->support_raw(archive);
        call->support_empty(archive);
    }
    // A stream whose header is damaged gets no filter, and would pass through as it is.
    return (call->open(archive, unpacker, NULL, supply, NULL) == ARCHIVE_OK &&
            (is_zip(packing) || call->filter_count(archive) > 1)) ||
           refuse_damaged(unpacker);
}

Unpacker *unpacker_open(Source *packed, const Packing *packing, const Reader *reader) {
    Unpacker *unpacker = host_zeroed(reader->error, 1, sizeof *unpacker);
    if (!unpacker)
        return NULL;
    unpacker->packed = packed;
    unpacker->reader = reader;
    char what[48];
    (void)snprintf(what, sizeof what, is_zip(packing) ? "a %s archive (as .npz is)" : "compressed with %s",
                   packing->name);
    (void)snprintf(unpacker->what, sizeof unpacker->what, "the %s %s", packing->name,
                   is_zip(packing) ? "archive" : "stream");
    unpacker->library = load_optional_library(&LIBARCHIVE, &unpacker->call, reader, what);
    if (unpacker->library && start(unpacker, packing))
        return unpacker;
    unpacker_close(unpacker);
    return NULL;
}

void unpacker_close(Unpacker *unpacker) {
    if (unpacker && unpacker->archive)
        unpacker->call.destroy(unpacker->archive);
    if (unpacker && unpacker->library)
        dlclose(unpacker->library);
    free(unpacker);
}

static int64_t produce_unpacked(Source *source, char *to, int64_t room) {
    const Unpacker *unpacker = ((Member *)source)->unpacker;
    int64_t got = unpacker->call.read(unpacker->archive, to, (size_t)min64(room, STEP_BYTES));
    return (got < 0 ? refuse_damaged(unpacker) : check_inflation(source, got, unpacker->what)) ? got : -1;
}

// libarchive turns names into the thread's locale, and drops those that it can't spell.
static int read_header(const Unpacker *unpacker, Member *member, bool *is_file) {
    locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0), usual = uselocale(unicode);
    void *entry = NULL;
    int status = unpacker->call.next_header(unpacker->archive, &entry);
    if (status == ARCHIVE_OK || status == ARCHIVE_WARN) {
        const char *name = unpacker->call.pathname(entry);
        (void)snprintf(member->name, sizeof member->name, "%s", name ? name : "");
        *is_file = S_ISREG(unpacker->call.filetype(entry));
        status = ARCHIVE_OK;
    }
    uselocale(usual);
    if (unicode)
        freelocale(unicode);
    return status;
}

bool unpacker_next(Unpacker *unpacker, Member *member) {
    for (bool is_file = false; !is_file;) {
        // Reading the rest, rather than letting libarchive skip it, checks its sum and its expansion.
        if (member->unpacker && source_skip(&member->source, INT64_MAX) < 0)
            return false;
        int status = read_header(unpacker, member, &is_file);
        if (status != ARCHIVE_OK)
            return status != ARCHIVE_EOF && refuse_damaged(unpacker);
        member->source =
            (Source){.produce = produce_unpacked, .reader = unpacker->reader, .inner = unpacker->packed};
        member->unpacker = unpacker;
    }
    return true;
}
