// Fills a file, through gzip where its path ends in ".gz".
#pragma once

#include "matrices/io/output/destination.h"
#include "matrices/io/text/span.h"

#include <stdio.h>

// A header and a long run of items.
typedef struct {
    const char *header;
    size_t header_bytes;
    int64_t items;
    size_t item_room; // the most bytes that one takes
    // Writes the items from `first` up to `end`, and returns the end of their bytes.
    char *(*format)(const void *data, int64_t first, int64_t end, char *to);
    const void *data;
    // Where ranks write it, each has so many equal runs of items. The file has every rank's first, then every
    // rank's second, and so on.
    int64_t runs;
} Document;

// Items are formatted, and compressed, in blocks of so many.
enum { BLOCK_ITEMS = 1 << 14 };

// All cores format and compress, while one at a time writes. The bytes are the same for any thread count.
// Progress counts items.
bool write_document(const char *path, const Document *document, const Writer *writer);

// For ranks: the header and the items from `first` up to `end`, uncompressed, on all cores.
bool write_items(const Document *document, int64_t first, int64_t end, Destination *destination);

// Writes a block's text, as a gzip member of its own if it is to be `packed`.
bool write_block(Span text, bool packed, Destination *destination);

// Writes what `print` prints, as it comes. Progress counts bytes, of an unknown total.
bool write_printed(const char *path, void (*print)(FILE *, const void *), const void *data,
                   const Writer *writer);
