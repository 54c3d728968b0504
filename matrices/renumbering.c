#include "matrices/renumbering.h"

void renumbering_free(Device *device, Renumbering *renumbering) {
    device_free(device, renumbering->old_row);
    *renumbering = (Renumbering){0};
}
