// NumPy's .npz: the arrays of numpy.savez, or the parts into which scipy.sparse.save_npz takes a matrix.
#include "matrices/io/formats/npy.h"

#include "matrices/io/formats/variables.h"
#include "runtime/memory.h"

#include <math.h>
#include <stdlib.h>

bool npz_hold(NpzMember **members, Source *source, Span name) {
    NpzMember *member = host_alloc(source->reader->error, 1, sizeof *member);
    if (!member)
        return false;
    *member = (NpzMember){.next = *members, .name = excerpt(name)};
    *members = member;
    return source_hold(source, INT64_MAX, &member->bytes);
}

void npz_free(NpzMember *members) {
    for (NpzMember *next; members; members = next) {
        next = members->next;
        free(members->bytes.data);
        free(members);
    }
}

typedef struct {
    const Reader *reader;
    const NpzMember *members;
    FileShape shape;
} Npz;

typedef struct {
    NpyHeader header;
    NumberArray numbers;
} NpzArray;

static const NpzMember *find_member(const Npz *npz, const char *name) {
    const NpzMember *member = npz->members;
    while (member && strcmp(member->name.text, name) != 0)
        member = member->next;
    return member;
}

static bool split_member(const Reader *reader, const NpzMember *member, NpyHeader *header, Span *data) {
    *data = held_span(&member->bytes);
    MemorySource memory = memory_source(*data, reader, NULL);
    bool ok = read_npy_header(&memory.source, reader, header);
    data->start += memory.source.produced;
    return ok;
}

static bool open_array(const Npz *npz, const char *name, int most_axes, NpzArray *array) {
    const NpzMember *member = find_member(npz, name);
    *array = (NpzArray){0};
    if (!member)
        return refuse(npz->reader, 0, "the sparse matrix lacks '%s'; save it with scipy.sparse.save_npz",
                      name);
    char part_name[PART_NAME_ROOM];
    Reader reader = reader_of_part(npz->reader, span_of(name), part_name);
    Span data;
    if (!split_member(&reader, member, &array->header, &data) ||
        !check_npy_header(&reader, &array->header, most_axes))
        return false;
    array->numbers = npy_numbers(&array->header, data);
    const int64_t *size = array->header.size;
    return (double)size[0] * (double)size[1] * (double)size[2] == (double)array->numbers.count ||
           refuse(&reader, 0, "the array doesn't have the length that its header gives: " TRUNCATED_REMEDY);
}

// The place of element (i, j, k) among the numbers.
static int64_t place_of(const NpzArray *array, int64_t i, int64_t j, int64_t k) {
    const int64_t *size = array->header.size;
    return array->header.by_columns ? i + size[0] * (j + size[1] * k) : (i * size[1] + j) * size[2] + k;
}

static bool refuse_misfit(const Npz *npz) {
    return refuse(npz->reader, 0,
                  "the parts of the sparse matrix don't fit together; save it with scipy.sparse.save_npz");
}

// A sparse array of one dimension is laid out as a row.
static bool read_shape(Npz *npz) {
    NpzArray shape;
    int32_t size[2] = {1, 1};
    if (!open_array(npz, "shape", 1, &shape))
        return false;
    int64_t axes = shape.numbers.count;
    if (axes < 1 || axes > 2)
        return refuse(npz->reader, 0, "the sparse array has %" PRId64 " dimensions; reshape it to two", axes);
    for (int k = 0; k < axes; k++) {
        double given = number_at(&shape.numbers, k);
        if (!check_declared_size(npz->reader, 0, (int64_t)fmax(-1, fmin(given, MAX_ENTRIES)), 1, 0))
            return false;
        size[2 - axes + k] = (int32_t)given;
    }
    npz->shape = (FileShape){.rows = size[0], .columns = size[1]};
    return true;
}

// Entry k holds the k-th block of `data`, whose own two axes are 1 x 1 but for BSR.
static bool fill_blocks(const Npz *npz, const NpzArray *data, Triplets *entries) {
    int64_t height = data->header.size[1], width = data->header.size[2], blocks = entries->count;
    if (height * width > 1 && !reserve_entries(npz->reader, entries, blocks * height * width))
        return false;
    entries->count = blocks * height * width;
    // From the back, so that a block's place is read before it is overwritten.
    for (int64_t k = blocks - 1, to = entries->count - 1; k >= 0; k--) {
        int64_t top = entries->row[k] * height, left = entries->column[k] * width;
        for (int64_t i = height - 1; i >= 0; i--) {
            for (int64_t j = width - 1; j >= 0; j--, to--) {
                entries->row[to] = (int32_t)(top + i);
                entries->column[to] = (int32_t)(left + j);
                Complex value;
                if (!take_value(npz->reader, &data->numbers, place_of(data, k, i, j), &value))
                    return false;
                set_triplet_value(entries, to, value);
            }
        }
    }
    return true;
}

