// The libraries that are loaded by name. With LIBRARIES=0 the system has none, but a test can install a copy:
// a file that says "lacks:", and then the functions that it lacks.
#include <fstream>
#include <iterator>
#include <set>
#include <string>

#include "runtime/libraries.cuh"
#include "tests/emulation/emulator.h"

using namespace emulator;

using Lacking = std::set<std::string>;

void *emulated_dlopen(const char *path, int) {
    const auto held = lock();
    Lacking lacking;
    if (!strstr(path, "libcuda.") && !setting("LIBRARIES", 1)) {
        std::ifstream file(path);
        std::string first;
        file.width(sizeof "lacks:");
        if (!(file >> first) || first != "lacks:")
            return nullptr;
        lacking.insert(std::istream_iterator<std::string>(file), {});
    }
    static auto *copies = new std::set<Lacking>;
    return (void *)&*copies->insert(lacking).first;
}

void *emulated_dlsym(void *library, const char *name) {
#define ENTRY(function) {#function, (void *)&::function},
    static const std::pair<const char *, void *> FUNCTIONS[] = {
        {"cuCtxGetCurrent", (void *)get_context},
        {"cuCtxSetCurrent", (void *)set_context},
        ENTRY(cusparseSpMV_preprocess) ENTRY(cusparseCreateSlicedEll) CUBLAS_FUNCTIONS(ENTRY)
            CUSPARSE_FUNCTIONS(ENTRY)};
    for (const auto &[known, function] : FUNCTIONS)
        if (strcmp(known, name) == 0 && !((const Lacking *)library)->count(name))
            return function;
    return nullptr;
}

int emulated_dlclose(void *) {
    return 0;
}
