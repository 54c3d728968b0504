#pragma once

#include "matrices/halo.h"

// Collective. Allocates, on the device, a row for each ghost of `a`: that row's entries in this rank's own
// columns. They are the mirror images of a's entries in the ghosts' columns.
bool fetch_mirror_rows(Device *device, const Csr *a, const Halo *halo, Csr *mirrors);
