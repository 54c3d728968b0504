// The chunks of a window are parsed side by side, each into its own arrays. They then claim their places in
// file order, which is quick, and are copied there while the next window is parsed. No thread ever waits for
// a particular other one, so a busy core costs little.
#include "matrices/io/input/body.h"

#include "matrices/team.h"
#include "runtime/memory.h"

#include <stdlib.h>

typedef struct {
    Chunk chunk;
    Span lines;
    int64_t place, unplaced; // where the chunk's entries belong, and how many are still to be copied there
} ChunkSlot;

typedef struct {
    Text *text;
    const Layout *layout;
    int64_t limit;
    bool whole; // the text holds all the entries, and the body is to
    Body *body;
    ChunkSlot *slots;
    int64_t slot_count;
} Scan;

static bool reserve(const Scan *scan, int64_t capacity) {
    Error *error = scan->text->reader->error;
    size_t entry_bytes =
        value_bytes(scan->layout->is_complex) + (scan->layout->wide      ? sizeof(WidePosition)
                                                 : scan->layout->indices ? 2 * sizeof(int32_t)
                                                                         : 0);
    if (!host_require(error, (size_t)(capacity - scan->body->entries.count) * entry_bytes,
                      "the file's entries"))
        return false;
    return reserve_for_layout(&scan->body->entries, scan->layout, capacity, error);
}

// Room follows the bytes that exist; a declared count only caps it.
static bool reserve_for_window(const Scan *scan) {
    const Text *text = scan->text;
    const Triplets *entries = &scan->body->entries;
    int64_t least_bytes = 2 * max64(1, scan->layout->indices + scan->layout->parts);
    int64_t needed = min64(entries->count + (text->lines_end - text->at) / least_bytes + 1, scan->limit);
    if (needed <= entries->capacity)
        return true;
    // Only the size of the file itself is a fact: that of a member is its archive's claim.
    bool whole_at_once =
        scan->whole && !text->source->inner && scan->limit <= text->source->size / least_bytes;
    return reserve(scan,
                   whole_at_once ? scan->limit : min64(max64(needed, 2 * entries->capacity), scan->limit));
}

static bool note_lines(const Scan *scan, const Chunk *chunk) {
    Body *body = scan->body;
    int64_t count = chunk->entries.count == chunk->lines ? min64(1, chunk->lines) : chunk->entries.count;
    for (int64_t k = 0; k < count; k++) {
        LineRun run = {body->entries.count + k, scan->text->line + chunk->entry_line[k]};
        const LineRun *last = body->run_count ? &body->runs[body->run_count - 1] : NULL;
        if (last && run.line - last->line == run.entry - last->entry)
            continue;
        if (!last || body->run_count == body->run_capacity) {
            int64_t capacity = 2 * body->run_capacity + 16;
            LineRun *runs = host_resize(scan->text->reader->error, body->runs, capacity, sizeof *runs);
            if (!runs)
                return false;
            body->runs = runs;
            body->run_capacity = capacity;
        }
        body->runs[body->run_count++] = run;
    }
    return true;
}

static bool report_fault(const Text *text, const Chunk *chunk) {
    if (chunk->fault.status != STATUS_BAD_INPUT)
        return fail(text->reader->error, chunk->fault.status, "%s", chunk->fault.message);
    bool cut = text->unterminated && chunk->stop == text->lines_end;
    return refuse(text->reader, text->line + chunk->lines, "%s%s", chunk->fault.message,
                  cut ? ". The file ends in this line, so it may be truncated" : "");
}

// Counts the slot's entries into the body. It was parsed up to `limit_used` entries, which may be too many.
static bool claim_place(const Scan *scan, ChunkSlot *slot, int64_t limit_used) {
    Chunk *chunk = &slot->chunk;
    Text *text = scan->text;
    Body *body = scan->body;
    int64_t wanted = scan->limit - body->entries.count;
    if (chunk->entries.count >= wanted && wanted < limit_used)
        parse_chunk(chunk, slot->lines, scan->layout, wanted);
    if (chunk->fault.status != STATUS_OK)
        return report_fault(text, chunk);
    if (scan->layout->keep_lines && !note_lines(scan, chunk))
        return false;
    for (int what = 0; what < FEATURES; what++)
        if (!body->first_line[what] && chunk->first_line[what])
            body->first_line[what] = text->line + chunk->first_line[what];
    body->overflowed = chunk->entries.count > wanted;
    slot->place = body->entries.count;
    slot->unplaced = min64(chunk->entries.count, wanted);
    body->entries.count += slot->unplaced;
    text->bytes_without_data = chunk->entries.count ? 0 : text->bytes_without_data + span_length(slot->lines);
    text->line += chunk->lines;
    text->at = chunk->stop;
    return true;
}

