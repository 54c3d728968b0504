#include "matrices/io/text/charconv.h"

#include <charconv>

const char *charconv_read([[maybe_unused]] const char *first, [[maybe_unused]] const char *last,
                          [[maybe_unused]] double *value) {
#ifdef __cpp_lib_to_chars
    auto [end, fault] = std::from_chars(first, last, *value);
    if (fault == std::errc())
        return end;
#endif
    return nullptr;
}

char *charconv_write([[maybe_unused]] char *first, [[maybe_unused]] char *last,
                     [[maybe_unused]] double value) {
#ifdef __cpp_lib_to_chars
    auto [end, fault] = std::to_chars(first, last, value);
    if (fault == std::errc())
        return end;
#endif
    return nullptr;
}
