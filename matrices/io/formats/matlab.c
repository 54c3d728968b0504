// MATLAB's .mat, versions 5 to 7.3, through matio.
#include "matrices/io/formats/matio.h"
#include "matrices/io/formats/variables.h"
#include "matrices/io/input/arrays.h"
#include "matrices/io/input/optional_library.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    void *(*open)(const char *path, int mode);
    int (*close)(void *file);
    MatioVariable *(*next_header)(void *file);
    int (*read_data)(void *file, MatioVariable *variable);
    void (*free)(MatioVariable *variable);
    unsigned (*field_count)(MatioVariable *variable);
    MatioVariable *(*field)(MatioVariable *variable, size_t field, size_t element);
} Matio;

static const OptionalLibrary MATIO = {
    "matio", "libmatio-dev", "matio",
    (const char *const[]){"libmatio.so.14", "libmatio.so.13", "libmatio.so.12", "libmatio.so.11", NULL},
    (const char *const[]){"Mat_Open", "Mat_Close", "Mat_VarReadNextInfo", "Mat_VarReadDataAll", "Mat_VarFree",
                          "Mat_VarGetNumberOfFields", "Mat_VarGetStructFieldByIndex", NULL}};

typedef struct {
    Matio call;
    void *file;
    int64_t most_bytes; // that a variable may expand to
} MatFile;

enum { HEADER_BYTES = 128 };

bool is_matlab(Span start) {
    return span_starts_with(start, "matlab 5.0 mat-file") || span_starts_with(start, "matlab 7.3 mat-file") ||
           (span_starts_with(start, "matlab ") && span_length(start) >= HEADER_BYTES &&
            span_starts_with_bytes((Span){start.start + HEADER_BYTES - 3, start.end}, "\2IM", 3));
}

static bool refuse_damaged(const Reader *reader) {
    return refuse(reader, 0,
                  "the MAT-file is truncated, corrupt or empty, or of a kind that matio can't read; download "
                  "it again, or save it with -v7");
}

static bool is_matrix(const MatioVariable *variable) {
    return variable->rank == 2 && variable->dims && variable->class_type >= MATIO_SPARSE &&
           variable->class_type <= MATIO_LAST_NUMERIC;
}

// Its type has no kind where the values aren't numbers.
static NumberArray numbers_of(const MatioVariable *variable, const void *data, int64_t count) {
    static const NumberType TYPES[] = {
        [MATIO_INT8] = {'i', 1},   [MATIO_UINT8] = {'u', 1},  [MATIO_INT16] = {'i', 2},
        [MATIO_UINT16] = {'u', 2}, [MATIO_INT32] = {'i', 4},  [MATIO_UINT32] = {'u', 4},
        [MATIO_SINGLE] = {'f', 4}, [MATIO_DOUBLE] = {'f', 8}, [MATIO_INT64] = {'i', 8},
        [MATIO_UINT64] = {'u', 8}};
    NumberType type =
        TYPES[variable->data_type > 0 && variable->data_type <= MATIO_UINT64 ? variable->data_type : 0];
    type.big_endian = HOST_IS_BIG_ENDIAN;
    const MatioComplex *parts = variable->isComplex ? data : NULL;
    NumberArray numbers = packed_array(type, parts ? parts->Re : data, count);
    numbers.imaginary = parts ? parts->Im : NULL;
    numbers.count = numbers.real && type.kind ? count : 0;
    return numbers;
}

static bool load_sparse(const Reader *reader, const MatioVariable *variable, FileShape shape, Csr *a) {
    const MatioSparse *sparse = variable->data;
    NumberType index = {'u', sizeof *sparse->ir, HOST_IS_BIG_ENDIAN};
    CompressedArrays arrays = {packed_array(index, sparse->jc, sparse->jc ? sparse->njc : 0),
                               packed_array(index, sparse->ir, sparse->ir ? sparse->nir : 0),
                               numbers_of(variable, sparse->data, sparse->ndata), .by_columns = true};
    return assemble_compressed(reader, &arrays, shape, a);
}

static bool load_variable(const Reader *reader, const Variable *listed, void *file, Content *content) {
    const MatFile *mat = file;
    MatioVariable *variable = listed->handle;
    if (!is_matrix(variable))
        return refuse(reader, 0,
                      "this is no numeric array of two dimensions; save it as a sparse or full matrix");
    FileShape shape = {.rows = listed->rows, .columns = listed->columns};
    if (!check_declared_size(reader, 0, shape.rows, shape.columns, 0))
        return false;
    bool sparse = variable->class_type == MATIO_SPARSE;
    // Octave labels a sparse logical matrix as a full one, and matio then takes its indices for values.
    if (variable->isLogical && !sparse)
        return refuse(reader, 0, "this array is logical; convert it with double() before saving it");
    int64_t count = sparse ? shape.columns : shape.rows * shape.columns;
    if (count > mat->most_bytes / (int64_t)sizeof(double))
        return refuse(reader, 0,
                      "its size is beyond the limit of %d times the file's; if that is real, save it as "
                      "sparse, or with -nocompression",
                      MAX_INFLATION);
    if (mat->call.read_data(mat->file, variable) != 0 || !variable->data)
        return refuse_damaged(reader);
    if (sparse)
        return load_sparse(reader, variable, shape, &content->sparse);
    NumberArray values = numbers_of(variable, variable->data, count);
    if (values.count != count || variable->nbytes < (size_t)(count * values.stride))
        return refuse_damaged(reader);
    return dense_from_array(reader, &values, shape, true, &content->dense);
}