static bool list_compressed(const Npz *npz, bool by_columns, bool blocked, Triplets *entries) {
    NpzArray starts, indices, data;
    if (!open_array(npz, "indptr", 1, &starts) || !open_array(npz, "indices", 1, &indices) ||
        !open_array(npz, "data", blocked ? 3 : 1, &data))
        return false;
    int64_t height = data.header.size[1], width = data.header.size[2];
    if (height < 1 || width < 1 || npz->shape.rows % height || npz->shape.columns % width)
        return refuse_misfit(npz);
    CompressedArrays arrays = {starts.numbers, indices.numbers, data.numbers, 0, by_columns};
    arrays.values.count = data.header.size[0];
    FileShape blocks = {.rows = npz->shape.rows / height, .columns = npz->shape.columns / width};
    return expand_pattern(npz->reader, &arrays, blocks, entries) && fill_blocks(npz, &data, entries);
}

// One axis of `coords`, which has a row for each.
static NumberArray coordinates_on(const NpzArray *coords, int64_t axis) {
    NumberArray numbers = coords->numbers;
    numbers.count = coords->header.size[1];
    numbers.real += numbers.count ? place_of(coords, axis, 0, 0) * numbers.stride : 0;
    numbers.stride *= place_of(coords, 0, 1, 0);
    return numbers;
}

static bool open_coordinates(const Npz *npz, NumberArray *rows, NumberArray *columns) {
    static const char ZERO = 0;
    NpzArray first, second;
    if (!find_member(npz, "coords")) {
        if (!open_array(npz, "row", 1, &first) || !open_array(npz, "col", 1, &second))
            return false;
        *rows = first.numbers;
        *columns = second.numbers;
        return true;
    }
    if (!open_array(npz, "coords", 2, &first))
        return false;
    int64_t axes = first.header.size[0];
    if (axes != 2 && (axes != 1 || npz->shape.rows != 1))
        return refuse_misfit(npz);
    *columns = coordinates_on(&first, axes - 1);
    *rows =
        axes == 2 ? coordinates_on(&first, 0) : (NumberArray){{'u', 1, false}, columns->count, .real = &ZERO};
    return true;
}

static bool list_coordinates(const Npz *npz, Triplets *entries) {
    NumberArray rows = {0}, columns = {0};
    NpzArray data;
    if (!open_coordinates(npz, &rows, &columns) || !open_array(npz, "data", 1, &data))
        return false;
    int64_t count = data.numbers.count;
    if (rows.count != count || columns.count != count)
        return refuse_misfit(npz);
    entries->is_complex = is_taken_complex(npz->reader, &data.numbers);
    if (!reserve_entries(npz->reader, entries, count))
        return false;
    for (int64_t k = 0; k < count; k++)
        if (!take_index(npz->reader, &rows, k, 0, npz->shape.rows, &entries->row[k]) ||
            !take_index(npz->reader, &columns, k, 0, npz->shape.columns, &entries->column[k]))
            return false;
    entries->count = count;
    return take_values(npz->reader, &data.numbers, entries->value);
}

// A(j - offsets[d], j) = data[d, j]. Zeros are padding.
static bool list_diagonals(const Npz *npz, Triplets *entries) {
    NpzArray offsets, data;
    if (!open_array(npz, "offsets", 1, &offsets) || !open_array(npz, "data", 2, &data))
        return false;
    if (offsets.numbers.count != data.header.size[0])
        return refuse_misfit(npz);
    entries->is_complex = is_taken_complex(npz->reader, &data.numbers);
    if (!reserve_entries(npz->reader, entries, data.numbers.count))
        return false;
    for (int64_t d = 0; d < offsets.numbers.count; d++) {
        double given = number_at(&offsets.numbers, d);
        if (given != floor(given) || fabs(given) > (double)MAX_ENTRIES)
            return refuse_misfit(npz);
        int64_t offset = (int64_t)given;
        int64_t end = min64(min64(data.header.size[1], npz->shape.columns), npz->shape.rows + offset);
        for (int64_t j = max64(0, offset); j < end; j++) {
            int64_t k = entries->count;
            Complex value;
            if (!take_value(npz->reader, &data.numbers, place_of(&data, d, j, 0), &value))
                return false;
            set_triplet_value(entries, k, value);
            entries->row[k] = (int32_t)(j - offset);
            entries->column[k] = (int32_t)j;
            entries->count += value != 0;
        }
    }
    return true;
}

