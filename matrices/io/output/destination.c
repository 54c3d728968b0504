#include "matrices/io/output/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINKS = 40, MAX_TRIES = 1000 };

static bool fail_with_errno(const Destination *destination) {
    return fail(destination->error, STATUS_OUTPUT, "%s: can't be written: %s", destination->name,
                errno == ENOENT ? "its directory doesn't exist" : strerror(errno));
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
    return open(path, O_WRONLY | (descriptor ? O_APPEND : O_TRUNC) | O_CLOEXEC);
}

bool destination_open(Destination *destination, const char *path, bool trial, Error *error) {
    bool standard = strcmp(path, "-") == 0;
    *destination = (Destination){.name = standard ? "standard output" : path, .error = error};
    destination->descriptor = standard ? share_stream(stdout) : open_path(destination, path, trial);
    return destination->descriptor >= 0 || fail_with_errno(destination);
}

bool destination_write(Destination *destination, const void *bytes, size_t count) {
    for (size_t done = 0; done < count;) {
        ssize_t written = write(destination->descriptor, (const char *)bytes + done, count - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = destination->descriptor, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return fail_with_errno(destination);
    }
    return true;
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
