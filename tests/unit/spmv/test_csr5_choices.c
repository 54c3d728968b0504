// What the conversion on the GPU chooses from a matrix's structure.
#include <string.h>

#include "spmv/operator.h"
#include "tests/unit/precond/amg/amg_systems.h"
#include "tests/unit/test.h"

static void check_choice(Device *device, const char *name, ColumnCoding coding, int sigma,
                         const char *layout) {
    Csr on_host = amg_generated(name), a;
    CHECK(csr_upload(device, &on_host, &a));
    csr_free(&on_host);
    Operator *op = csr5_adopt(device, &a, &(OperatorOptions){.coding = coding});
    CHECK(op);
    CHECK_THAT(op->csr5->sigma == sigma && strstr(op->csr5->layout, layout), "%s: sigma %d, %s", name,
               op->csr5->sigma, op->csr5->layout);
    operator_destroy(op);
}

TEST_ON_GPU(csr5_fits_its_tiles_to_the_structure) {
    check_choice(device, "grid2d:20", CODING_AUTO, 4, "32-bit columns, 64-bit values");
    check_choice(device, "poisson3d:44", CODING_AUTO, 14, "4-bit columns, 32-bit values");
    check_choice(device, "helmholtz3d:44", CODING_AUTO, 7, "4-bit columns, 128-bit values");
    check_choice(device, "box3d:28", CODING_AUTO, 16, "8-bit columns with patches, 64-bit values");
    check_choice(device, "box3d:28", CODING_BANDS, 16, "8-bit columns, 64-bit values");
    const bool has_room = device->gpu.shared_bytes > 64 << 10; // a T4's is filled by the staged rows
    check_choice(device, "powerlaw:9", CODING_HUBS, 8,
                 has_room ? "512 hubs" : "32-bit columns, 64-bit values");
}
