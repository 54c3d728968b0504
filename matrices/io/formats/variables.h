// Finds A and b among the named arrays of a file.
#pragma once

#include "matrices/io/formats/formats.h"

typedef struct {
    Excerpt name;          // a field of a struct is named like "Problem.A"
    int64_t rows, columns; // 0 where it is no numeric array of up to two dimensions
    void *handle;
} Variable;

typedef struct {
    Variable *variable;
    int64_t count, capacity;
    // Gives `sparse` or `dense`, or refuses. The reader bears the variable's name.
    bool (*load)(const Reader *reader, const Variable *variable, void *file, Content *content);
    void *file;
} Variables;

// free() the `variable` array afterwards.
bool add_variable(Variables *variables, Variable variable, Error *error);

// Loads what the reader wants. Where the content has its matrix already, that is only b.
bool read_variables(const Reader *reader, const Variables *variables, Content *content);
