#include "matrices/io/output/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINKS = 40, MAX_TRIES = 1000, WAIT_MILLISECONDS = 50 };

static bool fail_with_errno(const Destination *destination) {
    return fail(destination->writer->error, STATUS_OUTPUT, "%s: can't be written: %s", destination->name,
                errno == ENOENT ? "its directory doesn't exist" : strerror(errno));
}

bool destination_cancel(const Destination *destination) {
    return fail(destination->writer->error, STATUS_OUTPUT, "%s: writing was cancelled%s", destination->name,
                destination->replaces ? ", and nothing was changed" : "");
}

static bool report_progress(const Destination *destination) {
    const Writer *writer = destination->writer;
    return !writer->progress ||
           !writer->progress(destination->done, destination->total, writer->progress_data) ||
           destination_cancel(destination);
}

static int folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

static bool fits(int length) {
    if (length >= PATH_MAX)
        errno = ENAMETOOLONG;
    return length < PATH_MAX;
}

// The links under these stand for descriptors, whose files must stay the same files.
static bool names_descriptor(const char *path) {
    return strncmp(path, "/proc/", 6) == 0 || strncmp(path, "/dev/fd/", 8) == 0;
}

// Unlike realpath(), this also follows a link to a file that doesn't exist yet.
static bool follow_links(const char *path, char target[PATH_MAX]) {
    if (!fits(snprintf(target, PATH_MAX, "%s", path)))
        return false;
    for (int links = 0; links < MAX_LINKS; links++) {
        char link[PATH_MAX];
        ssize_t length = names_descriptor(target) ? -1 : readlink(target, link, sizeof link);
        if (length < 0)
            return true;
        int kept = link[0] == '/' ? 0 : folder_length(target);
        if (!fits(kept + snprintf(target + kept, (size_t)(PATH_MAX - kept), "%.*s", (int)length, link)))
            return false;
    }
    errno = ELOOP;
    return false;
}

bool destination_is_stream(const char *path) {
    char target[PATH_MAX];
    struct stat file;
    return (follow_links(path, target) && names_descriptor(target)) ||
           (stat(path, &file) == 0 && !S_ISREG(file.st_mode));
}

static bool is_open_as(int descriptor, const struct stat *file) {
    struct stat open_file;
    return fstat(descriptor, &open_file) == 0 && open_file.st_dev == file->st_dev &&
           open_file.st_ino == file->st_ino;
}

// Shares the stream's position, so that what the program printed before stays.
static int share_stream(FILE *stream) {
    return fflush(stream) == 0 ? fcntl(fileno(stream), F_DUPFD_CLOEXEC, 0) : -1;
}

static int create_temporary(Destination *destination, const struct stat *old) {
    if (old && access(destination->target, W_OK) != 0)
        return -1;
    int descriptor = -1;
    for (int try = 0; try < MAX_TRIES; try++) {
        if (!fits(snprintf(destination->temporary, PATH_MAX, "%.*s.cgsolve-%d-%d.tmp",
                           folder_length(destination->target), destination->target, getpid(), try)))
            return -1;
        descriptor = open(destination->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, old ? 0600 : 0666);
        if (descriptor >= 0 || errno != EEXIST)
            break;
    }
    if (descriptor >= 0 && old)
        fchmod(descriptor, old->st_mode & 0777);
    return descriptor;
}

