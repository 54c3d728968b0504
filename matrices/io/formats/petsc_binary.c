// PETSc's binary viewer. All is big-endian, and the integers have 32 or 64 bits throughout.
//   a vector or an index set: its class, its length, its values
//   a sparse matrix: its class, rows, columns and entries, each row's length, the columns, the values
//   a dense matrix: its class, rows and columns, -1, the values row after row
#include "matrices/io/formats/petsc.h"

#include "matrices/io/input/arrays.h"
#include "runtime/memory.h"

#include <stdlib.h>

enum { VECTOR_CLASS = 1211214, MATRIX_CLASS = 1211216, INDEX_SET_CLASS = 1211218 };
enum { FIRST_CLASS = 1211211, LAST_CLASS = 1211230, DENSE_ENTRIES = -1 };

// Nothing in the file tells the scalar type, which shows only in the length.
#define SCALAR_REMEDY "PETSc must be built for real or complex values in double precision"

typedef struct {
    Source *source;
    const Reader *reader;
    NumberType integer;
    HeldBytes lengths, indices, values;
    bool has_pairs;
} PetscFile;

static bool is_class(uint64_t number) {
    return number >= FIRST_CLASS && number <= LAST_CLASS;
}

// 0 where the bytes don't begin with a class.
static int integer_bytes(Span start) {
    for (int bytes = 4; bytes <= 8 && bytes <= span_length(start); bytes *= 2)
        if (is_class(unsigned_at(start.start, bytes, true)))
            return bytes;
    return 0;
}

bool is_petsc_binary(Span start) {
    return integer_bytes(start) > 0;
}

bool refuse_short_petsc(const Reader *reader) {
    return refuse(reader, 0, "the PETSc file ends too early: " TRUNCATED_REMEDY ". " SCALAR_REMEDY);
}

static bool read_array(PetscFile *file, NumberType type, int64_t count, HeldBytes *held, NumberArray *array) {
    if (!source_hold(file->source, count * type.bytes, held))
        return false;
    *array = packed_array(type, held->data, count);
    return held->size == count * type.bytes || refuse_short_petsc(file->reader);
}

// As a double, a class would be below 1e-306.
bool petsc_values_go_on(const Reader *reader, NumberType integer, Span next) {
    return reader->allow_complex && span_length(next) >= integer.bytes &&
           !is_class(unsigned_at(next.start, integer.bytes, true));
}

static bool read_values(PetscFile *file, int64_t count, NumberArray *values) {
    const NumberType type = {'f', sizeof(double), true};
    Span next;
    if (!read_array(file, type, count, &file->values, values) || !source_peek(file->source, &next))
        return false;
    if (!petsc_values_go_on(file->reader, file->integer, next))
        return true;
    const int64_t bytes = 2 * count * type.bytes;
    if (!source_hold_more(file->source, bytes, &file->values))
        return false;
    *values = packed_values(type, file->values.data, count, true);
    return file->values.size == bytes || refuse_short_petsc(file->reader);
}

static int64_t clamped_at(const NumberArray *integers, int64_t k) {
    double number = number_at(integers, k);
    return number < DENSE_ENTRIES         ? DENSE_ENTRIES - 1
           : number > (double)MAX_ENTRIES ? MAX_ENTRIES + 1
                                          : (int64_t)number;
}

int64_t petsc_next_start(int64_t start, const NumberArray *lengths, int64_t k) {
    const int64_t length = clamped_at(lengths, k);
    return length < 0 ? MAX_ENTRIES + 1 : min64(start + length, MAX_ENTRIES + 1);
}

static bool read_sizes(PetscFile *file, int count, int64_t *sizes) {
    NumberArray header;
    if (!read_array(file, file->integer, count, &file->lengths, &header))
        return false;
    for (int k = 0; k < count; k++)
        sizes[k] = clamped_at(&header, k);
    return true;
}

static bool read_dense(PetscFile *file, FileShape shape, Content *object) {
    NumberArray values;
    return check_declared_size(file->reader, 0, shape.rows, shape.columns, 0) &&
           check_declared_size(file->reader, 0, shape.rows, shape.columns, shape.rows * shape.columns) &&
           read_values(file, shape.rows * shape.columns, &values) &&
           dense_from_array(file->reader, &values, shape, false, &object->dense);
}

// A count too large for the header's integer is written as the largest one.
bool check_petsc_entries(const Reader *reader, int64_t sum, int64_t declared) {
    return (sum <= MAX_ENTRIES && (sum == declared || declared == INT32_MAX)) ||
           refuse(reader, 0,
                  "the lengths of the rows don't add up to the %" PRId64
                  " entries that the PETSc header declares; write the file again",
                  declared);
}

static bool sum_lengths(const PetscFile *file, const NumberArray *lengths, int64_t declared,
                        int64_t *starts) {
    starts[0] = 0;
    for (int64_t i = 0; i < lengths->count; i++)
        starts[i + 1] = petsc_next_start(starts[i], lengths, i);
    return check_petsc_entries(file->reader, starts[lengths->count], declared);
}

static bool read_sparse(PetscFile *file, FileShape shape, int64_t declared, Content *object) {
    NumberArray lengths;
    if (!check_declared_size(file->reader, 0, shape.rows, shape.columns, declared) ||
        !read_array(file, file->integer, shape.rows, &file->lengths, &lengths))
        return false;
    int64_t *starts = host_alloc(file->reader->error, shape.rows + 1, sizeof *starts);
    CompressedArrays arrays = {.starts = packed_array((NumberType){'i', sizeof *starts, HOST_IS_BIG_ENDIAN},
                                                      starts, shape.rows + 1)};
    bool ok = starts && sum_lengths(file, &lengths, declared, starts) &&
              read_array(file, file->integer, starts[shape.rows], &file->indices, &arrays.indices) &&
              read_values(file, starts[shape.rows], &arrays.values) &&
              assemble_compressed(file->reader, &arrays, shape, &object->sparse);
    free(starts);
    return ok;
}

