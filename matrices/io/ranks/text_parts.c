// The data lines of a text file. Each rank parses a run of its bytes, or else rank 0 streams them in batches.
#include "matrices/io/ranks/own_rows.h"
#include "matrices/io/ranks/shared_read.h"
#include "matrices/team.h"
#include "runtime/memory.h"

#include <stdlib.h>

// A batch has as many entries as so many chunks have bytes.
enum { BATCH_CHUNKS = 4 };

// What a rank found in its part. Lines count from where it was told that the part begins.
typedef struct {
    int64_t entries, line, position; // these two after the last line read
    int64_t first_line[FEATURES];
    bool faulty, overflowed, unterminated;
} PartReport;

// The first line that begins from `from` on and before `end`, or else the file's end.
static int64_t find_line_start(SharedRead *read, int64_t from, int64_t end) {
    char bytes[PEEK_BYTES], previous = 0;
    if (!file_source_select(&read->file, from - 1, end))
        return read->file_bytes;
    for (int64_t at = from - 1, got; (got = source_read(&read->file.source, bytes, sizeof bytes)) > 0;)
        for (int64_t k = 0; k < got; previous = bytes[k++], at++)
            if (previous == '\n' || (previous == '\r' && bytes[k] != '\n'))
                return at;
    return read->file_bytes;
}

// Cuts the bytes from `start` on into parts of whole lines, and gives this rank's.
static bool find_own_part(SharedRead *read, int64_t start, int64_t *first, int64_t *end) {
    const int rank = own_rank(read->ranks), ranks = rank_count(read->ranks);
    const int64_t bytes = read->file_bytes - start;
    const int64_t own = rank == 0 ? start
                                  : find_line_start(read, start + share_start(bytes, rank, ranks),
                                                    start + share_start(bytes, rank + 1, ranks));
    Parcels all;
    if (!ranks_gather(read->ranks, read->reader.error, &own, 1, sizeof own, &all))
        return false;
    *end = read->file_bytes;
    for (int r = rank + 1; r < ranks; r++)
        *end = min64(*end, ((const int64_t *)all.items)[r]);
    *first = min64(own, *end);
    parcels_free(&all);
    return true;
}

typedef struct {
    int64_t first, end;  // in bytes
    int64_t line, limit; // the one before it, and the most entries to take
} TextPart;

static PartReport parse_part(SharedRead *read, const Reader *reader, TextPart part, Body *body) {
    body_free(body);
    read->part_start = part.first;
    Text text = text_open(&read->file.source, reader);
    text.line = part.line;
    const bool ok = file_source_select(&read->file, part.first, part.end) &&
                    read_piece_of_body(&text, &read->layout, part.limit, part.limit, body);
    PartReport report = {body->entries.count,
                         text.line,
                         text_position(&text),
                         .faulty = !ok,
                         .overflowed = body->overflowed,
                         .unterminated = text.unterminated && text.at == text.lines_end};
    memcpy(report.first_line, body->first_line, sizeof report.first_line);
    text_close(&text);
    return report;
}

// A fault counts only once the parts before it are known: the entries may have ended there, and its line is
// not known either.
static PartReport parse_tentatively(SharedRead *read, TextPart part, Body *body) {
    Error fault = {0};
    Reader tentative = read->reader;
    tentative.error = &fault;
    const PartReport report = parse_part(read, &tentative, part, body);
    if (fault.status != STATUS_OK && fault.status != STATUS_BAD_INPUT)
        fail(read->reader.error, fault.status, "%s", fault.message);
    return report;
}

// Returns the rank in whose part the entries end, or a line is at fault. Tells `own` what comes before it.
static int find_last_part(const SharedRead *read, const PartReport *reports, TextPart *own, int64_t line) {
    const int ranks = rank_count(read->ranks);
    int last = 0;
    for (int64_t left = own->limit;; line += reports[last].line, left -= reports[last++].entries) {
        if (last == own_rank(read->ranks)) {
            own->line = line;
            own->limit = left;
        }
        if (reports[last].faulty || reports[last].entries >= left || last == ranks - 1)
            return last;
    }
}

static void shift_lines(Body *body, PartReport *report, int64_t by) {
    for (int64_t k = 0; k < body->run_count; k++)
        body->runs[k].line += by;
    for (int what = 0; what < FEATURES; what++)
        report->first_line[what] += report->first_line[what] ? by : 0;
    report->line += by;
}

// Leaves rank 0's text and body as if it had read the parts itself.
static void resume_after(SharedRead *read, const PartReport *reports, int last, Text *text, Body *body) {
    for (int r = 0; r <= last; r++) {
        read->dealt += reports[r].entries;
        for (int what = 0; what < FEATURES; what++)
            body->first_line[what] =
                body->first_line[what] ? body->first_line[what] : reports[r].first_line[what];
    }
    body->overflowed = reports[last].overflowed;
    file_source_select((FileSource *)text->source, reports[last].position, read->file_bytes);
    text_resume(text, reports[last].line);
    text->unterminated = reports[last].unterminated;
}

