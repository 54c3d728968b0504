// Which kernels have been launched. A card loads each at its first launch.
#pragma once

extern "C" {
int emulated_kernels_launched(); // different ones
void emulated_forget_launches();
}
