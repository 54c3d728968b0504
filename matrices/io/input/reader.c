#include "matrices/io/input/reader.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { NAME_SHOWN = 200, MESSAGE_ROOM = 1024 };

bool report_at(const Reader *reader, bool refusal, int64_t line, const char *format, ...) {
    char message[MESSAGE_ROOM];
    // A long name loses its start, so that the cause always fits.
    size_t length = strlen(reader->name), cut = length > NAME_SHOWN ? length - NAME_SHOWN : 0;
    int used = snprintf(message, MESSAGE_ROOM, "%s%s: ", cut ? "..." : "", reader->name + cut);
    if (line > 0)
        used += snprintf(message + used, (size_t)(MESSAGE_ROOM - used), "line %" PRId64 ": ", line);
    va_list values;
    va_start(values, format);
    (void)vsnprintf(message + used, (size_t)(MESSAGE_ROOM - used), format, values);
    va_end(values);
    if (refusal)
        return fail(reader->error, STATUS_BAD_INPUT, "%s", message);
    add_warning(reader->warnings, "%s", message);
    return true;
}

bool check_declared_size(const Reader *reader, int64_t line, int64_t rows, int64_t columns, int64_t entries) {
    return check_size_up_to(reader, MAX_DIMENSION, line, rows, columns, entries);
}

bool check_size_up_to(const Reader *reader, int64_t most, int64_t line, int64_t rows, int64_t columns,
                      int64_t entries) {
    if (rows < 0 || columns < 0 || entries < 0)
        return refuse(reader, line, "a size is negative; the program that wrote it may have overflowed");
    if (rows == 0 || columns == 0)
        return refuse(reader, line, "the size is %" PRId64 " x %" PRId64 ", which is empty; export it again",
                      rows, columns);
    if (rows > most || columns > most)
        return refuse(reader, line,
                      "the size exceeds the limit of %" PRId64 " rows or columns; check the header", most);
    if (entries > MAX_ENTRIES)
        return refuse(reader, line,
                      "the declared count exceeds the limit of %" PRId64 " entries; check the header",
                      MAX_ENTRIES);
    return true;
}

const char *file_format_name(int format) {
    static const char *const NAMES[FILE_FORMATS] = {"auto",     "matrix-market", "harwell-boeing", "triplets",
                                                    "dense",    "numpy",         "matlab",         "petsc",
                                                    "hypre-ij", "hypre-csr"};
    return format >= 0 && format < FILE_FORMATS ? NAMES[format] : NULL;
}

bool check_format(const Reader *reader, FileFormat found) {
    return reader->format == FILE_AUTO || reader->format == found ||
           refuse(reader, 0, "the content shows the format %s, not %s; leave --format out",
                  file_format_name(found), file_format_name(reader->format));
}

Reader reader_of_part(const Reader *whole, Span part, char name[PART_NAME_ROOM]) {
    size_t length = strlen(whole->name), cut = length > NAME_SHOWN ? length - NAME_SHOWN : 0;
    (void)snprintf(name, PART_NAME_ROOM, "%s(%s)", whole->name + cut, excerpt(part).text);
    Reader reader = *whole;
    reader.name = name;
    reader.path = NULL;
    reader.shared = NULL;
    return reader;
}
