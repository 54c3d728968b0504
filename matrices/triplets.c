// Each thread owns a range of rows and visits only the blocks of triplets that touch it. That needs no
// atomics and keeps the given order within a row, so a file sorted by column yields sorted rows.
#include "matrices/triplets.h"

#include "matrices/rows.h"
#include "matrices/team.h"
#include "runtime/memory.h"

#include <stdlib.h>
#include <string.h>

enum { BLOCK = 2048, GRAIN = 1 << 16 };

bool triplets_reserve_values(Triplets *entries, int64_t capacity, Error *error) {
    double *value = host_resize(error, entries->value, capacity, value_bytes(entries->is_complex));
    if (!value)
        return false;
    entries->value = value;
    entries->capacity = capacity;
    return true;
}

static bool resize_indices(int32_t **indices, int64_t capacity, Error *error) {
    int32_t *resized = host_resize(error, *indices, capacity, sizeof *resized);
    if (resized)
        *indices = resized;
    return resized != NULL;
}

bool triplets_reserve(Triplets *entries, int64_t capacity, Error *error) {
    return resize_indices(&entries->row, capacity, error) &&
           resize_indices(&entries->column, capacity, error) &&
           triplets_reserve_values(entries, capacity, error);
}

bool triplets_reserve_wide(Triplets *entries, int64_t capacity, Error *error) {
    WidePosition *wide = host_resize(error, entries->wide, capacity, sizeof *wide);
    if (wide)
        entries->wide = wide;
    return wide && triplets_reserve_values(entries, capacity, error);
}

bool triplets_widen(Triplets *entries, Error *error) {
    double *pairs = host_resize(error, entries->value, entries->capacity, value_bytes(true));
    if (!pairs)
        return false;
    for (int64_t k = entries->count - 1; k >= 0; k--)
        set_value(pairs, true, k, pairs[k]);
    entries->value = pairs;
    entries->is_complex = true;
    return true;
}

void triplets_free(Triplets *entries) {
    free(entries->wide);
    free(entries->row);
    free(entries->column);
    free(entries->value);
    *entries = (Triplets){0};
}

typedef struct {
    int32_t first, end;
} RowRange;

// The triplets as given, or their mirror images.
typedef struct {
    const int32_t *row, *column;
    const double *value;
    int64_t count;
    Mirror mirror;     // MIRROR_NONE for the first
    RowRange *touched; // by each block
} TripletView;

// Fills in view->touched. Returns whether the rows never decrease.
static bool find_row_ranges(const TripletView *view, int team) {
    int disorder = 0;
#pragma omp parallel for num_threads(threads_granted(team, view->count)) reduction(| : disorder)
    for (int64_t start = 0; start < view->count; start += BLOCK) {
        const int32_t *row = view->row + start;
        int length = (int)min64(BLOCK, view->count - start);
        int32_t low = row[0], high = row[0];
        disorder |= start > 0 && row[0] < row[-1];
#pragma omp simd reduction(min : low) reduction(max : high) reduction(| : disorder)
        for (int k = 1; k < length; k++) {
            low = row[k] < low ? row[k] : low;
            high = row[k] > high ? row[k] : high;
            disorder |= row[k] < row[k - 1];
        }
        view->touched[start / BLOCK] = (RowRange){low, high + 1};
    }
    return !disorder;
}

// Lists the entries of the block at `start` that lie in `owned`, without a branch to mispredict.
static int select_owned(const TripletView *view, int64_t start, RowRange owned, uint16_t chosen[BLOCK]) {
    RowRange touched = view->touched[start / BLOCK];
    if (touched.first >= owned.end || touched.end <= owned.first)
        return 0;
    const int32_t *row = view->row + start, *column = view->column + start;
    int length = (int)min64(BLOCK, view->count - start), count = 0;
    uint32_t width = (uint32_t)(owned.end - owned.first);
    for (int k = 0; k < length; k++) {
        chosen[count] = (uint16_t)k;
        count += (uint32_t)(row[k] - owned.first) < width;
    }
    if (view->mirror == MIRROR_NONE)
        return count;
    int kept = 0;
    for (int c = 0; c < count; c++) {
        chosen[kept] = chosen[c];
        kept += row[chosen[c]] != column[chosen[c]];
    }
    return kept;
}

static void count_owned(const TripletView *view, RowRange owned, int64_t *length) {
    uint16_t chosen[BLOCK];
    for (int64_t start = 0; start < view->count; start += BLOCK)
        for (int c = 0, count = select_owned(view, start, owned, chosen); c < count; c++)
            length[view->row[start + chosen[c]]]++;
}

static void place_owned(const TripletView *view, RowRange owned, int64_t *next, const Csr *a) {
    uint16_t chosen[BLOCK];
    for (int64_t start = 0; start < view->count; start += BLOCK) {
        for (int c = 0, count = select_owned(view, start, owned, chosen); c < count; c++) {
            int64_t from = start + chosen[c], to = next[view->row[from]]++;
            a->column[to] = view->column[from];
            set_value(a->value, a->is_complex, to,
                      mirror_image(view->mirror, get_value(view->value, a->is_complex, from)));
        }
    }
}

