#include <math.h>
#include <string.h>

#include "solver/cgsolve.h"
#include "tests/unit/test.h"

// 2 x 3, out of order, with a duplicate, and with values beyond single precision.
static cgsolve_sparse small_coo(void) {
    static const int32_t row[] = {1, 0, 0, 1}, column[] = {2, 1, 0, 2};
    static const double values[] = {1e200, 2e200, -3e200, 4e200};
    return (cgsolve_sparse){.size = sizeof(cgsolve_sparse),
                            .rows = 2,
                            .columns = 3,
                            .nnz = 4,
                            .row = row,
                            .column = column,
                            .values = values,
                            .format = CGSOLVE_COO};
}

TEST_ON_DEVICES(time_spmv_measures_and_checks) {
    const cgsolve_sparse a = small_coo();
    cgsolve_options options;
    cgsolve_options_init(&options);
    options.device = device->is_gpu ? CGSOLVE_DEVICE_GPU : CGSOLVE_DEVICE_CPU;
    options.precision = CGSOLVE_PRECISION_SINGLE;
    options.sigma = 8;
    cgsolve_spmv_timing timing = CGSOLVE_INIT(cgsolve_spmv_timing);
    cgsolve_error error;
    CHECK_THAT(cgsolve_time_spmv(&a, &options, &timing, &error) == CGSOLVE_OK, "%s", error.message);
    CHECK(timing.sigma == 8 && timing.omega > 1 && timing.layout[0]);
    CHECK(timing.csr_bytes == 3 * (4 + 4) + 3 * 4 + (2 + 3) * 4);
    CHECK(timing.cpu_seconds > 0 && timing.csr5_seconds > 0 && timing.convert_seconds > 0);
    CHECK(device->is_gpu ? timing.cusparse_seconds > 0 : isnan(timing.cusparse_seconds));
    CHECK(timing.wrong_rows == 0 && timing.worst_error > 0 && timing.worst_error <= 1);
}

TEST(time_spmv_refuses_bad_arguments) {
    const cgsolve_sparse a = small_coo();
    cgsolve_options options;
    cgsolve_options_init(&options);
    options.device = CGSOLVE_DEVICE_CPU;
    cgsolve_spmv_timing timing = CGSOLVE_INIT(cgsolve_spmv_timing);
    cgsolve_error error;
    CHECK(cgsolve_time_spmv(&a, &options, NULL, NULL) == CGSOLVE_BAD_ARGUMENT);
    CHECK(cgsolve_time_spmv(NULL, &options, &timing, NULL) == CGSOLVE_BAD_ARGUMENT);
    options.sigma = 1;
    CHECK(cgsolve_time_spmv(&a, &options, &timing, &error) == CGSOLVE_BAD_ARGUMENT);
    CHECK(strstr(error.message, "sigma"));
    options.precision = CGSOLVE_PRECISION_MIXED;
    CHECK(cgsolve_time_spmv(&a, &options, &timing, &error) == CGSOLVE_BAD_ARGUMENT);
    CHECK(strstr(error.message, "mixed"));
}
