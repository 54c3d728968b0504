// The columns move first and then the values, and each array is freed once it has been packed. So an entry
// takes at most 28 bytes on the way, or twice that if it is complex.
#include "matrices/redistribution.h"

#include <math.h>
#include <stdlib.h>

#include "matrices/partition/choice.h"
#include "runtime/memory.h"

// A device's array where the host can read or fill it. That is the array itself, but for a GPU's.

static void *host_room(Device *device, void *array, int64_t count, size_t size) {
    return device->is_gpu ? host_alloc(&device->error, count, size) : array;
}

static void *host_view(Device *device, const void *array, int64_t count, size_t size) {
    void *view = host_room(device, (void *)array, count, size);
    if (device->is_gpu)
        device_download(device, view, array, (size_t)count * size);
    return view;
}

static void drop_view(void *view, const void *array) {
    if (view != array)
        free(view);
}

static void commit_room(Device *device, void *room, void *array, int64_t count, size_t size) {
    if (room != array)
        device_upload(device, array, room, (size_t)count * size);
    drop_view(room, array);
}

void to_new_ranks(Device *device, const Route *route, Precision precision, const double *callers,
                  bool on_host, double *to) {
    const size_t size = precision_bytes(precision);
    void *view = on_host ? (void *)callers : host_view(device, callers, route->before, size);
    void *room = host_room(device, to, route->after, size);
    route_forward(device, route, view, room, size);
    commit_room(device, room, to, route->after, size);
    drop_view(view, callers);
    device_wait(device);
}

bool to_callers_ranks(Device *device, const Route *route, Precision precision, const double *from,
                      double *callers, bool on_host) {
    const size_t size = precision_bytes(precision);
    double *view = host_view(device, from, route->after, size);
    double *room = on_host ? callers : host_room(device, callers, route->before, size);
    route_back(device, route, view, room, size);
    commit_room(device, room, callers, route->before, size);
    drop_view(view, from);
    return device_wait(device);
}

static int64_t entries_sent(const Redistribution *r) {
    return r->old_start[r->rows.before];
}

static int64_t entries_received(const Device *device, const Redistribution *r) {
    return r->entries_in[rank_count(device->ranks)];
}

static double *pack_values(Device *device, const Redistribution *r, const double *values) {
    const size_t size = precision_bytes(r->precision);
    double *view = host_view(device, values, entries_sent(r), size);
    double *packed = device_ok(device) ? host_alloc(&device->error, entries_sent(r), size) : NULL;
    for (int64_t i = 0, at = 0; packed && i < r->rows.before; i++) {
        const int64_t *start = r->old_start + r->rows.out.item[i];
        for (int64_t k = start[0]; k < start[1]; k++)
            store_scalar(packed, r->precision, at + r->place[k], load_scalar(view, r->precision, k));
        at += start[1] - start[0];
    }
    drop_view(view, values);
    return packed;
}

// Uses up `packed`.
static double *deliver_values(Device *device, const Redistribution *r, double *packed) {
    const int64_t count = entries_received(device, r);
    const size_t size = precision_bytes(r->precision);
    double *values = device_alloc(device, count + CSR_PADDING, size);
    double *room = host_room(device, values, count, size);
    exchange_known(device, (Parcels){r->entries_out, packed}, size, (Parcels){r->entries_in, room});
    free(packed);
    commit_room(device, room, values, count, size);
    return values;
}

double *values_to_new_ranks(Device *device, const Redistribution *redistribution, const double *values) {
    double *packed = pack_values(device, redistribution, values);
    bool finite = true;
    for (int64_t k = 0; packed && k < entries_sent(redistribution); k++)
        finite = finite && isfinite(magnitude_of(load_scalar(packed, redistribution->precision, k)));
    if (finite)
        return deliver_values(device, redistribution, packed);
    free(packed);
    return NULL;
}

// What is needed only while the matrix moves.
typedef struct {
    Device *device;
    Redistribution *plan;
    HostRows old;
    int32_t *owner;      // of each old row and ghost
    int64_t *new_number; // likewise
} Removal;

static void number_new_rows(Removal *removal) {
    Device *device = removal->device;
    const Route *rows = &removal->plan->rows;
    int64_t *first = ranks_offsets(device->ranks, &device->error, rows->after);
    int64_t *numbers = host_alloc(&device->error, rows->after, sizeof *numbers);
    removal->new_number = host_alloc(&device->error, removal->old.a->columns, sizeof *removal->new_number);
    for (int32_t i = 0; first && numbers && i < rows->after; i++)
        numbers[i] = first[own_rank(device->ranks)] + i;
    route_back(device, rows, numbers, removal->new_number, sizeof *numbers);
    halo_share_on_host(removal->old.halo, removal->new_number, sizeof *numbers);
    free(first);
    free(numbers);
}

