#include "solver/api/import.h"

#include <inttypes.h>
#include <stdlib.h>

#include "runtime/memory.h"
#include "runtime/primitives.h"
#include "solver/api/arguments.h"
#include "solver/api/ghost_columns.h"
#include "solver/api/import_loops.h"

struct Import {
    Device *device;
    int64_t given_count, nnz;       // before and after duplicates are merged
    Precision precision;            // of the caller's values, or of their parts
    bool given_complex, is_complex; // the caller's values, and ours
    void *source;                   // these two are as in Sorting, and NULL where the input was canonical
    int64_t *run_start;
    Halo *halo; // these two only for one rank's rows
    RowTurns turns;
    Faults *faults;
    void *uploaded; // these two belong to import_values()
    double *gathered;
};

static const Faults NO_FAULTS = {INT64_MAX, INT64_MAX, INT64_MAX, INT64_MAX, INT64_MAX};

static size_t index_bytes(cgsolve_index_type type) {
    return type == CGSOLVE_INT64 ? sizeof(int64_t) : sizeof(int32_t);
}

static Precision value_precision(const cgsolve_sparse *input) {
    const bool single = input->value_type == CGSOLVE_FLOAT32 || input->value_type == CGSOLVE_COMPLEX64;
    return single ? PRECISION_SINGLE : PRECISION_DOUBLE;
}

static size_t given_value_bytes(const Import *import) {
    return precision_bytes(import->precision) << import->given_complex;
}

static int64_t row_array_length(const cgsolve_sparse *input) {
    return input->format == CGSOLVE_COO ? input->nnz : input->rows + 1;
}

static bool check_field(Error *error, const char *name, int64_t value, int64_t most) {
    return check_range(error, "the matrix's ", name, value, most);
}

static bool check_description(Device *device, const cgsolve_sparse *given, bool has_values,
                              cgsolve_sparse *input) {
    Error *error = &device->error;
    if (!given)
        return fail(error, STATUS_BAD_ARGUMENT, "the matrix is NULL");
    const size_t first_size = offsetof(cgsolve_sparse, memory) + sizeof given->memory;
    return read_sized(input, sizeof *input, given, first_size, "cgsolve_sparse", error) &&
           check_field(error, "rows", input->rows, MAX_DIMENSION) &&
           check_field(error, "columns", input->columns, device->ranks ? INT64_MAX : MAX_DIMENSION) &&
           check_field(error, "nnz", input->nnz, INT64_MAX / 64) &&
           check_field(error, "format", (int)input->format, CGSOLVE_COO) &&
           check_field(error, "row_type", (int)input->row_type, CGSOLVE_INT64) &&
           check_field(error, "column_type", (int)input->column_type, CGSOLVE_INT64) &&
           check_field(error, "value_type", (int)input->value_type, CGSOLVE_COMPLEX64) &&
           check_field(error, "index_base", input->index_base, 1) &&
           check_array(device, "the matrix's row array", input->row, row_array_length(input),
                       index_bytes(input->row_type), input->memory) &&
           check_array(device, "the matrix's column array", input->column, input->nnz,
                       index_bytes(input->column_type), input->memory) &&
           check_array(device, "the matrix's values array", input->values, has_values ? input->nnz : 0,
                       precision_bytes(value_precision(input)), input->memory);
}

static bool needs_upload(const Device *device, cgsolve_memory memory) {
    return device->is_gpu && memory == CGSOLVE_HOST;
}

// The caller's array where the device can read it. An upload goes to *room, allocated here if it is NULL.
static const void *within_reach(Device *device, const void *array, int64_t count, size_t size,
                                cgsolve_memory memory, void **room) {
    if (!needs_upload(device, memory))
        return array;
    if (!*room)
        *room = device_alloc(device, count, size);
    device_upload(device, *room, array, (size_t)count * size);
    return *room;
}

// Waits, and returns whether `faults` can be trusted.
static bool fetch_faults(Import *import, Faults *faults) {
    return device_download(import->device, faults, import->faults, sizeof *faults);
}

// One of the indices, as the caller wrote it.
static int64_t fetch_index(Device *device, Indices indices, int64_t k) {
    int64_t wide = 0;
    int32_t narrow = 0;
    if (indices.wide)
        device_download(device, &wide, (const int64_t *)indices.data + k, sizeof wide);
    else
        device_download(device, &narrow, (const int32_t *)indices.data + k, sizeof narrow);
    return indices.wide ? wide : narrow;
}

