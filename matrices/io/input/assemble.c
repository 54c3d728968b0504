#include "matrices/io/input/assemble.h"

#include "matrices/io/text/complex_text.h"
#include "matrices/search.h"
#include "matrices/team.h"

enum { GRAIN = 1 << 16 };

// Rows cost memory even when empty, so a few bytes must not be able to ask for billions.
bool check_density(const Reader *reader, FileShape shape, int64_t entries) {
    int64_t allowed = max64(FREE_DIMENSION + MAX_ROWS_AN_ENTRY * entries, reader->vector_rows);
    return (shape.rows <= allowed && shape.columns <= allowed) ||
           refuse(reader, shape.line,
                  "the size is %" PRId64 " x %" PRId64 ", but with only %" PRId64
                  " entries nearly all rows or "
                  "columns would be empty; check the size and the indices",
                  shape.rows, shape.columns, entries);
}

bool refuse_unequal_pair(const Reader *reader, int64_t line, Mirror mirror, WidePosition at, Complex upper,
                         Complex lower) {
    char above[COMPLEX_ROOM + 1], below[COMPLEX_ROOM + 1];
    const bool real = imaginary_part(upper) == 0 && imaginary_part(lower) == 0;
    *(real ? write_double(above, real_part(upper)) : write_complex(above, upper, 'i')) = '\0';
    *(real ? write_double(below, real_part(lower)) : write_complex(below, lower, 'i')) = '\0';
    return refuse(reader, line,
                  "the header says %s, but both triangles are stored and they disagree: entry (%" PRId64
                  ", %" PRId64 ") "
                  "is %s and (%" PRId64 ", %" PRId64
                  ") is %s; store one triangle, or declare the matrix 'general'",
                  mirror == MIRROR_SKEW        ? "skew-symmetric"
                  : mirror == MIRROR_HERMITIAN ? "Hermitian"
                                               : "symmetric",
                  at.row + 1, at.column + 1, above, at.column + 1, at.row + 1, below);
}

void warn_of_pairs(const Reader *reader, int64_t pairs) {
    if (pairs > 0)
        warn_about(reader, 0,
                   "both triangles are stored, though the header promises one; each of the %" PRId64
                   " matching pairs counts once",
                   pairs);
}

static bool refuse_pair(const Reader *reader, const Body *body, const Csr *a, Mirror mirror, int64_t k) {
    int32_t i = row_holding(a->row_start, a->rows, k), j = a->column[k];
    return refuse_unequal_pair(reader, line_of_entry(body, i, j), mirror, (WidePosition){i, j},
                               csr_value(a, k), scalar_at(a, j, i));
}

typedef struct {
    int64_t pairs, singles; // off the diagonal
    int64_t first_conflict; // an entry above it, or nnz
} Pairing;

// Where an upper entry equals the image of the lower up to rounding, it becomes that image exactly.
static Pairing match_pairs(const Csr *a, Mirror mirror, int threads) {
    int64_t pairs = 0, off_diagonal = 0, conflict = a->nnz;
#pragma omp parallel for num_threads(team_granted(threads, a->nnz, GRAIN)) schedule(dynamic, 1024)              \
    reduction(+ : pairs, off_diagonal) reduction(min : conflict)
    for (int32_t i = 0; i < a->rows; i++) {
        for (int64_t k = a->row_start[i]; k < a->row_start[i + 1]; k++) {
            off_diagonal += a->column[k] != i;
            const int64_t lower = a->column[k] > i ? find_entry(a, a->column[k], i) : -1;
            if (lower < 0)
                continue;
            pairs++;
            const Complex image = mirror_image(mirror, csr_value(a, lower));
            if (matches_image(csr_value(a, k), image))
                set_value(a->value, a->is_complex, k, image);
            else
                conflict = min64(conflict, k);
        }
    }
    return (Pairing){pairs, off_diagonal - 2 * pairs, conflict};
}

// Overwrites the triplets, of which there are at least a->nnz.
static void list_each_pair_once(const Csr *a, Triplets *entries) {
    entries->count = 0;
    for (int32_t i = 0; i < a->rows; i++) {
        for (int64_t k = a->row_start[i]; k < a->row_start[i + 1]; k++) {
            if (a->column[k] > i && find_entry(a, a->column[k], i) >= 0)
                continue;
            entries->row[entries->count] = i;
            entries->column[entries->count] = a->column[k];
            set_triplet_value(entries, entries->count++, csr_value(a, k));
        }
    }
}

static bool build(const Reader *reader, Body *body, FileShape shape, Csr *a) {
    return triplets_to_csr(&body->entries, (int32_t)shape.rows, (int32_t)shape.columns, shape.mirror,
                           reader->threads, a, reader->error);
}

static bool build_from_both_triangles(const Reader *reader, Body *body, FileShape shape, Csr *a) {
    if (!triplets_copy_to_csr(body->entries, (int32_t)shape.rows, (int32_t)shape.columns, reader->threads, a,
                              reader->error))
        return false;
    Pairing found = match_pairs(a, shape.mirror, reader->threads);
    if (found.first_conflict < a->nnz)
        return refuse_pair(reader, body, a, shape.mirror, found.first_conflict);
    warn_of_pairs(reader, found.pairs);
    if (found.singles == 0)
        return true;
    list_each_pair_once(a, &body->entries);
    csr_free(a);
    return build(reader, body, shape, a);
}

bool check_sums(const Reader *reader, const CsrPart *part) {
    const Csr *a = &part->own;
    const int64_t count = csr_value_count(a);
    int64_t first = count;
#pragma omp parallel for num_threads(team_granted(reader->threads, a->nnz, GRAIN)) reduction(min : first)
    for (int64_t k = 0; k < count; k++)
        if (!isfinite(a->value[k]))
            first = min64(first, k);
    first /= value_parts(a->is_complex);
    return first == a->nnz || refuse(reader, 0,
                                     "the duplicates of entry (%" PRId64 ", %" PRId64
                                     ") add up to a value too large for double precision; rescale "
                                     "the system",
                                     part->first_row + row_holding(a->row_start, a->rows, first) + 1,
                                     part_column(part, first) + 1);
}

bool assemble_body(const Reader *reader, Body *body, FileShape shape, Csr *a) {
    bool both = has_both_triangles(body, shape);
    int64_t given = shape.mirror == MIRROR_NONE ? body->entries.count : -1;
    bool ok = check_density(reader, shape, body->entries.count) &&
              (both ? build_from_both_triangles(reader, body, shape, a) : build(reader, body, shape, a)) &&
              (a->nnz == given || check_sums(reader, &(CsrPart){.own = *a}));
    if (!ok)
        csr_free(a);
    return ok;
}
