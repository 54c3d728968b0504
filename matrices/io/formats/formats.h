// The parsers. Each fills in a zeroed Content, which its caller frees whether or not it succeeds.
#pragma once

#include "matrices/dense.h"
#include "matrices/io/ranks/requests.h"
#include "matrices/mmio.h"

// A file holds either a sparse matrix or a dense one, and perhaps right-hand sides.
typedef struct {
    Csr sparse;
    Dense dense;
    Dense rhs;
    SharedObject shared, shared_rhs; // in place of those, where ranks hold them
    int64_t size_line;               // 0 where there is none
    char format[128];                // in words
    bool ambiguous;                  // a warning tells of a choice that could have gone the other way
} Content;

void content_free(Content *content);

// The size of its matrix, wherever that is held. It has no rows where there is none.
SharedObject content_size(const Content *content);

// Appends to the format in words.
void describe(Content *content, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Each leaves only that form in the content. Columns are refused unless they have the wanted length.
bool content_make_sparse(const Reader *reader, Content *content);
bool content_make_columns(const Reader *reader, int64_t rows, Content *content);

// Makes `b` the right-hand side of the content's sparse matrix, or warns that it doesn't fit. `reader` is
// b's.
bool content_attach_rhs(const Reader *reader, Content *content, Content *b);

// Tells the format from the bytes, and reads it.
bool read_content(Source *source, const Reader *reader, Content *content);

// Refuses what is recognisably not a matrix that we can read. Returns true otherwise.
bool check_supported(const Reader *reader, Span start);

// A zip archive through its unpacker, or a tar archive where that is NULL.
bool read_bundle(Source *source, Unpacker *zip, const Reader *reader, Content *content);

bool is_npy(Span start);
bool read_npy(Source *source, const Reader *reader, Content *content);

bool is_matlab(Span start);
bool read_matlab(Source *source, const Reader *reader, Content *content);

// Reads a MAT-file to its end. Counts its variables, or gives 0 for version 7.3.
bool check_mat_elements(Source *source, const Reader *reader, int64_t *count);

bool is_petsc_binary(Span start);
bool read_petsc_binary(Source *source, const Reader *reader, Span start, Content *content);

bool is_petsc_text(Span start);
bool read_petsc_text(Text *text, Content *content);

// hypre's files have no signature, so each test takes only what could be nothing else. The matrix's looks at
// the first two lines of numbers. The others get a table's values, line after line.
bool is_hypre_matrix(const Text *text);
bool is_hypre_vector(const Reader *reader, const Triplets *table);
bool is_hypre_csr(const Triplets *table);
bool read_hypre_matrix(Text *text, Content *content);
bool read_hypre_vector(const Reader *reader, const Triplets *table, Content *content);
bool read_hypre_csr(const Reader *reader, const Triplets *table, Content *content);

bool is_harwell_boeing(Span start);
bool read_harwell_boeing(Text *text, Content *content);

// AMGX's extension of Matrix Market: a comment that announces more data after the entries.
typedef struct {
    bool present, base0, diagonal, rhs, solution;
    int64_t block[2];
} AmgxHeader;

// A line of words above a table.
typedef struct {
    int64_t line; // 0 if there is none
    int64_t fields;
    char separator;
    bool quoted;         // from its first field on
    Excerpt first, last; // of its fields
    int64_t row_numbers; // the field that is named like "index"; -1 if none is
} Heading;

// What stands before the first line of numbers.
typedef struct {
    int64_t banner_line; // 0 without a banner
    MM_typecode code;
    int64_t lookalike_line; // the first that has a banner's words but is none; 0 if there is none
    Excerpt lookalike;
    AmgxHeader amgx;
    Heading heading;
    int64_t reordered_line; // a comment that names a triplet's fields in an unusual order; 0 if there is none
    int64_t octave_entries; // that Octave's comments declare for a sparse matrix; 0 where they don't
} Preamble;

// Leaves the text at the first line of numbers, which it gives as `first`.
bool read_preamble(Text *text, Preamble *preamble, Span *first);

bool read_matrix_market(Text *text, const Preamble *preamble, Content *content);
bool read_triplet_list(Text *text, const Preamble *preamble, Content *content);
bool read_table(Text *text, const Preamble *preamble, Content *content);

// Each looks at the lines ahead, which must be in the window. The first tells whether they have numbers like
// 1+2i, the second gives the next line's count of values, and the third whether they could be row, column,
// real part and imaginary part.
enum { NEARBY_BYTES = 1 << 16 };
bool has_complex_literals(const Text *text);
int64_t count_values_ahead(const Text *text);
bool has_parts_in_columns(const Text *text, const Preamble *preamble);

// Returns whether the line is AMGX's.
bool parse_amgx_header(Span line, AmgxHeader *header);

// Reads what follows the entries: a diagonal goes into the body, and a right-hand side into the content.
bool read_amgx_tail(Text *text, const Preamble *preamble, FileShape shape, Body *body, Content *content);
