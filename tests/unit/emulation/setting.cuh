#pragma once

#include <stdlib.h>
#include <string.h>

// Sets an environment variable until the end of the scope.
class Setting {
    const char *name;
    char *before;

  public:
    Setting(const char *variable, const char *value) : name(variable), before(getenv(variable)) {
        before = before ? strdup(before) : nullptr;
        setenv(name, value, 1);
    }

    Setting(const Setting &) = delete;

    ~Setting() {
        before ? setenv(name, before, 1) : unsetenv(name);
        free(before);
    }
};