void parse_own_part(SharedRead *read, const ReadOrder *order, Text *text, Body *body) {
    Error *error = read->reader.error;
    TextPart part = {.limit = order->entries};
    if (!find_own_part(read, order->position, &part.first, &part.end))
        return;
    Body own = {0};
    PartReport report = parse_tentatively(read, part, &own);
    Parcels all;
    if (ranks_gather(read->ranks, error, &report, 1, sizeof report, &all)) {
        const int last = find_last_part(read, all.items, &part, order->line);
        shift_lines(&own, &report, part.line);
        if (own_rank(read->ranks) > last)
            body_free(&own);
        else if (report.faulty || report.entries > part.limit)
            report = parse_part(read, &read->reader, part, &own);
        parcels_free(&all);
        if (ranks_gather(read->ranks, error, &report, 1, sizeof report, &all)) {
            if (text)
                resume_after(read, all.items, last, text, body);
            deal_body(read, &own, order->entries - part.limit);
        }
    }
    parcels_free(&all);
    body_free(&own);
}

// Entries without lines of their own follow the last that has one.
static int64_t *lines_of_entries(const SharedRead *read, const Body *body) {
    int64_t *lines = host_alloc(read->reader.error, body->entries.count, sizeof *lines);
    LineRun run = {0, read->next_line};
    for (int64_t k = 0, next = 0; lines && k < body->entries.count; k++) {
        if (next < body->run_count && body->runs[next].entry == k)
            run = body->runs[next++];
        lines[k] = run.line + k - run.entry;
    }
    return lines;
}

void deal_body(SharedRead *read, Body *body, int64_t entries_before) {
    Body none = {0};
    body = body ? body : &none;
    if (read->object.dense)
        deal_values(&read->deal, &body->entries, entries_before);
    else
        deal_entries(&read->deal, &body->entries,
                     read->layout.keep_lines ? lines_of_entries(read, body) : NULL);
    body->run_count = 0;
}

static bool deal_from_rank_0(SharedRead *read, Body *body) {
    ReadOrder order = {ORDER_DEAL, .entries = read->dealt};
    read->dealt += body->entries.count;
    if (give_order(read, &order))
        deal_body(read, body, order.entries);
    return end_order(read);
}

static bool stream_body(SharedRead *read, Text *text, int64_t limit, Body *body) {
    for (int64_t count = 1; count > 0 && read->dealt < limit;) {
        if (!read_piece_of_body(text, &read->layout, limit - read->dealt, BATCH_CHUNKS * text->chunk_bytes,
                                body))
            return false;
        count = body->entries.count;
        if (!deal_from_rank_0(read, body))
            return false;
    }
    return true;
}

static bool parse_in_parts(SharedRead *read, Text *text, int64_t limit, Body *body) {
    ReadOrder order = {ORDER_PARSE, .position = text_position(text), .line = text->line, .entries = limit};
    if (give_order(read, &order))
        parse_own_part(read, &order, text, body);
    return end_order(read);
}

bool share_body(Text *text, const Layout *layout, FileShape shape, int64_t limit, Body *body,
                int64_t *count) {
    const Reader *reader = text->reader;
    SharedRead *read = reader->shared;
    const SharedObject object = {shape.rows, shape.columns, .dense = !layout->indices, .slot = SLOT_MAIN,
                                 .is_complex = layout->is_complex};
    const bool ok = begin_object(read, object, layout) && (limit > 0 && ranks_can_open(reader, text->source)
                                                               ? parse_in_parts(read, text, limit, body)
                                                               : stream_body(read, text, limit, body));
    *count = read->dealt;
    read->next_line = text->line + 1;
    return ok && check_decimal_marks(reader, body->first_line);
}

void assemble_own_rows(SharedRead *read, const ReadOrder *order) {
    Deal *deal = &read->deal;
    OwnRows *own = &read->slots[read->object.slot];
    if (read->object.dense) {
        own->dense = (Dense){deal_own_rows(deal), read->object.columns, deal->own.value, deal->is_complex};
        deal->own.value = NULL;
    } else {
        assemble_dealt(&read->reader, deal, order->shape, order->both_triangles, &own->sparse);
        read->object.nnz = own->sparse.nnz;
    }
    deal_free(deal);
}

bool assemble_shared_body(const Reader *reader, Body *body, FileShape shape, SharedObject *object) {
    SharedRead *read = reader->shared;
    ReadOrder order = {ORDER_ASSEMBLE, .shape = shape, .both_triangles = has_both_triangles(body, shape)};
    if (!deal_from_rank_0(read, body) || (!read->object.dense && !check_density(reader, shape, read->dealt)))
        return false;
    if (give_order(read, &order))
        assemble_own_rows(read, &order);
    *object = read->object;
    return end_order(read);
}