static void count_rows(const TripletView *views, int view_count, int team, Csr *a) {
#pragma omp parallel for num_threads(threads_granted(team, 4 * views->count))
    for (int part = 0; part < team; part++) {
        RowRange owned = {(int32_t)share_start(a->rows, part, team),
                          (int32_t)share_start(a->rows, part + 1, team)};
        memset(a->row_start + 1 + owned.first, 0, (size_t)(owned.end - owned.first) * sizeof *a->row_start);
        for (int s = 0; s < view_count; s++)
            count_owned(&views[s], owned, a->row_start + 1);
    }
    a->nnz = offsets_from_lengths(a->row_start, a->rows, team);
}

// The offsets serve as cursors, which leaves each at its row's end: they are shifted back afterwards.
static void place_rows(const TripletView *views, int view_count, int team, RowRange *shares, const Csr *a) {
    for (int part = 0; part < team; part++)
        shares[part] = (RowRange){balanced_row(a, part, team), balanced_row(a, part + 1, team)};
#pragma omp parallel for num_threads(threads_granted(team, 4 * a->nnz))
    for (int part = 0; part < team; part++) {
        RowRange owned = shares[part];
        if (owned.first == owned.end)
            continue;
        int64_t *offsets = a->row_start + owned.first, first_offset = offsets[0];
        for (int s = 0; s < view_count; s++)
            place_owned(&views[s], owned, a->row_start, a);
        memmove(offsets + 1, offsets, (size_t)(owned.end - owned.first - 1) * sizeof *offsets);
        offsets[0] = first_offset;
    }
}

static bool scatter(const TripletView *views, int view_count, int team, Csr *a, Error *error) {
    count_rows(views, view_count, team, a);
    RowRange *shares = host_alloc(error, team, sizeof *shares);
    size_t bytes = (size_t)a->nnz * (sizeof *a->column + value_bytes(a->is_complex));
    bool ok = shares && host_require(error, bytes, "the matrix") &&
              (a->column = host_alloc(error, a->nnz, sizeof *a->column)) &&
              (a->value = host_alloc(error, a->nnz, value_bytes(a->is_complex)));
    if (ok)
        place_rows(views, view_count, team, shares, a);
    free(shares);
    return ok;
}

// Triplets in row order are CSR already, but for the offsets.
static void adopt(Triplets *entries, int team, Csr *a) {
    const int32_t *row = entries->row;
    int64_t count = entries->count;
#pragma omp parallel for num_threads(threads_granted(team, count))
    for (int64_t k = 0; k <= count; k++) {
        int64_t last = k < count ? row[k] : a->rows;
        for (int64_t i = k > 0 ? row[k - 1] + 1 : 0; i <= last; i++)
            a->row_start[i] = k;
    }
    a->nnz = count;
    a->column = entries->column;
    a->value = entries->value;
    entries->column = NULL;
    entries->value = NULL;
}

static bool starts_above_diagonal(const Triplets *entries) {
    for (int64_t k = 0; k < entries->count; k++)
        if (entries->row[k] != entries->column[k])
            return entries->row[k] < entries->column[k];
    return false;
}

static bool group_by_row(Triplets *entries, bool may_adopt, Mirror mirror, int team, Csr *a, Error *error) {
    int64_t blocks = divide_up(entries->count, BLOCK);
    RowRange *touched = host_alloc(error, 2 * blocks, sizeof *touched);
    if (!touched)
        return false;
    TripletView given = {entries->row, entries->column, entries->value, entries->count, MIRROR_NONE, touched};
    TripletView image = {entries->column, entries->row, entries->value,
                         entries->count,  mirror,       touched + blocks};
    bool in_row_order = find_row_ranges(&given, team), ok = true;
    if (mirror != MIRROR_NONE) {
        find_row_ranges(&image, team);
        // The lower triangle goes first, so that rows come out sorted.
        bool upper = starts_above_diagonal(entries);
        ok = scatter((TripletView[]){upper ? image : given, upper ? given : image}, 2, team, a, error);
    } else if (may_adopt && in_row_order && entries->count > 0) {
        adopt(entries, team, a);
    } else {
        ok = scatter(&given, 1, team, a, error);
    }
    free(touched);
    return ok;
}

static bool assemble(Triplets *entries, bool consume, Mirror mirror, int threads, Csr *a, Error *error) {
    int team = team_size(threads, entries->count, GRAIN);
    a->is_complex = entries->is_complex;
    a->row_start = host_alloc(error, (int64_t)a->rows + 1, sizeof *a->row_start);
    bool ok = a->row_start && group_by_row(entries, consume, mirror, team, a, error);
    if (consume)
        triplets_free(entries);
    ok = ok && sort_and_merge_rows(a, team, error);
    if (!ok)
        csr_free(a);
    return ok;
}

bool triplets_to_csr(Triplets *entries, int32_t rows, int32_t columns, Mirror mirror, int threads, Csr *a,
                     Error *error) {
    *a = (Csr){.rows = rows, .columns = columns};
    return assemble(entries, true, mirror, threads, a, error);
}

bool triplets_copy_to_csr(Triplets entries, int32_t rows, int32_t columns, int threads, Csr *a,
                          Error *error) {
    *a = (Csr){.rows = rows, .columns = columns};
    return assemble(&entries, false, MIRROR_NONE, threads, a, error);
}