static bool refuse_offset(Device *device, const Pattern *pattern, int64_t at) {
    const int64_t offset = fetch_index(device, pattern->row, at), base = pattern->row.base;
    if (at == 0 && offset != base)
        return fail(&device->error, STATUS_BAD_INPUT,
                    "the first row offset is %" PRId64 ", but must equal the index base, %" PRId64, offset,
                    base);
    const int64_t previous = fetch_index(device, pattern->row, max64(at - 1, 0));
    if (offset < previous)
        return fail(&device->error, STATUS_BAD_INPUT,
                    "the row offsets decrease: row[%" PRId64 "] is %" PRId64 ", after %" PRId64, at, offset,
                    previous);
    return fail(&device->error, STATUS_BAD_INPUT,
                "the row offsets don't match nnz: row[%" PRId64 "] is %" PRId64 ", but with %" PRId64
                " entries they must end at %" PRId64,
                at, offset, pattern->matrix.nnz, pattern->matrix.nnz + base);
}

static bool refuse_index(Device *device, const char *name, Indices indices, int64_t at, int32_t count) {
    const int64_t index = fetch_index(device, indices, at);
    return fail(&device->error, STATUS_BAD_INPUT,
                "a %s index is out of range: %s[%" PRId64 "] is %" PRId64 ", but the matrix has %" PRId32
                " %ss, counted from %" PRId64,
                name, name, at, index, count, name, indices.base);
}

// Offsets that disagree with nnz mean that the other arrays may be shorter than it says, so they go first.
static bool take_offsets(Import *import, const Pattern *pattern) {
    Faults faults;
    import_offsets(import->device, (int64_t)pattern->matrix.rows + 1, *pattern);
    return fetch_faults(import, &faults) &&
           (faults.offset == INT64_MAX || refuse_offset(import->device, pattern, faults.offset));
}

static bool has_wide_source(const Import *import) {
    return import->given_count > INT32_MAX;
}

static void sort_entries(Import *import, const Pattern *pattern, Csr *a) {
    Device *device = import->device;
    const int32_t rows = a->rows, columns = a->columns;
    const int64_t count = a->nnz;
    Sorting work = {.pattern = *pattern,
                    .count = count,
                    .column_bits = key_bits_for(columns),
                    .wide_source = has_wide_source(import)};
    const size_t source_bytes = work.wide_source ? sizeof(int64_t) : sizeof(int32_t);
    work.keys = device_alloc(device, count, sizeof *work.keys);
    work.source = import->source = device_alloc(device, count, source_bytes);
    import_keys(device, count, work);
    csr_device_free(device, a);
    *a = (Csr){0};
    sort_by_key(device, work.keys, key_bits_for(rows) + work.column_bits, work.source, source_bytes, count);

    work.runs_before = device_alloc(device, count + 1, sizeof *work.runs_before);
    import_mark_runs(device, count + 1, work);
    exclusive_scan64(device, work.runs_before, count + 1);
    if (device_ok(device) &&
        device_download(device, &import->nnz, work.runs_before + count, sizeof import->nnz) &&
        csr_device_alloc_like(device, a,
                              (Csr){rows, columns, import->nnz, .is_complex = import->is_complex})) {
        if (import->nnz < count)
            work.run_start = import->run_start = device_alloc(device, import->nnz + 1, sizeof(int64_t));
        work.pattern.matrix = *a;
        import_merge_runs(device, count + 1, work);
        import_sorted_offsets(device, (int64_t)rows + 1, work);
    }
    device_free_each(device, work.runs_before, work.keys);
}

static void take_entries(Import *import, const Pattern *pattern, Csr *a) {
    Device *device = import->device;
    if (pattern->coo)
        import_coo_entries(device, a->nnz, *pattern);
    else
        import_csr_entries(device, divide_up(a->nnz, pattern->per_turn), *pattern);
    Faults faults;
    if (!fetch_faults(import, &faults))
        return;
    if (faults.row != INT64_MAX)
        refuse_index(device, "row", pattern->row, faults.row, a->rows);
    else if (faults.column != INT64_MAX)
        refuse_index(device, "column", pattern->column, faults.column, a->columns);
    else if (faults.disorder != INT64_MAX)
        sort_entries(import, pattern, a);
    else if (pattern->coo)
        import_coo_offsets(device, (int64_t)a->rows + 1, *pattern);
}

