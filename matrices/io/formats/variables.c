#include "matrices/io/formats/variables.h"

#include "runtime/memory.h"

bool add_variable(Variables *variables, Variable variable, Error *error) {
    if (variables->count == variables->capacity) {
        int64_t capacity = 2 * variables->capacity + 8;
        Variable *grown = host_resize(error, variables->variable, capacity, sizeof *grown);
        if (!grown)
            return false;
        variables->variable = grown;
        variables->capacity = capacity;
    }
    variables->variable[variables->count++] = variable;
    return true;
}

static const char *own_name(const Variable *variable) {
    const char *dot = strrchr(variable->name.text, '.');
    return dot ? dot + 1 : variable->name.text;
}

// Each test gets the length that vectors must have.
typedef bool (*VariableTest)(const Variable *variable, int64_t rows);

static bool is_named_a(const Variable *variable, int64_t rows) {
    (void)rows;
    return strcmp(own_name(variable), "A") == 0;
}

static bool is_square(const Variable *variable, int64_t rows) {
    (void)rows;
    return variable->rows == variable->columns && variable->rows > 1;
}

static bool is_named_b(const Variable *variable, int64_t rows) {
    (void)rows;
    return strcmp(own_name(variable), "b") == 0 || span_is(span_of(own_name(variable)), "rhs");
}

static bool could_be_b(const Variable *variable, int64_t rows) {
    return !is_square(variable, rows) &&
           (variable->rows == rows || (variable->rows == 1 && variable->columns == rows));
}

typedef struct {
    const Variable *first, *second; // NULL where there are fewer
} Matches;

static Matches find(const Variables *variables, VariableTest test, int64_t rows) {
    Matches found = {0};
    for (int64_t k = 0; k < variables->count && !found.second; k++)
        if (test(&variables->variable[k], rows))
            *(found.first ? &found.second : &found.first) = &variables->variable[k];
    return found;
}

static Reader reader_for(const Reader *reader, const Variable *variable, char name[PART_NAME_ROOM]) {
    return reader_of_part(reader, span_of(variable->name.text), name);
}

static bool load(const Reader *reader, const Variables *variables, const Variable *variable,
                 Content *content) {
    char name[PART_NAME_ROOM];
    Reader named = reader_for(reader, variable, name);
    return variables->load(&named, variable, variables->file, content);
}

// By its name, or else by its shape, or else because there is no other.
static bool load_wanted(const Reader *reader, const Variables *variables, Content *content) {
    int64_t rows = reader->vector_rows;
    Matches found = find(variables, rows ? is_named_b : is_named_a, rows);
    if (!found.first)
        found = find(variables, rows ? could_be_b : is_square, rows);
    if (!found.first && variables->count == 1)
        found.first = variables->variable;
    if (found.second)
        return refuse(reader, 0, "both '%s' and '%s' could be %s; save the one that you mean as '%s', alone",
                      found.first->name.text, found.second->name.text, rows ? "the vector" : "the matrix",
                      rows ? "b" : "A");
    if (found.first)
        return load(reader, variables, found.first, content);
    if (rows)
        return refuse(reader, 0,
                      "no variable is named b or has the matrix's %" PRId64
                      " rows; check that the two files belong together",
                      rows);
    return refuse(reader, 0, "no variable is named A or is a square matrix; save the matrix as 'A'");
}

static bool load_stored_rhs(const Reader *reader, const Variables *variables, Content *content) {
    int64_t rows = content->sparse.rows;
    Matches named = find(variables, is_named_b, rows);
    if (!named.first || named.second || !named.first->rows) {
        const Variable *unused = named.first ? named.first : find(variables, could_be_b, rows).first;
        if (unused && rows > 1)
            warn_about(reader, 0,
                       "'%s' may be a right-hand side, but only a single 'b' is used unasked; to use it, "
                       "give this file as b too",
                       unused->name.text);
        return true;
    }
    char name[PART_NAME_ROOM];
    Reader of_b = reader_for(reader, named.first, name);
    Content b = {0};
    bool ok = load(reader, variables, named.first, &b) && content_attach_rhs(&of_b, content, &b);
    content_free(&b);
    return ok;
}

bool read_variables(const Reader *reader, const Variables *variables, Content *content) {
    if (content->sparse.rows)
        return load_stored_rhs(reader, variables, content);
    return load_wanted(reader, variables, content) &&
           (reader->vector_rows ||
            (content_make_sparse(reader, content) && load_stored_rhs(reader, variables, content)));
}
