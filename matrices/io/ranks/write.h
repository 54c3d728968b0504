// Writes a document whose items the ranks share, with the bytes that one process would write.
#pragma once

#include "matrices/io/output/document.h"

// Collective. The ranks write a regular file together, each at its own places. A stream, a compressed file,
// and one that not all of them can reach go through rank 0, a block at a time.
bool write_document_on_ranks(const char *path, const Document *document, const Writer *writer);
