#include "matrices/io/input/optional_library.h"

#include <dlfcn.h>
#include <string.h>

static bool find_symbols(void *handle, const char *const *symbols, char *functions) {
    for (; *symbols; symbols++, functions += sizeof(void *)) {
        void *function = dlsym(handle, *symbols);
        if (!function)
            return false;
        memcpy(functions, &function, sizeof function);
    }
    return true;
}

void *load_optional_library(const OptionalLibrary *library, void *functions, const Reader *reader,
                            const char *what) {
    for (const char *const *file = library->files; *file; file++) {
        // It stays mapped, so the next file finds it at once.
        void *handle = dlopen(*file, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
        if (handle && find_symbols(handle, library->symbols, functions))
            return handle;
        if (handle)
            dlclose(handle);
    }
    refuse(reader, 0,
           "this is %s, and reading it needs %s, which can't be loaded; install the package %s (Debian, "
           "Ubuntu) or %s (Fedora)",
           what, library->name, library->debian, library->fedora);
    return NULL;
}
