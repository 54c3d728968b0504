#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "solver/api/import.h"
#include "tests/unit/test.h"

enum { ROWS = 37, COLUMNS = 70, MOST_ENTRIES = 600 };
typedef enum { CANONICAL, REPEATED, SHUFFLED, ORDERS } Order;

// A matrix in a caller's form, and the same as a dense array.
typedef struct {
    cgsolve_sparse sparse;
    int64_t row[MOST_ENTRIES], column[MOST_ENTRIES];
    double values[MOST_ENTRIES], dense[ROWS][COLUMNS];
    bool stored[ROWS][COLUMNS];
} ImportCase;

static void store_index(const ImportCase *sample, void *array, cgsolve_index_type type, int64_t k,
                        int64_t index) {
    const int64_t wide = index + sample->sparse.index_base;
    const int32_t narrow = (int32_t)wide;
    if (type == CGSOLVE_INT64)
        memcpy((int64_t *)array + k, &wide, sizeof wide);
    else
        memcpy((int32_t *)array + k, &narrow, sizeof narrow);
}

static void add_entry(ImportCase *sample, int row, int column, double value) {
    cgsolve_sparse *sparse = &sample->sparse;
    const float narrow = (float)value;
    if (sparse->format == CGSOLVE_COO)
        store_index(sample, sample->row, sparse->row_type, sparse->nnz, row);
    store_index(sample, sample->column, sparse->column_type, sparse->nnz, column);
    if (sparse->value_type == CGSOLVE_FLOAT32)
        memcpy((float *)sample->values + sparse->nnz, &narrow, sizeof narrow);
    else
        sample->values[sparse->nnz] = value;
    sample->dense[row][column] += sparse->value_type == CGSOLVE_FLOAT32 ? narrow : value;
    sample->stored[row][column] = true;
    sparse->nnz++;
}

// Each bit of `form` makes one choice. The pattern is the same for every `factor`.
static void make_sample(ImportCase *sample, int form, Order order, double factor) {
    *sample = (ImportCase){.sparse = {.size = sizeof(cgsolve_sparse),
                                      .rows = ROWS,
                                      .columns = COLUMNS,
                                      .row = sample->row,
                                      .column = sample->column,
                                      .values = sample->values,
                                      .format = form & 1,
                                      .row_type = form >> 1 & 1,
                                      .column_type = form >> 2 & 1,
                                      .value_type = form >> 3 & 1,
                                      .index_base = form >> 4 & 1}};
    const bool coo = sample->sparse.format == CGSOLVE_COO;
    uint64_t state = (uint64_t)form;
    for (int i = 0; i <= ROWS; i++) {
        if (!coo)
            store_index(sample, sample->row, sample->sparse.row_type, i, sample->sparse.nnz);
        const int length = i % 9 < 2 || i == ROWS ? 0 : (int)(test_random(&state) % 15);
        for (int k = 0, column = 0; k < length; k++) {
            const int step = (int)(test_random(&state) % 4) + (order == CANONICAL);
            column = order == SHUFFLED ? (int)(test_random(&state) % COLUMNS) : column + step;
            add_entry(sample, coo && order == SHUFFLED ? (int)(test_random(&state) % ROWS) : i, column,
                      factor * test_uniform(&state));
        }
    }
}

static void *on_device(Device *device, const void *array) {
    void *copy = device_alloc(device, MOST_ENTRIES, sizeof(int64_t));
    device_upload(device, copy, array, MOST_ENTRIES * sizeof(int64_t));
    return copy;
}

static void check_equal(Device *device, const Csr *on_the_device, const ImportCase *sample) {
    Csr a;
    CHECK(csr_download(device, on_the_device, &a));
    int64_t k = 0;
    for (int i = 0; i < ROWS; i++) {
        CHECK(a.row_start[i] == k);
        for (int j = 0; j < COLUMNS; j++) {
            if (!sample->stored[i][j])
                continue;
            CHECK(k < a.nnz && a.column[k] == j && a.value[k] == sample->dense[i][j]);
            k++;
        }
    }
    CHECK(a.row_start[ROWS] == k && a.nnz == k);
    csr_free(&a);
}

static void check_form(Device *device, int form, Order order, cgsolve_memory memory) {
    ImportCase first, second;
    make_sample(&first, form, order, 1);
    make_sample(&second, form, order, -3);
    void *copies[] = {on_device(device, first.row), on_device(device, first.column),
                      on_device(device, first.values), on_device(device, second.values)};
    if (memory == CGSOLVE_GPU) {
        first.sparse.memory = memory;
        first.sparse.row = copies[0];
        first.sparse.column = copies[1];
        first.sparse.values = copies[2];
        second.sparse.values = copies[3];
    }
    Csr a;
    Import *import = import_create(device, &first.sparse, &a);
    CHECK(import);
    check_equal(device, &a, &first);
    device_copy(device, a.value, import_values(import, second.sparse.values, memory),
                (size_t)a.nnz * sizeof(double));
    check_equal(device, &a, &second);
    import_destroy(import);
    csr_device_free(device, &a);
    for (int i = 0; i < 4; i++)
        device_free(device, copies[i]);
}

TEST_ON_DEVICES(import_gives_the_same_csr_for_every_form) {
    for (int form = 0; form < 32; form++)
        for (int order = 0; order < ORDERS; order++)
            check_form(device, form, order, CGSOLVE_HOST);
}

TEST_ON_GPU(import_takes_every_form_from_device_memory) {
    for (int form = 0; form < 32; form++)
        check_form(device, form, form % ORDERS, CGSOLVE_GPU);
}