// Returns a descriptor, or -1 with errno set.
static int open_path(Destination *destination, const char *path, bool trial) {
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if ((!exists && errno != ENOENT) || !follow_links(path, destination->target))
        return -1;
    bool descriptor = names_descriptor(destination->target);
    if (!descriptor && (!exists || S_ISREG(old.st_mode)))
        return create_temporary(destination, exists ? &old : NULL);
    destination->target[0] = '\0';
    if (exists && descriptor && is_open_as(STDOUT_FILENO, &old))
        return share_stream(stdout);
    if (exists && descriptor && is_open_as(STDERR_FILENO, &old))
        return share_stream(stderr);
    // Opening a pipe would wait for its reader, and closing it would end the reader's input.
    if (trial && exists && !S_ISDIR(old.st_mode))
        return access(path, W_OK) == 0 ? open(path, O_PATH | O_CLOEXEC) : -1;
    // A named pipe gives ENXIO until it has a reader.
    for (;; poll(NULL, 0, WAIT_MILLISECONDS)) {
        int opened = open(path, O_WRONLY | (descriptor ? O_APPEND : O_TRUNC) | O_NONBLOCK | O_CLOEXEC);
        if (opened >= 0 || errno != ENXIO || !exists || !S_ISFIFO(old.st_mode) ||
            !report_progress(destination))
            return opened;
    }
}

Destination destination_named(const char *path, const Writer *writer) {
    return (Destination){.name = strcmp(path, "-") == 0 ? "standard output" : path, .writer = writer};
}

bool destination_open(Destination *destination, const char *path, bool trial, const Writer *writer) {
    bool standard = strcmp(path, "-") == 0;
    *destination = destination_named(path, writer);
    int descriptor = destination->descriptor =
        standard ? share_stream(stdout) : open_path(destination, path, trial);
    if (descriptor < 0)
        return fail_with_errno(destination);
    struct stat file;
    destination->replaces = destination->temporary[0] != '\0';
    destination->can_block = fstat(descriptor, &file) == 0 &&
                             (S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode) || isatty(descriptor));
    return true;
}

bool destination_join(Destination *destination, const char *temporary) {
    destination->descriptor = open(temporary, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
    return destination->descriptor >= 0;
}

bool destination_seek(const Destination *destination, int64_t position) {
    return lseek(destination->descriptor, position, SEEK_SET) >= 0 || fail_with_errno(destination);
}

// The descriptor may be shared, so its flags must stay. A pipe that polls as writable takes PIPE_BUF at once.
static bool write_all(const Destination *destination, const char *bytes, size_t count) {
    bool in_steps = destination->can_block && destination->writer->progress;
    for (bool full = false; count > 0;) {
        struct pollfd writable = {.fd = destination->descriptor, .events = POLLOUT};
        // A slow reader would never let a wait run out, so any wait is reported.
        for (int wait = 0; (in_steps || full) && poll(&writable, 1, wait) <= 0; wait = WAIT_MILLISECONDS)
            if (!report_progress(destination))
                return false;
        ssize_t written =
            write(destination->descriptor, bytes, in_steps && count > PIPE_BUF ? PIPE_BUF : count);
        full = written < 0;
        if (full && errno != EAGAIN && errno != EINTR)
            return fail_with_errno(destination);
        bytes += full ? 0 : written;
        count -= full ? 0 : (size_t)written;
    }
    return true;
}

// A pipe without a reader fails the write, where its signal would end the caller's process.
static bool write_without_sigpipe(const Destination *destination, const char *bytes, size_t count) {
    sigset_t sigpipe, usual;
    sigemptyset(&sigpipe);
    sigaddset(&sigpipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &sigpipe, &usual);
    bool ok = write_all(destination, bytes, count);
    if (!ok && !sigismember(&usual, SIGPIPE))
        sigtimedwait(&sigpipe, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return ok;
}

bool destination_write(Destination *destination, const void *bytes, size_t count) {
    return report_progress(destination) &&
           (destination->can_block ? write_without_sigpipe(destination, bytes, count)
                                   : write_all(destination, bytes, count));
}

bool destination_close(Destination *destination, bool complete) {
    if (close(destination->descriptor) != 0)
        complete = fail_with_errno(destination);
    if (!destination->temporary[0])
        return complete;
    if (complete && rename(destination->temporary, destination->target) != 0)
        complete = fail_with_errno(destination);
    if (!complete)
        unlink(destination->temporary);
    return complete;
}