static void take_ghost_columns(Import *import, const cgsolve_sparse *input, Pattern *pattern, Csr *a) {
    import->halo = find_ghost_columns(import->device, input, a->column);
    if (import->halo)
        a->columns = pattern->matrix.columns = import->halo->own + import->halo->ghosts;
    pattern->column = (Indices){.data = a->column};
}

static void take_pattern(Import *import, const cgsolve_sparse *input, Csr *a) {
    Device *device = import->device;
    Pattern pattern = {.row = {NULL, input->index_base, input->row_type == CGSOLVE_INT64},
                       .column = {NULL, input->index_base, input->column_type == CGSOLVE_INT64},
                       .coo = input->format == CGSOLVE_COO,
                       .matrix = *a,
                       .faults = import->faults,
                       .per_turn = entries_per_turn(device)};
    // Indices in CSR's own form are uploaded straight to their place. Other columns borrow that of the
    // values.
    const bool own_offsets = !pattern.coo && pattern.row.wide && input->index_base == 0;
    const bool own_columns = !pattern.column.wide && input->index_base == 0;
    void *row_room = own_offsets ? a->row_start : NULL;
    void *column_room = own_columns ? (void *)a->column : (void *)a->value;

    pattern.row.data = within_reach(device, input->row, row_array_length(input), index_bytes(input->row_type),
                                    input->memory, &row_room);
    if (pattern.coo || take_offsets(import, &pattern)) {
        if (device->ranks)
            take_ghost_columns(import, input, &pattern, a);
        else
            pattern.column.data = within_reach(device, input->column, input->nnz,
                                               index_bytes(input->column_type), input->memory, &column_room);
        take_entries(import, &pattern, a);
    }
    if (!own_offsets)
        device_free(device, row_room);
}

static bool keeps_values(const Import *import) {
    return !import->source && import->precision == PRECISION_DOUBLE &&
           import->given_complex == import->is_complex;
}

static const void *given_values(Import *import, const void *values, cgsolve_memory memory, void **room) {
    return within_reach(import->device, values, import->given_count, given_value_bytes(import), memory, room);
}

static ValueGathering gathering(const Import *import, const void *given, double *value) {
    return (ValueGathering){.given = given,
                            .precision = import->precision,
                            .given_complex = import->given_complex,
                            .is_complex = import->is_complex,
                            .source = {import->source, 0, has_wide_source(import)},
                            .run_start = import->run_start,
                            .value = value};
}

static void gather_values(Import *import, const void *given, double *value) {
    import_gather(import->device, import->nnz << import->is_complex, gathering(import, given, value));
}

// The place of the first of `values` (on the device) that isn't finite, or INT64_MAX.
static int64_t first_not_finite(Import *import, ValueGathering values, int64_t count) {
    Faults faults;
    values.faults = import->faults;
    device_upload(import->device, import->faults, &NO_FAULTS, sizeof NO_FAULTS);
    import_find_not_finite(import->device, count, values);
    return fetch_faults(import, &faults) ? faults.value : INT64_MAX;
}

static void take_values(Import *import, const cgsolve_sparse *input, Csr *a) {
    void *place = a->value;
    const void *given =
        given_values(import, input->values, input->memory, keeps_values(import) ? &place : &import->uploaded);
    if (given != a->value)
        gather_values(import, given, a->value);
    const ValueGathering ours = {.given = a->value, .given_complex = a->is_complex};
    if (first_not_finite(import, ours, a->nnz) != INT64_MAX)
        import_refuse_values(import, input->values, input->memory);
    import_release_values(import);
}

// The tiles take the place of the CSR arrays, but the coded columns need room.
void require_room_for_system(Device *device, const cgsolve_sparse *input) {
    if (!input || input->size < sizeof *input || input->rows < 0 || input->rows > INT32_MAX ||
        input->nnz < 0 || input->nnz > INT64_MAX / 64)
        return; // the import names these faults
    const size_t nnz = (size_t)input->nnz, rows = (size_t)input->rows;
    const size_t value = sizeof(double) << is_complex_type(input->value_type);
    device_require(device, (value + 4) * nnz + nnz / 2 + 10 * value * rows, "this system");
}