typedef struct {
    int32_t row[4];
    int64_t column[4];
    double values[4];
    cgsolve_sparse sparse;
} Tiny;

static void make_tiny(Tiny *tiny) {
    *tiny = (Tiny){{0, 2, 3, 4},
                   {0, 2, 1, 2},
                   {1, 2, 3, 4},
                   {sizeof(cgsolve_sparse), 3, 3, 4, tiny->row, tiny->column, tiny->values, CGSOLVE_CSR,
                    CGSOLVE_INT32, CGSOLVE_INT64, CGSOLVE_FLOAT64, 0, CGSOLVE_HOST}};
}

static void check_refused(Device *device, const cgsolve_sparse *sparse, Status status, const char *words) {
    Csr a;
    CHECK_THAT(!import_create(device, sparse, &a), "accepted: %s", words);
    CHECK_THAT(device->error.status == status && strstr(device->error.message, words), "wanted: %s", words);
    CHECK(!a.row_start);
    device->error = (Error){0};
}

#define CHECK_REFUSED(damage, status, words)                                                                 \
    (make_tiny(&t), (damage), check_refused(device, &t.sparse, status, words))

TEST_ON_DEVICES(import_names_malformed_arrays) {
    Tiny t;
    CHECK_REFUSED(t.row[2] = 1, STATUS_BAD_INPUT, "offsets decrease: row[2] is 1, after 2");
    CHECK_REFUSED(t.row[1] = INT32_MIN, STATUS_BAD_INPUT, "offsets decrease: row[1]");
    CHECK_REFUSED(t.row[0] = 1, STATUS_BAD_INPUT, "first row offset is 1");
    CHECK_REFUSED(t.row[1] = INT32_MAX, STATUS_BAD_INPUT, "don't match nnz: row[1]");
    CHECK_REFUSED(t.sparse.nnz = 5000, STATUS_BAD_INPUT, "don't match nnz: row[3] is 4");
    CHECK_REFUSED(t.column[1] = 3, STATUS_BAD_INPUT, "out of range: column[1] is 3");
    CHECK_REFUSED(t.column[2] = -1, STATUS_BAD_INPUT, "out of range: column[2] is -1");
    CHECK_REFUSED(t.column[3] = (1LL << 32) + 2, STATUS_BAD_INPUT, "column[3] is 4294967298");
    CHECK_REFUSED(t.sparse.format = CGSOLVE_COO, STATUS_BAD_INPUT, "out of range: row[2] is 3");
    CHECK_REFUSED(t.values[2] = NAN, STATUS_BAD_INPUT, "values[2] is NaN");
    CHECK_REFUSED((t.column[0] = 2, t.values[3] = -INFINITY), STATUS_BAD_INPUT, "values[3] is infinite");
    CHECK_REFUSED((t.column[0] = 2, t.values[0] = t.values[1] = DBL_MAX), STATUS_BAD_INPUT, "add up to inf");
}

TEST_ON_DEVICES(import_names_a_bad_description) {
    Tiny t;
    check_refused(device, NULL, STATUS_BAD_ARGUMENT, "matrix is NULL");
    CHECK_REFUSED(t.sparse.size = 0, STATUS_BAD_ARGUMENT, "CGSOLVE_INIT");
    CHECK_REFUSED(t.sparse.rows = -1, STATUS_BAD_ARGUMENT, "rows is -1");
    CHECK_REFUSED(t.sparse.columns = 1LL << 31, STATUS_BAD_ARGUMENT, "columns is 2147483648");
    CHECK_REFUSED(t.sparse.nnz = -4, STATUS_BAD_ARGUMENT, "nnz is -4");
    CHECK_REFUSED(t.sparse.index_base = 2, STATUS_BAD_ARGUMENT, "index_base is 2");
    CHECK_REFUSED(t.sparse.value_type = 7, STATUS_BAD_ARGUMENT, "value_type is 7");
    CHECK_REFUSED(t.sparse.memory = 7, STATUS_BAD_ARGUMENT, "memory is 7");
    CHECK_REFUSED(t.sparse.row = NULL, STATUS_BAD_ARGUMENT, "row array is NULL");
    CHECK_REFUSED(t.sparse.column = NULL, STATUS_BAD_ARGUMENT, "column array is NULL");
    CHECK_REFUSED(t.sparse.values = (char *)t.values + 4, STATUS_BAD_ARGUMENT, "isn't aligned");
    CHECK_REFUSED(t.sparse.memory = CGSOLVE_GPU, STATUS_BAD_ARGUMENT,
                  device->is_gpu ? "row array is in host memory" : "runs on the CPU");
}

TEST_ON_GPU(import_refuses_device_memory_given_as_the_hosts) {
    Tiny t;
    void *values = device_zeroed(device, 4, sizeof(double));
    CHECK_REFUSED(t.sparse.values = values, STATUS_BAD_ARGUMENT, "values array is in GPU memory");
    device_free(device, values);
}

TEST_ON_DEVICES(import_takes_a_matrix_without_entries) {
    const cgsolve_sparse nothing = {.size = sizeof nothing, .rows = 2, .columns = 5, .format = CGSOLVE_COO};
    int64_t row_start[3] = {1, 1, 1};
    Csr a;
    Import *import = import_create(device, &nothing, &a);
    CHECK(import && device_download(device, row_start, a.row_start, sizeof row_start));
    CHECK(a.nnz == 0 && row_start[0] == 0 && row_start[2] == 0);
    import_destroy(import);
    csr_device_free(device, &a);
}
