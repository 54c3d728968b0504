#include "runtime/library_search.h"

#include <dlfcn.h>
#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef bool (*FolderSearch)(const LibrarySearch *search, const char *folder);

// Offers the files that match `pattern` under `folder`, whose own name is no pattern.
static bool offer_matches(const LibrarySearch *search, const char *folder, const char *pattern) {
    char whole[2 * PATH_MAX];
    size_t length = 0;
    for (; *folder && length < PATH_MAX; whole[length++] = *folder++)
        if (strchr("*?[{},\\", *folder))
            whole[length++] = '\\';
    snprintf(whole + length, sizeof whole - length, "/%s%s", pattern, search->soname);
    glob_t found = {0};
    bool taken = false;
    if (glob(whole, GLOB_BRACE, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc && !taken; i++)
            taken = search->accept(found.gl_pathv[i], search->context);
    globfree(&found);
    return taken;
}

static bool in_folder(const LibrarySearch *search, const char *folder) {
    return offer_matches(search, folder, "");
}

// `folder` holds Python's packages, is one of them, or is the bin/ or lib/ of a Python installation.
static bool in_wheels_near(const LibrarySearch *search, const char *folder) {
    char pattern[128];
    snprintf(pattern, sizeof pattern,
             "{.,..,../lib{,64}/python3*/{site,dist}-packages}/nvidia/{cu%d,%s}/lib/", search->cuda_major,
             search->name);
    return offer_matches(search, folder, pattern);
}

static bool in_wheels_near_file(const LibrarySearch *search, const char *file) {
    const char *slash = file ? strrchr(file, '/') : NULL;
    char folder[PATH_MAX];
    return slash && snprintf(folder, sizeof folder, "%.*s", (int)(slash - file), file) > 0 &&
           in_wheels_near(search, folder);
}

// Relative entries are passed over, so that what is loaded doesn't depend on the working folder.
static bool in_listed_folders(const LibrarySearch *search, const char *variable, FolderSearch look) {
    for (const char *list = secure_getenv(variable); list && *list; list += *list == ':') {
        const int length = (int)strcspn(list, ":");
        char folder[PATH_MAX];
        snprintf(folder, sizeof folder, "%.*s", length, list);
        if (folder[0] == '/' && look(search, folder))
            return true;
        list += length;
    }
    return false;
}

static bool in_users_wheels(const LibrarySearch *search, const char *home) {
    char folder[PATH_MAX];
    return snprintf(folder, sizeof folder, "%s/.local/lib", home) < PATH_MAX &&
           in_wheels_near(search, folder);
}

static bool in_wheels(const LibrarySearch *search) {
    Dl_info library = {0};
    dladdr((void *)search_for_library, &library);
    char program[PATH_MAX] = "";
    const bool has_program = readlink("/proc/self/exe", program, sizeof program - 1) > 0;
    // A virtual environment's Python is a link, so only the name it was started by leads to its packages.
    return in_wheels_near_file(search, library.dli_fname) ||
           in_wheels_near_file(search, program_invocation_name) ||
           (has_program && in_wheels_near_file(search, program)) ||
           in_listed_folders(search, "PYTHONPATH", in_wheels_near) ||
           in_listed_folders(search, "PATH", in_wheels_near) ||
           in_listed_folders(search, "HOME", in_users_wheels);
}

bool search_for_library(const LibrarySearch *search) {
    // The system's own search ends at its first copy, so LD_LIBRARY_PATH may hold a better one.
    return (search->toolkit[0] && in_folder(search, search->toolkit)) ||
           search->accept(search->soname, search->context) ||
           in_listed_folders(search, "LD_LIBRARY_PATH", in_folder) ||
           in_folder(search, "/usr/local/cuda/lib64") || in_wheels(search);
}