static bool list_variable(Variables *list, MatioVariable *variable, const char *owner, Error *error) {
    char name[2 * sizeof(Excerpt)];
    (void)snprintf(name, sizeof name, "%.40s%s%.40s", owner ? owner : "", owner ? "." : "",
                   variable->name ? variable->name : "");
    Variable listed = {.name = excerpt(span_of(name)), .handle = variable};
    if (is_matrix(variable)) {
        listed.rows = (int64_t)(variable->dims[0] & INT64_MAX);
        listed.columns = (int64_t)(variable->dims[1] & INT64_MAX);
    }
    return add_variable(list, listed, error);
}

// A single struct, such as SuiteSparse's Problem, stands for its fields.
static bool list_contents(const MatFile *mat, Variables *list, MatioVariable *variable, Error *error) {
    if (variable->class_type != MATIO_STRUCT || variable->rank != 2 || !variable->data ||
        variable->dims[0] != 1 || variable->dims[1] != 1)
        return list_variable(list, variable, NULL, error);
    for (unsigned k = 0; k < mat->call.field_count(variable); k++) {
        MatioVariable *field = mat->call.field(variable, k, 0);
        if (field && !list_variable(list, field, variable->name, error))
            return false;
    }
    return true;
}

// `declared` is how many variables there must be, or 0 where that isn't known.
static bool read_open_file(MatFile *mat, const Reader *reader, int64_t declared, Content *content) {
    Variables owned = {0}, list = {.load = load_variable, .file = mat};
    bool ok = true;
    for (MatioVariable *variable; ok && (variable = mat->call.next_header(mat->file));) {
        ok = list_variable(&owned, variable, NULL, reader->error);
        if (!ok)
            mat->call.free(variable);
        ok = ok && list_contents(mat, &list, variable, reader->error);
    }
    ok = ok && (owned.count > 0 || refuse_damaged(reader));
    if (ok && owned.count < declared)
        warn_about(reader, 0,
                   "only the first %" PRId64 " of its %" PRId64 " variables can be read; save just A and b",
                   owned.count, declared);
    ok = ok && read_variables(reader, &list, content);
    for (int64_t k = 0; k < owned.count; k++)
        mat->call.free(owned.variable[k].handle);
    free(owned.variable);
    free(list.variable);
    return ok;
}

// HDF5, which matio uses for version 7.3, prints its errors unless it is told not to.
typedef struct {
    int (*set)(int64_t stack, void *handler, void *data);
    void *handler, *data;
} Hdf5Printing;

static Hdf5Printing silence_hdf5(void *library) {
    Hdf5Printing usual = {.set = dlsym(library, "H5Eset_auto2")};
    int (*get)(int64_t, void **, void **) = dlsym(library, "H5Eget_auto2");
    if (!usual.set || !get || get(0, &usual.handler, &usual.data) < 0)
        return (Hdf5Printing){0};
    usual.set(0, NULL, NULL);
    return usual;
}

// matio takes only a path. The copy loses its name as soon as it is open.
static bool open_copy(MatFile *mat, const Reader *reader, Span bytes) {
    const char *folder = getenv("TMPDIR");
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/cgsolve-XXXXXX", folder && *folder ? folder : "/tmp");
    int descriptor = mkostemp(path, O_CLOEXEC);
    ssize_t written = descriptor < 0 ? -1 : 0;
    while (written >= 0 && (bytes.start += written) < bytes.end)
        written = write(descriptor, bytes.start, (size_t)span_length(bytes));
    if (written < 0)
        refuse(reader, 0,
               "a MAT-file that is packed or piped needs a copy in TMPDIR (%s); name the plain file",
               strerror(errno));
    else
        mat->file = mat->call.open(path, MATIO_READ_ONLY);
    if (descriptor >= 0) {
        unlink(path);
        close(descriptor);
    }
    return written >= 0;
}

// Goes through the whole file before matio does. A `copy` is made where matio can't open the file itself.
static bool check_whole_file(Source *source, const Reader *reader, HeldBytes *copy, int64_t *variables) {
    if (!copy)
        return check_mat_elements(source, reader, variables);
    if (!source_hold(source, INT64_MAX, copy))
        return false;
    MemorySource memory = memory_source(held_span(copy), reader, source);
    return check_mat_elements(&memory.source, reader, variables);
}

// Not every build of HDF5 may be entered by two threads.
static pthread_mutex_t matio_turn = PTHREAD_MUTEX_INITIALIZER;

bool read_matlab(Source *source, const Reader *reader, Content *content) {
    MatFile mat = {0};
    void *library = load_optional_library(&MATIO, &mat.call, reader, "a MATLAB .mat file");
    if (!library)
        return false;
    bool in_place = reader->path && !source->inner && source->size > 0;
    HeldBytes copy = {0};
    int64_t variables = 0;
    bool ok = check_whole_file(source, reader, in_place ? NULL : &copy, &variables);
    mat.most_bytes = inflation_limit(source);

    pthread_mutex_lock(&matio_turn);
    Hdf5Printing printing = silence_hdf5(library);
    if (ok && in_place)
        mat.file = mat.call.open(reader->path, MATIO_READ_ONLY);
    else if (ok)
        ok = open_copy(&mat, reader, held_span(&copy));
    free(copy.data);
    ok = ok && (mat.file ? read_open_file(&mat, reader, variables, content) : refuse_damaged(reader));
    if (mat.file)
        mat.call.close(mat.file);
    if (printing.set)
        printing.set(0, printing.handler, printing.data);
    pthread_mutex_unlock(&matio_turn);

    dlclose(library);
    describe(content, "MATLAB");
    return ok;
}
