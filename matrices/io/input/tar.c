#include "matrices/io/input/tar.h"

#include "matrices/io/text/numbers.h"

#include <stdio.h>

enum { BLOCK = 512, EXTENSION_ROOM = 1 << 13 };

typedef struct {
    char name[100], mode[8], owner[8], group[8], size[12], time[12], checksum[8];
    char type, link[100], magic[6], version[2], names_and_device[80], prefix[155], padding[12];
} TarHeader;

// Octal, or base 256 after a first byte of 0x80. Negative if it is neither.
static int64_t number_in(const char *field, int length) {
    bool binary = (unsigned char)field[0] == 0x80;
    int64_t number = 0;
    for (int k = binary; k < length; k++) {
        if (number > INT64_MAX >> 12)
            return -1;
        if (binary)
            number = number << 8 | (unsigned char)field[k];
        else if (field[k] >= '0' && field[k] <= '7')
            number = number << 3 | (field[k] - '0');
        else if (field[k] != ' ' && field[k] != '\0')
            return -1;
    }
    return number;
}

static bool is_valid_header(const TarHeader *header) {
    int64_t sum = 0;
    for (size_t k = 0; k < BLOCK; k++)
        sum += k - offsetof(TarHeader, checksum) < sizeof header->checksum
                   ? ' '
                   : ((const unsigned char *)header)[k];
    return sum == number_in(header->checksum, sizeof header->checksum) &&
           number_in(header->size, sizeof header->size) >= 0;
}

// A damaged header is still recognised by its magic, and an old one without magic by its checksum.
bool is_tar(Span start) {
    const TarHeader *header = (const TarHeader *)start.start;
    if (span_length(start) < (int64_t)offsetof(TarHeader, version) || !span_has(start, '\0'))
        return false;
    return memcmp(start.start + offsetof(TarHeader, magic), "ustar", 5) == 0 ||
           (span_length(start) >= BLOCK && is_valid_header(header));
}

static bool check_whole(const Reader *reader, int64_t got, int64_t wanted) {
    return got == wanted ||
           (got >= 0 && refuse(reader, 0, "the tar archive ends too early: " TRUNCATED_REMEDY));
}

static int64_t produce_from_member(Source *source, char *to, int64_t room) {
    int64_t wanted = min64(room, source->size - source->produced);
    return check_whole(source->reader, source_read(source->inner, to, wanted), wanted) ? wanted : -1;
}

// Passes the rest of a member of `size` bytes, and its padding.
static bool finish_member(Source *archive, const Reader *reader, int64_t size, int64_t taken) {
    int64_t rest = divide_up(size, BLOCK) * BLOCK - taken;
    return check_whole(reader, source_skip(archive, rest), rest);
}

static void set_name(Member *member, Span name) {
    (void)snprintf(member->name, sizeof member->name, "%.*s", (int)span_length(name), name.start);
}

// POSIX's records read "LENGTH key=value\n".
static void apply_records(Span records, Member *member, int64_t *size) {
    for (const char *end; records.start < records.end; records.start = end + 1) {
        const char *key = memchr(records.start, ' ', (size_t)span_length(records));
        if (!key || !(end = memchr(key, '\n', (size_t)(records.end - key))))
            return;
        if (span_starts_with((Span){key, end}, " path="))
            set_name(member, (Span){key + strlen(" path="), end});
        if (span_starts_with((Span){key, end}, " size=") &&
            parse_whole((Span){key + strlen(" size="), end}, size))
            *size = min64(*size, INT64_MAX >> 4);
    }
}

// A header of type L or x describes the member after it.
static bool read_extension(Source *archive, const Reader *reader, const TarHeader *header, Member *member,
                           int64_t *size) {
    char text[EXTENSION_ROOM];
    int64_t length = number_in(header->size, sizeof header->size), kept = min64(length, sizeof text);
    if (!check_whole(reader, source_read(archive, text, kept), kept))
        return false;
    if (header->type == 'L')
        set_name(member, (Span){text, text + kept});
    else
        apply_records((Span){text, text + kept}, member, size);
    return finish_member(archive, reader, length, kept);
}

static bool read_header(Source *archive, const Reader *reader, TarHeader *header) {
    static const TarHeader END;
    if (!check_whole(reader, source_read(archive, header, BLOCK), BLOCK) || memcmp(header, &END, BLOCK) == 0)
        return false;
    return is_valid_header(header) ||
           refuse(reader, 0, "the tar archive is corrupt; download it again, as binary");
}

bool tar_next(Source *archive, const Reader *reader, Member *member) {
    if (!finish_member(archive, reader, member->source.size, member->source.produced))
        return false;
    int64_t size = -1;
    member->name[0] = '\0';
    for (TarHeader header; read_header(archive, reader, &header);) {
        if (header.type == 'L' || header.type == 'x') {
            if (!read_extension(archive, reader, &header, member, &size))
                return false;
            continue;
        }
        size = size >= 0 ? size : number_in(header.size, sizeof header.size);
        if (header.type == '0' || header.type == '\0') {
            bool prefixed = memcmp(header.magic, "ustar", 6) == 0 && header.prefix[0];
            if (!member->name[0])
                (void)snprintf(member->name, sizeof member->name, "%.155s%s%.100s",
                               prefixed ? header.prefix : "", prefixed ? "/" : "", header.name);
            member->source =
                (Source){.produce = produce_from_member, .reader = reader, .inner = archive, .size = size};
            return true;
        }
        if (!finish_member(archive, reader, size, 0))
            return false;
        size = -1;
        member->name[0] = '\0';
    }
    return false;
}