typedef struct {
    int64_t key, entry;
} KeyedEntry;

static int compare_keys(const void *left, const void *right) {
    const int64_t a = ((const KeyedEntry *)left)->key, b = ((const KeyedEntry *)right)->key;
    return (a > b) - (a < b);
}

// Most rows come in order already.
static void sort_entries(KeyedEntry *entries, int64_t count) {
    enum { LONGEST_INSERTION = 128 };
    if (count > LONGEST_INSERTION)
        qsort(entries, (size_t)count, sizeof *entries, compare_keys);
    for (int64_t k = 1; k < count; k++) {
        const KeyedEntry entry = entries[k];
        int64_t at = k;
        for (; at > 0 && entries[at - 1].key > entry.key; at--)
            entries[at] = entries[at - 1];
        entries[at] = entry;
    }
}

// In the order of the row's new local columns: its new rank's own, and then the ghosts.
static void pack_row(const Removal *removal, int32_t row, KeyedEntry *scratch, int64_t *packed) {
    const Csr *a = removal->old.a;
    const GlobalOrder order = global_order_of(removal->old, row);
    const int64_t length = a->row_start[row + 1] - a->row_start[row], ghost = INT64_C(1) << 62;
    for (int64_t k = 0; k < length; k++) {
        const int64_t entry = entry_in_order(order, k), column = a->column[entry];
        scratch[k] = (KeyedEntry){
            removal->new_number[column] | (removal->owner[column] == removal->owner[row] ? 0 : ghost), entry};
    }
    sort_entries(scratch, length);
    for (int64_t k = 0; k < length; k++) {
        packed[k] = scratch[k].key & ~ghost;
        removal->plan->place[scratch[k].entry] = (int32_t)k;
    }
}

static int64_t *pack_columns(const Removal *removal) {
    Error *error = &removal->device->error;
    Redistribution *plan = removal->plan;
    const Csr *a = removal->old.a;
    const int ranks = rank_count(removal->device->ranks);
    int64_t longest = 0, at = 0;
    for (int32_t i = 0; i < a->rows; i++)
        longest = max64(longest, a->row_start[i + 1] - a->row_start[i]);
    KeyedEntry *scratch = host_alloc(error, longest, sizeof *scratch);
    int64_t *packed = host_alloc(error, a->nnz, sizeof *packed);
    plan->place = host_alloc(error, a->nnz, sizeof *plan->place);
    plan->entries_out = host_zeroed(error, ranks + 1, sizeof *plan->entries_out);
    for (int r = 0; r < ranks && error->status == STATUS_OK; r++) {
        for (int64_t i = plan->rows.out.start[r]; i < plan->rows.out.start[r + 1]; i++) {
            const int32_t row = plan->rows.out.item[i];
            pack_row(removal, row, scratch, packed + at);
            at += a->row_start[row + 1] - a->row_start[row];
        }
        plan->entries_out[r + 1] = at;
    }
    free(scratch);
    return packed;
}

// Uses up `packed`. Returns the halo.
static Halo *deliver_columns(Device *device, Redistribution *plan, int64_t *packed, Csr *a) {
    plan->entries_in =
        device_ok(device) ? ranks_incoming_starts(device->ranks, &device->error, plan->entries_out) : NULL;
    a->nnz = plan->entries_in ? entries_received(device, plan) : 0;
    int64_t *global = host_alloc(&device->error, a->nnz, sizeof *global);
    exchange_known(device, (Parcels){plan->entries_out, packed}, sizeof *packed,
                   (Parcels){plan->entries_in, global});
    free(packed);
    a->column = device_alloc(device, a->nnz + CSR_PADDING, sizeof *a->column);
    int32_t *room = host_room(device, a->column, a->nnz, sizeof *room);
    Halo *halo = plan->entries_in && device_ok(device)
                     ? halo_of_columns(device, a->rows, (GlobalColumns){global, a->nnz, 0, true}, room)
                     : NULL;
    free(global);
    commit_room(device, room, a->column, a->nnz, sizeof *room);
    a->columns = halo ? halo->own + halo->ghosts : 0;
    return halo;
}

static void deliver_row_starts(Device *device, const Redistribution *plan, Csr *a) {
    int64_t *lengths = host_alloc(&device->error, plan->rows.before, sizeof *lengths);
    for (int32_t i = 0; lengths && i < plan->rows.before; i++)
        lengths[i] = plan->old_start[i + 1] - plan->old_start[i];
    a->row_start = device_alloc(device, a->rows + INT64_C(1), sizeof *a->row_start);
    int64_t *start = host_room(device, a->row_start, a->rows + INT64_C(1), sizeof *start);
    if (route_forward(device, &plan->rows, lengths, start, sizeof *start)) {
        start[a->rows] = 0;
        for (int64_t i = 0, sum = 0; i <= a->rows; i++) {
            sum += start[i];
            start[i] = sum - start[i];
        }
    }
    commit_room(device, start, a->row_start, a->rows + INT64_C(1), sizeof *start);
    free(lengths);
}

