// From the entries that a rank was dealt to its rows, as assemble_body() would make them.
#pragma once

#include "matrices/io/input/assemble.h"
#include "matrices/io/ranks/deal.h"

// Collective. It uses up the entries, which have lines if they may lie in `both_triangles` of a mirrored
// file. Free `a` in any case.
bool assemble_dealt(const Reader *reader, Deal *deal, FileShape shape, bool both_triangles, CsrPart *a);