static void copy_to_place(ChunkSlot *slot, const Triplets *to) {
    const Triplets *from = &slot->chunk.entries;
    size_t count = (size_t)slot->unplaced;
    slot->unplaced = 0;
    if (count > 0)
        memcpy(to->value + slot->place * value_parts(from->is_complex), from->value,
               count * value_bytes(from->is_complex));
    if (count > 0 && from->wide)
        memcpy(to->wide + slot->place, from->wide, count * sizeof *to->wide);
    if (count > 0 && from->row) {
        memcpy(to->row + slot->place, from->row, count * sizeof *to->row);
        memcpy(to->column + slot->place, from->column, count * sizeof *to->column);
    }
}

static bool starts_line(const char *at) {
    return at[-1] == '\n' || (at[-1] == '\r' && at[0] != '\n');
}

// The lines that begin in the given bytes of the window. There are none inside a long line.
static Span lines_of_chunk(Span window, int64_t offset, int64_t bytes) {
    const char *start = window.start + offset, *end = start + min64(bytes, window.end - start);
    while (offset > 0 && start < end && !starts_line(start))
        start++;
    while (start < end && end < window.end && !starts_line(end))
        end++;
    return (Span){start, end};
}

static bool add_slots(Scan *scan, int64_t count) {
    if (count <= scan->slot_count)
        return true;
    ChunkSlot *slots = host_resize(scan->text->reader->error, scan->slots, count, sizeof *slots);
    if (!slots)
        return false;
    memset(slots + scan->slot_count, 0, (size_t)(count - scan->slot_count) * sizeof *slots);
    scan->slots = slots;
    scan->slot_count = count;
    return true;
}

// Empties every slot, and parses the window's chunks into the first ones.
static void refill_slots(const Scan *scan, Span window, int64_t limit) {
    int64_t bytes = scan->text->chunk_bytes;
#pragma omp parallel for schedule(dynamic) num_threads(                                                      \
    threads_granted(team_size(scan->text->reader->threads, scan->slot_count, 1), 2 * span_length(window)))
    for (int64_t k = 0; k < scan->slot_count; k++) {
        ChunkSlot *slot = &scan->slots[k];
        copy_to_place(slot, &scan->body->entries);
        slot->lines = k * bytes < span_length(window) ? lines_of_chunk(window, k * bytes, bytes) : (Span){0};
        if (slot->lines.start != slot->lines.end)
            parse_chunk(&slot->chunk, slot->lines, scan->layout, limit);
    }
}

static bool scan_window(Scan *scan) {
    Span window = {scan->text->at, scan->text->lines_end};
    const Triplets *entries = &scan->body->entries;
    int64_t limit = scan->limit - entries->count;
    if (!reserve_for_window(scan) ||
        !add_slots(scan, divide_up(span_length(window), scan->text->chunk_bytes)))
        return false;
    refill_slots(scan, window, limit);
    for (ChunkSlot *slot = scan->slots; slot < scan->slots + scan->slot_count && entries->count < scan->limit;
         slot++)
        if (slot->lines.start != slot->lines.end && !claim_place(scan, slot, limit))
            return false;
    return true;
}

bool check_decimal_marks(const Reader *reader, const int64_t first_line[FEATURES]) {
    int64_t comma = first_line[SEEN_COMMA] ? first_line[SEEN_COMMA] : first_line[SEEN_MAYBE_GROUPED];
    if (comma && first_line[SEEN_POINT])
        return refuse(reader, comma,
                      "a number has a comma, while line %" PRId64 " has a decimal point, so one of them may "
                      "mark thousands; write decimal points and no thousands separators",
                      first_line[SEEN_POINT]);
    if (comma && !first_line[SEEN_COMMA])
        return refuse(reader, comma,
                      "the comma in a number like 1,234 could be a decimal comma or mark thousands; write "
                      "decimal points and no thousands separators");
    return true;
}

static bool scan_text(Scan scan, int64_t enough) {
    Text *text = scan.text;
    Body *body = scan.body;
    bool ok = true;
    while (ok && body->entries.count < min64(scan.limit, enough) && text_fill(text))
        ok = scan_window(&scan);
    if (ok)
        refill_slots(&scan, (Span){text->at, text->at}, 0);
    for (int64_t k = 0; k < scan.slot_count; k++)
        chunk_free(&scan.slots[k].chunk);
    free(scan.slots);
    return ok && !text->failed &&
           (body->entries.capacity == body->entries.count || reserve(&scan, body->entries.count));
}

bool read_body(Text *text, const Layout *layout, int64_t limit, Body *body) {
    return scan_text((Scan){text, layout, limit, .whole = true, .body = body}, limit) &&
           check_decimal_marks(text->reader, body->first_line);
}

bool read_piece_of_body(Text *text, const Layout *layout, int64_t limit, int64_t enough, Body *body) {
    return scan_text((Scan){text, layout, limit, .body = body}, enough);
}

void body_free(Body *body) {
    triplets_free(&body->entries);
    free(body->runs);
    *body = (Body){0};
}

int64_t line_of_entry(const Body *body, int32_t row, int32_t column) {
    int64_t entry = 0;
    while (body->entries.row[entry] != row || body->entries.column[entry] != column)
        entry++;
    for (int64_t k = body->run_count - 1; k >= 0; k--)
        if (body->runs[k].entry <= entry)
            return body->runs[k].line + entry - body->runs[k].entry;
    return 0;
}
