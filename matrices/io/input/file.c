// Files are read, not mapped: a reused buffer takes no page faults, and a file that shrinks meanwhile gives
// an error where a mapping would give SIGBUS.
#include "matrices/io/input/source.h"
#include "matrices/team.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PIECE_BYTES = 1 << 19, ENDED_EARLY = 1 << 30, WAIT_MILLISECONDS = 100 };

// Returns 0, an errno, or ENDED_EARLY.
static int read_exactly(int descriptor, char *to, int64_t bytes, int64_t offset) {
    for (int64_t done = 0; done < bytes;) {
        ssize_t got = pread(descriptor, to + done, (size_t)(bytes - done), offset + done);
        if (got == 0)
            return ENDED_EARLY;
        if (got < 0 && errno != EINTR)
            return errno;
        done += max64(got, 0);
    }
    return 0;
}

// Copying out of the page cache is slower than parsing on all cores, so all cores copy.
static int read_in_parallel(const FileSource *file, char *to, int64_t bytes) {
    int64_t offset = lseek(file->descriptor, 0, SEEK_CUR);
    int fault = 0;
#pragma omp parallel for num_threads(team_granted(file->source.reader->threads, bytes, PIECE_BYTES))         \
    schedule(dynamic) reduction(max                                                                          \
                                : fault)
    for (int64_t at = 0; at < bytes; at += PIECE_BYTES)
        fault = (int)max64(
            fault, read_exactly(file->descriptor, to + at, min64(PIECE_BYTES, bytes - at), offset + at));
    return fault || lseek(file->descriptor, bytes, SEEK_CUR) >= 0 ? fault : errno;
}

static bool report_progress(const Source *source, int64_t bytes) {
    const Reader *reader = source->reader;
    return !reader->progress || !reader->progress(bytes, source->size, reader->progress_data) ||
           refuse(reader, 0, "reading was cancelled");
}

static int64_t refuse_read(const Source *source, int fault) {
    refuse(source->reader, 0, "can't be read: %s",
           fault == ENDED_EARLY ? "it shrank meanwhile; wait until it is complete" : strerror(fault));
    return -1;
}

static int64_t produce_from_file(Source *source, char *to, int64_t room) {
    const FileSource *file = (FileSource *)source;
    int64_t got = min64(room, source->size - source->produced);
    if (got >= 2 * (int64_t)PIECE_BYTES) {
        int fault = read_in_parallel(file, to, got);
        if (fault)
            return refuse_read(source, fault);
    } else {
        // A pipe may stay silent for ever, and the caller must be able to give up.
        do {
            struct pollfd readable = {.fd = file->descriptor, .events = POLLIN};
            while (!source->size && poll(&readable, 1, WAIT_MILLISECONDS) <= 0)
                if (!report_progress(source, source->produced))
                    return -1;
            got = read(file->descriptor, to,
                       (size_t)(file->bounded ? min64(room, source->size - source->produced) : room));
        } while (got < 0 && (errno == EAGAIN || errno == EINTR));
        if (got < 0)
            return refuse_read(source, errno);
    }
    return report_progress(source, source->produced + got) ? got : -1;
}

bool file_source_open(FileSource *file, const char *path, const Reader *reader) {
    int descriptor =
        strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    *file = (FileSource){{.produce = produce_from_file, .reader = reader}, .descriptor = descriptor};
    struct stat facts;
    if (file->descriptor < 0 || fstat(file->descriptor, &facts) != 0)
        return refuse(reader, 0, "can't be opened: %s", strerror(errno));
    if (S_ISDIR(facts.st_mode)) {
        close(descriptor);
        return refuse(reader, 0, "is a folder; name the file in it");
    }
    if (S_ISREG(facts.st_mode))
        file->source.size = max64(0, facts.st_size - lseek(file->descriptor, 0, SEEK_CUR));
    return true;
}

bool file_source_select(FileSource *file, int64_t first, int64_t end) {
    file->source =
        (Source){.produce = produce_from_file, .reader = file->source.reader, .size = end, .produced = first};
    file->bounded = true;
    return lseek(file->descriptor, first, SEEK_SET) >= 0 || refuse_read(&file->source, errno) >= 0;
}
