// A build without CUDA has no resident engine.
#include "solver/engines/resident/resident.h"

#ifndef CGSOLVE_CUDA

Resident *resident_create(const Engine *engine, const Method *method) {
    (void)engine, (void)method;
    return NULL;
}

void resident_destroy(Resident *resident) {
    (void)resident;
}

void resident_iterate(Resident *resident, const Engine *engine, int count) {
    (void)resident, (void)engine, (void)count;
}

#endif
