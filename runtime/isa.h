#pragma once

#include <stdint.h> // defines __GLIBC__

// Compiles a function for each instruction set, and lets the loader pick one.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define FOR_EACH_ISA __attribute__((target_clones("avx2", "default")))
#else
#define FOR_EACH_ISA
#endif