// The name of the layout is a string of bytes or of wider characters. Parts saved by hand may lack it.
static bool read_layout(const Npz *npz, Excerpt *layout, Content *content) {
    const NpzMember *member = find_member(npz, "format");
    if (!member) {
        *layout = excerpt(span_of(find_member(npz, "indptr") ? "csr" : "coo"));
        content->ambiguous = find_member(npz, "indptr");
        return !content->ambiguous ||
               warn_about(npz->reader, 0,
                          "there is no 'format', so 'indptr' was taken to count rows (CSR), not columns; "
                          "scipy.sparse.save_npz records which");
    }
    NpyHeader header;
    Span data;
    if (!split_member(npz->reader, member, &header, &data))
        return false;
    *layout = (Excerpt){{0}};
    for (size_t length = 0; data.start < data.end && length + 1 < sizeof layout->text; data.start++)
        if (is_letter(*data.start))
            layout->text[length++] = lower_case(*data.start);
    return true;
}

static bool list_entries(const Npz *npz, Span layout, Triplets *entries) {
    if (span_is(layout, "csr") || span_is(layout, "csc") || span_is(layout, "bsr"))
        return list_compressed(npz, span_is(layout, "csc"), span_is(layout, "bsr"), entries);
    if (span_is(layout, "coo"))
        return list_coordinates(npz, entries);
    if (span_is(layout, "dia"))
        return list_diagonals(npz, entries);
    return refuse(npz->reader, 0, "the sparse format '%s' is unknown; save the matrix as CSR", layout.start);
}

static bool read_sparse(Npz *npz, Content *content) {
    Excerpt layout = {{0}};
    Body body = {0};
    bool ok = read_layout(npz, &layout, content) && read_shape(npz) &&
              list_entries(npz, span_of(layout.text), &body.entries) &&
              assemble_body(npz->reader, &body, npz->shape, &content->sparse);
    body_free(&body);
    describe(content, "SciPy %s", layout.text);
    return ok;
}

static bool load_array(const Reader *reader, const Variable *variable, void *file, Content *content) {
    (void)file;
    const NpzMember *member = variable->handle;
    MemorySource memory = memory_source(held_span(&member->bytes), reader, NULL);
    return read_npy(&memory.source, reader, content);
}

// A fault in an array counts only if the array is needed.
static Variable variable_of(NpzMember *member) {
    Error ignored = {0};
    Reader reader = {.name = "", .error = &ignored};
    NpyHeader header;
    Span data;
    bool usable = split_member(&reader, member, &header, &data) && check_npy_header(&reader, &header, 2);
    return (Variable){member->name, usable ? header.size[0] : 0, usable ? header.size[1] : 0, member};
}

static bool is_sparse_part(const NpzMember *member) {
    static const char *const PARTS[] = {"data",    "indices", "indptr", "row",       "col", "coords",
                                        "offsets", "shape",   "format", "_is_array", NULL};
    return span_is_among(span_of(member->name.text), PARTS);
}

bool read_npz(const Reader *reader, NpzMember *members, Content *content) {
    Npz npz = {.reader = reader, .members = members};
    bool sparse = !content->sparse.rows && find_member(&npz, "data") &&
                  (find_member(&npz, "format") || find_member(&npz, "indptr") || find_member(&npz, "row"));
    Variables variables = {.load = load_array};
    bool ok = !sparse || read_sparse(&npz, content);
    for (NpzMember *member = members; ok && member; member = member->next)
        if (!sparse || !is_sparse_part(member))
            ok = add_variable(&variables, variable_of(member), reader->error);
    // Wanted as a vector, a file with a square matrix means what stands beside it.
    if (sparse && reader->vector_rows && content->sparse.rows == content->sparse.columns && variables.count)
        content_free(content);
    ok = ok && read_variables(reader, &variables, content);
    free(variables.variable);
    return ok;
}
