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
                strerror(errno));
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
static bool use_stream(Destination *destination, FILE *stream) {
    destination->descriptor = fileno(stream);
    return fflush(stream) == 0;
}

static bool create_temporary(Destination *destination, const struct stat *old) {
    if (old && access(destination->target, W_OK) != 0)
        return false;
    for (int try = 0; try < MAX_TRIES; try++) {
        if (!fits(snprintf(destination->temporary, PATH_MAX, "%.*s.cgsolve-%d-%d.tmp",
                           folder_length(destination->target), destination->target, getpid(), try)))
            return false;
        destination->descriptor =
            open(destination->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, old ? 0600 : 0666);
        if (destination->descriptor >= 0 || errno != EEXIST)
            break;
    }
    if (destination->descriptor >= 0 && old)
        fchmod(destination->descriptor, old->st_mode & 0777);
    return destination->descriptor >= 0;
}

static bool open_path(Destination *destination, const char *path) {
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (!follow_links(path, destination->target))
        return false;
    bool descriptor = names_descriptor(destination->target);
    if (exists && descriptor && is_open_as(STDOUT_FILENO, &old))
        return use_stream(destination, stdout);
    if (exists && descriptor && is_open_as(STDERR_FILENO, &old))
        return use_stream(destination, stderr);
    destination->owned = true;
    if (!descriptor && (!exists || S_ISREG(old.st_mode)))
        return create_temporary(destination, exists ? &old : NULL);
    destination->descriptor = open(path, O_WRONLY | (descriptor ? O_APPEND : O_TRUNC) | O_CLOEXEC);
    return destination->descriptor >= 0;
}

bool destination_open(Destination *destination, const char *path, Error *error) {
    bool standard = strcmp(path, "-") == 0;
    *destination = (Destination){.name = standard ? "standard output" : path, .error = error};
    return (standard ? use_stream(destination, stdout) : open_path(destination, path)) ||
           fail_with_errno(destination);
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
    if (destination->owned && close(destination->descriptor) != 0)
        complete = fail_with_errno(destination);
    if (!destination->temporary[0])
        return complete;
    if (complete && rename(destination->temporary, destination->target) != 0)
        complete = fail_with_errno(destination);
    if (!complete)
        unlink(destination->temporary);
    return complete;
}