static void note_callers_rows(Device *device, const Redistribution *plan, int64_t first, Halo *halo) {
    int64_t *numbers = host_alloc(&device->error, plan->rows.before, sizeof *numbers);
    for (int32_t i = 0; numbers && i < plan->rows.before; i++)
        numbers[i] = first + i;
    halo->callers_number = host_alloc(&device->error, halo->own + halo->ghosts, sizeof *halo->callers_number);
    route_forward(device, &plan->rows, numbers, halo->callers_number, sizeof *numbers);
    halo_share_on_host(halo, halo->callers_number, sizeof *numbers);
    free(numbers);
}

// Uses up the removal's arrays, and its view of the columns.
static void move_matrix(Removal *removal, Csr *a, Halo **halo) {
    Device *device = removal->device;
    Redistribution *plan = removal->plan;
    const int64_t first = (*halo)->first[own_rank(device->ranks)];
    if (route_create(device, removal->owner, a->rows, &plan->rows))
        number_new_rows(removal);
    int64_t *columns = removal->new_number && device_ok(device) ? pack_columns(removal) : NULL;
    free(removal->new_number);
    free(removal->owner);
    drop_view(removal->old.a->column, a->column);
    double *values = a->value;
    a->value = NULL;
    csr_device_free(device, a);
    halo_destroy(*halo);

    a->rows = plan->rows.after;
    a->is_complex = plan->precision == PRECISION_COMPLEX;
    *halo = deliver_columns(device, plan, columns, a);
    double *packed = *halo ? pack_values(device, plan, values) : NULL;
    device_free(device, values);
    if (!*halo)
        return;
    a->value = deliver_values(device, plan, packed);
    deliver_row_starts(device, plan, a);
    note_callers_rows(device, plan, first, *halo);
}

static void route_nodes(Device *device, RowNodes nodes, const int32_t *owner, Route *route) {
    for (int32_t v = 0; v < nodes.count; v++)
        nodes.first_row[v] = owner[nodes.first_row[v]];
    route_create(device, nodes.first_row, nodes.count, route);
}

// The partitioner's many halos belong to a CPU device, which spares them a GPU's buffers.
static int32_t *plan_on_host(Device *device, const Csr *pattern, Halo halo, GivenNodes given,
                             Route *of_nodes) {
    Device *host = device_ok(device) ? device_open_cpu(1, &device->error) : NULL;
    if (!host)
        return NULL;
    host->ranks = device->ranks;
    halo.device = host;
    const HostRows rows = {pattern, &halo};
    const RowNodes nodes = find_row_nodes(rows, given.size, given.count >= 0);
    const bool differ = ranks_any(host->ranks, &host->error, given.count >= 0 && given.count != nodes.count);
    int32_t *owner = device_ok(host) && !differ ? choose_owners(rows, nodes) : NULL;
    if (owner && given.count >= 0)
        route_nodes(host, nodes, owner, of_nodes);
    free(nodes.first_row);
    device->error = host->error;
    host->ranks = NULL;
    device_close(host);
    return owner;
}

Redistribution redistribute(Device *device, Csr *a, Halo **halo, GivenNodes given) {
    Redistribution plan = {.precision = csr_precision(a)};
    if (!device_ok(device) || halo_global_count(*halo) == 0)
        return plan;
    plan.old_start = host_alloc(&device->error, a->rows + INT64_C(1), sizeof *plan.old_start);
    device_download(device, plan.old_start, a->row_start, ((size_t)a->rows + 1) * sizeof *plan.old_start);
    Csr pattern = {a->rows, a->columns, a->nnz, plan.old_start,
                   .column = host_view(device, a->column, a->nnz, sizeof *a->column)};
    Removal removal = {device,
                       &plan,
                       {&pattern, *halo},
                       .owner = plan_on_host(device, &pattern, **halo, given, &plan.nodes)};
    if (removal.owner)
        move_matrix(&removal, a, halo);
    else
        drop_view(pattern.column, a->column);
    if (!device_ok(device) || !rows_have_moved(&plan))
        redistribution_free(&plan);
    return plan;
}

void redistribution_free(Redistribution *redistribution) {
    route_free(&redistribution->rows);
    route_free(&redistribution->nodes);
    free(redistribution->old_start);
    free(redistribution->place);
    free(redistribution->entries_out);
    free(redistribution->entries_in);
    *redistribution = (Redistribution){0};
}
