#include "spmv/gpu/product.cuh"

void multiply_complex(Csr5Gpu *m, const Product *product) {
    multiply<Complex, Complex>(m, product);
}
