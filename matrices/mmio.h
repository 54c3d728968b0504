// Matrix Market headers, with the interface of NIST's mmio library. Beyond that, it takes banners as they
// are really written, the object "vector", and blank lines among the comments.
#pragma once

#include "matrices/io/text/span.h"

#include <stdio.h>

#define MM_MAX_LINE_LENGTH 1025
#define MatrixMarketBanner "%%MatrixMarket"

// The object, the layout, the field and the symmetry.
typedef char MM_typecode[4];

enum {
    MM_COULD_NOT_READ_FILE = 11,
    MM_PREMATURE_EOF,
    MM_NOT_MTX,
    MM_NO_HEADER,
    MM_UNSUPPORTED_TYPE,
    MM_LINE_TOO_LONG,
    MM_COULD_NOT_WRITE_FILE,
};

#define mm_is_matrix(code) ((code)[0] == 'M')
#define mm_is_vector(code) ((code)[0] == 'V')
#define mm_is_coordinate(code) ((code)[1] == 'C')
#define mm_is_array(code) ((code)[1] == 'A')
#define mm_is_sparse(code) mm_is_coordinate(code)
#define mm_is_dense(code) mm_is_array(code)
#define mm_is_real(code) ((code)[2] == 'R')
#define mm_is_integer(code) ((code)[2] == 'I')
#define mm_is_complex(code) ((code)[2] == 'C')
#define mm_is_pattern(code) ((code)[2] == 'P')
#define mm_is_general(code) ((code)[3] == 'G')
#define mm_is_symmetric(code) ((code)[3] == 'S')
#define mm_is_skew(code) ((code)[3] == 'K')
#define mm_is_hermitian(code) ((code)[3] == 'H')

// These take a pointer to the typecode.
#define mm_set_matrix(code) ((*(code))[0] = 'M')
#define mm_set_coordinate(code) ((*(code))[1] = 'C')
#define mm_set_array(code) ((*(code))[1] = 'A')
#define mm_set_sparse(code) mm_set_coordinate(code)
#define mm_set_dense(code) mm_set_array(code)
#define mm_set_real(code) ((*(code))[2] = 'R')
#define mm_set_integer(code) ((*(code))[2] = 'I')
#define mm_set_complex(code) ((*(code))[2] = 'C')
#define mm_set_pattern(code) ((*(code))[2] = 'P')
#define mm_set_general(code) ((*(code))[3] = 'G')
#define mm_set_symmetric(code) ((*(code))[3] = 'S')
#define mm_set_skew(code) ((*(code))[3] = 'K')
#define mm_set_hermitian(code) ((*(code))[3] = 'H')
#define mm_clear_typecode(code) (memset(*(code), ' ', 3), mm_set_general(code))
#define mm_initialize_typecode(code) mm_clear_typecode(code)

int mm_is_valid(const MM_typecode code);

// The banner's four words, to be freed by the caller. NULL if the code is incomplete or memory is short.
char *mm_typecode_to_str(const MM_typecode code);

// Each returns 0 or one of the errors above.
int mm_read_banner(FILE *file, MM_typecode *code);
int mm_read_mtx_crd_size(FILE *file, int *rows, int *columns, int *nnz);
int mm_read_mtx_array_size(FILE *file, int *rows, int *columns);
int mm_write_banner(FILE *file, const MM_typecode code);
int mm_write_mtx_crd_size(FILE *file, int rows, int columns, int64_t nnz);
int mm_write_mtx_array_size(FILE *file, int rows, int columns);

// What the readers above do with one line, for callers whose text is not in a FILE. On MM_UNSUPPORTED_TYPE
// `culprit` is the word at fault, or empty where the layout is missing.
int mm_parse_banner(Span line, MM_typecode *code, Span *culprit);

// Returns how many whole numbers the line holds, or -1 if it holds more than three or anything else.
int mm_parse_sizes(Span line, int64_t sizes[3]);
