// Writes system.mat and problem.mat in version 7.3, and holds our declarations against matio's own.
#include "matrices/io/formats/matio.h"

#include <matio.h>

#define SAME_PLACE(ours, theirs, member)                                                                     \
    _Static_assert(offsetof(ours, member) == offsetof(theirs, member) &&                                     \
                       sizeof(((ours *)0)->member) == sizeof(((theirs *)0)->member),                         \
                   #member)
#define SAME_VALUE(ours, theirs) _Static_assert((int)(ours) == (int)(theirs), #ours)

SAME_PLACE(MatioVariable, matvar_t, rank);
SAME_PLACE(MatioVariable, matvar_t, data_type);
SAME_PLACE(MatioVariable, matvar_t, class_type);
SAME_PLACE(MatioVariable, matvar_t, isComplex);
SAME_PLACE(MatioVariable, matvar_t, isLogical);
SAME_PLACE(MatioVariable, matvar_t, dims);
SAME_PLACE(MatioVariable, matvar_t, name);
SAME_PLACE(MatioVariable, matvar_t, data);
SAME_PLACE(MatioSparse, mat_sparse_t, ir);
SAME_PLACE(MatioSparse, mat_sparse_t, nir);
SAME_PLACE(MatioSparse, mat_sparse_t, jc);
SAME_PLACE(MatioSparse, mat_sparse_t, njc);
SAME_PLACE(MatioSparse, mat_sparse_t, ndata);
SAME_PLACE(MatioSparse, mat_sparse_t, data);
SAME_PLACE(MatioComplex, mat_complex_split_t, Im);
SAME_VALUE(MATIO_STRUCT, MAT_C_STRUCT);
SAME_VALUE(MATIO_SPARSE, MAT_C_SPARSE);
SAME_VALUE(MATIO_LAST_NUMERIC, MAT_C_UINT64);
SAME_VALUE(MATIO_DOUBLE, MAT_T_DOUBLE);
SAME_VALUE(MATIO_UINT64, MAT_T_UINT64);

// x = (1, 2) solves it.
static int write_system(const char *path, int in_struct) {
    mat_uint32_t rows[] = {0, 1, 0, 1}, starts[] = {0, 2, 4};
    mat_sparse_t sparse = {4, rows, 4, starts, 3, 4, (double[]){2, 1, 3, 4}};
    matvar_t *a = Mat_VarCreate("A", MAT_C_SPARSE, MAT_T_DOUBLE, 2, (size_t[]){2, 2}, &sparse, 0);
    matvar_t *b = Mat_VarCreate("b", MAT_C_DOUBLE, MAT_T_DOUBLE, 2, (size_t[]){2, 1}, (double[]){8, 9}, 0);
    matvar_t *problem =
        Mat_VarCreateStruct("Problem", 2, (size_t[]){1, 1}, (const char *[]){"A", "b", NULL}, 2);
    Mat_VarSetStructFieldByName(problem, "A", 0, a);
    Mat_VarSetStructFieldByName(problem, "b", 0, b);
    mat_t *file = Mat_CreateVer(path, NULL, MAT_FT_MAT73);
    int failed = in_struct ? Mat_VarWrite(file, problem, MAT_COMPRESSION_ZLIB)
                           : Mat_VarWrite(file, a, MAT_COMPRESSION_NONE) ||
                                 Mat_VarWrite(file, b, MAT_COMPRESSION_NONE);
    Mat_VarFree(problem);
    return Mat_Close(file) || failed;
}

int main(void) {
    return write_system("system.mat", 0) || write_system("problem.mat", 1);
}