static Import *import_matrix(Device *device, const cgsolve_sparse *given, bool has_values,
                             bool complex_vectors, Csr *a) {
    cgsolve_sparse input = {0};
    *a = (Csr){0};
    if (!device_ok(device) || !check_description(device, given, has_values, &input))
        return NULL;
    Import *import = host_zeroed(&device->error, 1, sizeof *import);
    if (!import)
        return NULL;
    import->device = device;
    import->given_count = import->nnz = input.nnz;
    import->precision = value_precision(&input);
    import->faults = device_uploaded(device, &NO_FAULTS, 1, sizeof NO_FAULTS);
    import->given_complex = is_complex_type(input.value_type);
    import->is_complex = import->given_complex || complex_vectors;
    const Csr shape = {(int32_t)input.rows, device->ranks ? 0 : (int32_t)input.columns, input.nnz,
                       .is_complex = import->is_complex};
    if (csr_device_alloc_like(device, a, shape))
        take_pattern(import, &input, a);
    if (device_ok(device) && has_values)
        take_values(import, &input, a);
    if (device_ok(device) && import->halo)
        import->turns = put_ghosts_last(device, import->halo, a);
    if (device_ok(device))
        return import;
    csr_device_free(device, a);
    *a = (Csr){0};
    import_destroy(import);
    return NULL;
}

Import *import_create(Device *device, const cgsolve_sparse *input, Csr *a) {
    return import_matrix(device, input, true, false, a);
}

Import *import_for_vectors(Device *device, const cgsolve_sparse *input, bool complex_vectors, Csr *a) {
    return import_matrix(device, input, true, complex_vectors, a);
}

Import *import_pattern(Device *device, const cgsolve_sparse *input, Csr *a) {
    return import_matrix(device, input, false, false, a);
}

void import_destroy(Import *import) {
    if (!import)
        return;
    import_release_values(import);
    device_free_each(import->device, import->source, import->run_start, import->faults, import->turns.turns);
    halo_destroy(import->halo);
    free(import);
}

Halo *import_take_halo(Import *import) {
    Halo *halo = import->halo;
    import->halo = NULL;
    return halo;
}

const double *import_values(Import *import, const void *values, cgsolve_memory memory) {
    if (!check_array(import->device, "the values array", values, import->given_count,
                     precision_bytes(import->precision), memory))
        return NULL;
    const void *given = given_values(import, values, memory, &import->uploaded);
    const bool is_aligned = (uintptr_t)given % given_value_bytes(import) == 0; // a GPU loads whole pairs
    if (keeps_values(import) && import->turns.count == 0 && is_aligned)
        return given;
    if (!import->gathered)
        import->gathered =
            device_alloc(import->device, import->nnz << import->is_complex, sizeof *import->gathered);
    gather_values(import, given, import->gathered);
    turn_values(import->device, import->turns,
                (Csr){.value = import->gathered, .is_complex = import->is_complex});
    return import->gathered;
}

GivenValues import_given_values(const Import *import) {
    return (GivenValues){import->given_count, given_value_bytes(import)};
}

const double *import_batch_values(Import *import, const void *values, int64_t systems,
                                  cgsolve_memory memory) {
    Device *device = import->device;
    import_release_values(import);
    const void *given = within_reach(device, values, systems * import->given_count,
                                     precision_bytes(import->precision), memory, &import->uploaded);
    if (keeps_values(import))
        return given;
    import->gathered = device_alloc(device, systems * import->nnz, sizeof *import->gathered);
    import_gather_batch(
        device, systems * import->nnz,
        (BatchGathering){gathering(import, given, import->gathered), import->given_count, import->nnz});
    return import->gathered;
}

void import_release_values(Import *import) {
    device_free_each(import->device, import->uploaded, import->gathered);
    import->uploaded = NULL;
    import->gathered = NULL;
}

void import_refuse_values(Import *import, const void *values, cgsolve_memory memory) {
    Device *device = import->device;
    const char *given = given_values(import, values, memory, &import->uploaded);
    const int64_t at = first_not_finite(import, gathering(import, given, NULL), import->given_count);
    if (at == INT64_MAX) {
        fail(&device->error, STATUS_BAD_INPUT, "duplicate entries of the matrix add up to infinity");
        return;
    }
    union {
        double wide[2];
        float narrow[2];
    } value = {0};
    const size_t size = given_value_bytes(import);
    device_download(device, &value, given + (size_t)at * size, size);
    const bool is_nan =
        isnan(load_real(&value, import->precision, 0)) || isnan(load_real(&value, import->precision, 1));
    fail(&device->error, STATUS_BAD_INPUT, "a value of the matrix isn't finite: values[%" PRId64 "] is %s",
         at,
         is_nan                  ? "NaN"
         : import->given_complex ? "infinite in magnitude"
                                 : "infinite");
}