static bool read_on_ranks(const PetscFile *file, SharedObject size, Content *object) {
    const Reader *reader = file->reader;
    const int64_t most = most_shared_rows(reader);
    object->shared = size;
    return check_size_up_to(reader, most, 0, size.rows, size.columns, size.nnz) &&
           (!size.dense ||
            check_size_up_to(reader, most, 0, size.rows, size.columns, size.rows * size.columns)) &&
           share_petsc_object(file->source, reader, file->integer, &object->shared);
}

static bool read_object(PetscFile *file, uint64_t class, PetscObjects *objects) {
    int64_t sizes[3] = {0, 1, DENSE_ENTRIES};
    if (!read_sizes(file, class == MATRIX_CLASS ? 3 : 1, sizes))
        return false;
    NumberArray skipped;
    if (class == INDEX_SET_CLASS)
        return check_declared_size(file->reader, 0, 1, 1, sizes[0]) &&
               read_array(file, file->integer, sizes[0], &file->indices, &skipped);
    Content object = {0};
    FileShape shape = {.rows = sizes[0], .columns = sizes[1]};
    bool dense = sizes[2] == DENSE_ENTRIES;
    bool shared = is_read_shared(file->reader, shape.rows, shape.columns, dense) &&
                  ranks_can_open(file->reader, file->source);
    SharedObject size = {shape.rows, shape.columns, dense ? 0 : sizes[2], .dense = dense};
    if (shared)
        size.slot = petsc_slot_of(objects, size, class == VECTOR_CLASS);
    bool ok = shared  ? read_on_ranks(file, size, &object)
              : dense ? read_dense(file, shape, &object)
                      : read_sparse(file, shape, sizes[2], &object);
    file->has_pairs |= content_size(&object).is_complex;
    if (ok)
        petsc_take_object(objects, &object, class == VECTOR_CLASS);
    content_free(&object);
    return ok;
}

static bool read_objects(PetscFile *file, PetscObjects *objects) {
    for (char bytes[8];;) {
        int64_t got = source_read(file->source, bytes, file->integer.bytes);
        if (got < file->integer.bytes)
            return got == 0 || (got > 0 && refuse_short_petsc(file->reader));
        uint64_t class = unsigned_at(bytes, file->integer.bytes, true);
        if (!is_class(class))
            return refuse(file->reader, 0, "what follows an object is no PETSc object, so %s; " SCALAR_REMEDY,
                          file->reader->allow_complex ? "the file is damaged or has another scalar type"
                                                      : "its values may be complex");
        if (class != MATRIX_CLASS && class != VECTOR_CLASS && class != INDEX_SET_CLASS)
            return warn_about(file->reader, 0,
                              "reading stopped at a PETSc object that is no matrix or vector");
        if (!read_object(file, class, objects))
            return false;
    }
}

bool is_block_upper_triangular(const CsrPart *a, Ranks *ranks, Error *error) {
    const int64_t *start = a->own.row_start;
    int32_t leading = 0;
    while (leading < a->own.rows && start[leading] < start[leading + 1] &&
           part_column(a, start[leading]) == 0)
        leading++;
    const int64_t block =
        max64(1, ranks_least(ranks, error, leading < a->own.rows ? a->first_row + leading : a->rows));
    bool begins_before = false, reaches_beyond = false;
    for (int32_t i = 0; i < a->own.rows && !begins_before; i++) {
        if (start[i] == start[i + 1])
            continue;
        begins_before = part_column(a, start[i]) / block < (a->first_row + i) / block;
        reaches_beyond |= part_column(a, start[i + 1] - 1) / block > (a->first_row + i) / block;
    }
    return !ranks_any(ranks, error, begins_before) && ranks_any(ranks, error, reaches_beyond) &&
           a->rows == a->columns && a->rows % block == 0;
}

static bool may_be_sbaij(const Reader *reader, const Content *content) {
    const CsrPart whole = whole_as_part(content->sparse);
    if (!content->shared.rows)
        return is_block_upper_triangular(&whole, NULL, reader->error);
    return !content->shared.dense && is_shared_block_upper_triangular(reader, content->shared);
}

bool read_petsc_binary(Source *source, const Reader *reader, Span start, Content *content) {
    PetscFile file = {source, reader, .integer = {'i', integer_bytes(start), true}};
    PetscObjects objects = {0};
    bool intact = read_objects(&file, &objects);
    free(file.lengths.data);
    free(file.indices.data);
    free(file.values.data);
    bool ok = petsc_finish(reader, &objects, intact, content);
    if (ok && file.has_pairs)
        warn_about(reader, 0,
                   "its values take 16 bytes each, so they were read as complex; those of a PETSc built for "
                   "quadruple precision would look the same");
    content->ambiguous = ok && may_be_sbaij(reader, content);
    if (content->ambiguous)
        warn_about(reader, 0,
                   "the matrix was read as the upper triangle that it is stored as, but PETSc's symmetric "
                   "type SBAIJ looks the same; if it is one, MatConvert it to AIJ before writing it");
    describe(content, "PETSc binary, %d-bit integers", 8 * file.integer.bytes);
    return ok;
}
