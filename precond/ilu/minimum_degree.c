// After Amestoy, Davis and Duff, "An approximate minimum degree ordering algorithm", 1996.
//
// A node starts as a variable. Once eliminated it is an element, which stands for the clique of its
// neighbours. Variables with the same neighbours merge, and an element that another covers is absorbed.
//
// Two things would take quadratic time on a graph with hubs. Every step beside a hub scans its long list, so
// each variable has an allowance of visits, and one that uses it up leaves the graph and comes last. And
// every step in the core that is left updates much of that core, so the updates are limited too.
#include <math.h>
#include <string.h>

#include "precond/ilu/ordering.h"
#include "precond/ilu/workspace.h"

typedef enum { VARIABLE, ELEMENT, RETIRED, HUB } Role;

// Meshes take under 10 visits an entry, and about 10 updates a row. Allowances hold once the free visits are
// spent.
enum { FREE_VISITS_PER_ENTRY = 8, VISITS_FOR_FREE = 20 * 1000000 };
enum { ALLOWANCE_PER_ROW = 1500, ALLOWANCE_PER_ENTRY = 20 };
enum { UPDATES_PER_ROW = 30, UPDATES_FOR_FREE = 1000000 };

typedef struct {
    int64_t start;    // of a variable's list in `lists`, or of an element's in `cliques`
    int64_t mark;     // equal to a stamp where the node belongs to the set in hand
    int32_t length;   // of that list
    int32_t elements; // a variable lists this many elements first, and then variables
    int32_t weight;   // the rows that it stands for
    int32_t degree;   // a variable's bound on the weight of its neighbours; an element's clique's weight
    int32_t outside;  // the weight of an element's clique outside the newest one
    Role role;
} Node;

typedef struct {
    int32_t next, previous; // in a chain of equal degree, or of equal hash
    int32_t hash;
    int32_t next_row, last_row; // the chain of the rows that it stands for
    int32_t absorber;           // of an element, or -1
    int64_t visits;             // to a variable's list
} Links;

typedef struct {
    int32_t n;
    Node *node;
    Links *links;
    int32_t *lists, *cliques;
    int64_t cliques_used, cliques_room;
    int32_t *with_degree, *with_hash; // the heads of the chains
    int32_t least_degree, remaining;
    int32_t *pivots, pivot_count;
    int32_t hub_count; // they fill `pivots` from its end
    int64_t stamp, visits, updates;
    int64_t free_visits, allowance; // in all, and then for each row
    Watch *watch;
} Quotient;

static void enlist(Quotient *q, int32_t i) {
    const int32_t degree = q->node[i].degree, head = q->with_degree[degree];
    q->links[i].next = head;
    q->links[i].previous = -1;
    if (head >= 0)
        q->links[head].previous = i;
    q->with_degree[degree] = i;
    if (degree < q->least_degree)
        q->least_degree = degree;
}

static void delist(Quotient *q, int32_t i) {
    const Links *links = &q->links[i];
    if (links->next >= 0)
        q->links[links->next].previous = links->previous;
    if (links->previous >= 0)
        q->links[links->previous].next = links->next;
    else
        q->with_degree[q->node[i].degree] = links->next;
}

static void set_hub_aside(Quotient *q, int32_t i) {
    q->node[i].role = HUB;
    q->pivots[q->n - ++q->hub_count] = i;
    q->remaining -= q->node[i].weight;
}

static void count_visits(Quotient *q, int32_t variable, int64_t visits) {
    q->links[variable].visits += visits;
    q->visits += visits;
}

static bool is_overvisited(const Quotient *q, int32_t variable) {
    return q->visits > q->free_visits && q->links[variable].visits / q->node[variable].weight > q->allowance;
}

// Dense rows are hubs from the start.
static void load_graph(Quotient *q, const Adjacency *graph) {
    const double dense = 16 + 10 * sqrt(q->n);
    for (int32_t i = 0; i < q->n; i++) {
        const int64_t start = graph->start[i], length = graph->start[i + 1] - start;
        if (!watch_goes_on(q->watch, 1 + length, 0, 1))
            return;
        memcpy(q->lists + start, graph->neighbour + start, (size_t)length * sizeof *q->lists);
        q->node[i] = (Node){.start = start, .length = (int32_t)length, .weight = 1, .role = VARIABLE};
        q->links[i] = (Links){.next_row = -1, .last_row = i, .absorber = -1};
        q->with_degree[i] = q->with_hash[i] = -1;
    }
    for (int32_t i = q->n - 1; i >= 0; i--)
        if (q->node[i].length > dense)
            set_hub_aside(q, i);
    for (int32_t i = q->n - 1; i >= 0 && watch_goes_on(q->watch, 1 + q->node[i].length, 0, 1); i--) {
        Node *node = &q->node[i];
        if (node->role == HUB)
            continue;
        for (int32_t k = 0; k < node->length; k++)
            node->degree += !q->hub_count || q->node[q->lists[node->start + k]].role == VARIABLE;
        enlist(q, i);
    }
}

static void compact_cliques(Quotient *q) {
    q->cliques_used = 0;
    for (int32_t k = 0; k < q->pivot_count; k++) {
        Node *element = &q->node[q->pivots[k]];
        if (element->role != ELEMENT)
            continue;
        memmove(q->cliques + q->cliques_used, q->cliques + element->start,
                (size_t)element->length * sizeof *q->cliques);
        element->start = q->cliques_used;
        q->cliques_used += element->length;
    }
}

static void absorb(Quotient *q, int32_t element, int32_t absorber) {
    q->node[element].role = RETIRED;
    q->links[element].absorber = absorber;
}

static void merge_into(Quotient *q, int32_t keeper, int32_t variable) {
    q->node[keeper].weight += q->node[variable].weight;
    q->node[variable].role = RETIRED;
    q->links[q->links[keeper].last_row].next_row = variable;
    q->links[keeper].last_row = q->links[variable].last_row;
}

static void add_to_clique(Quotient *q, const int32_t *variables, int32_t count) {
    for (int32_t k = 0; k < count; k++) {
        Node *node = &q->node[variables[k]];
        if (node->role == VARIABLE && node->mark != q->stamp) {
            node->mark = q->stamp;
            delist(q, variables[k]);
            q->cliques[q->cliques_used++] = variables[k];
        }
    }
}

// Turns the pivot into an element, and marks its clique.
static void form_element(Quotient *q, int32_t pivot) {
    if (q->cliques_used + q->n > q->cliques_room)
        compact_cliques(q);
    Node *node = &q->node[pivot];
    const int32_t *list = q->lists + node->start;
    node->role = ELEMENT;
    node->start = q->cliques_used;
    q->stamp++;
    add_to_clique(q, list + node->elements, node->length - node->elements);
    for (int32_t k = 0; k < node->elements; k++) {
        const Node *element = &q->node[list[k]];
        if (element->role == ELEMENT) {
            add_to_clique(q, q->cliques + element->start, element->length);
            absorb(q, list[k], pivot);
        }
    }
    node->length = (int32_t)(q->cliques_used - node->start);
}

static void subtract_from_elements(Quotient *q, const Node *variable) {
    for (int32_t k = 0; k < variable->elements; k++) {
        Node *element = &q->node[q->lists[variable->start + k]];
        if (element->mark != q->stamp)
            element->outside = element->degree;
        element->mark = q->stamp;
        element->outside -= variable->weight;
    }
}

// Replaces, in the list of variable i, all that the pivot's clique covers by the pivot. That frees at least
// the place that it needs. Returns a bound on the weight of the neighbours outside the clique.
static int64_t prune_list(Quotient *q, int32_t i, int32_t pivot) {
    Node *node = &q->node[i];
    int32_t *list = q->lists + node->start, kept = 0;
    int64_t outside = 0;
    uint32_t hash = 0;
    for (int32_t k = 0; k < node->elements; k++) {
        const Node *element = &q->node[list[k]];
        if (element->role == ELEMENT && element->outside == 0)
            absorb(q, list[k], pivot);
        if (element->role == ELEMENT) {
            outside += element->outside;
            hash += (uint32_t)list[k];
            list[kept++] = list[k];
        }
    }
    const int32_t elements = kept;
    for (int32_t k = node->elements; k < node->length; k++) {
        const Node *variable = &q->node[list[k]];
        if (variable->role == VARIABLE && variable->mark != q->stamp) {
            outside += variable->weight;
            hash += (uint32_t)list[k];
            list[kept++] = list[k];
        }
    }
    list[kept] = list[elements];
    list[elements] = pivot;
    count_visits(q, i, node->length);
    q->updates++;
    node->elements = elements + 1;
    node->length = kept + 1;
    q->links[i].hash = (int32_t)(hash % (uint32_t)q->n);
    return outside;
}

static bool all_marked(const Quotient *q, const Node *node) {
    for (int32_t k = 0; k < node->length; k++)
        if (q->node[q->lists[node->start + k]].mark != q->stamp)
            return false;
    return true;
}

// Merges the variables in one hash chain that have the same list, and empties the chain.
static void merge_twins(Quotient *q, int32_t hash) {
    for (int32_t i = q->with_hash[hash]; i >= 0 && q->links[i].next >= 0; i = q->links[i].next) {
        const Node *node = &q->node[i];
        if (node->role != VARIABLE)
            continue;
        q->stamp++;
        for (int32_t k = 0; k < node->length; k++)
            q->node[q->lists[node->start + k]].mark = q->stamp;
        for (int32_t j = q->links[i].next; j >= 0; j = q->links[j].next) {
            count_visits(q, i, 1);
            if (q->node[j].role == VARIABLE && q->node[j].length == node->length &&
                all_marked(q, &q->node[j]))
                merge_into(q, i, j);
        }
    }
    q->with_hash[hash] = -1;
}

static void update_degrees(Quotient *q, Node *element) {
    int32_t *clique = q->cliques + element->start, kept = 0;
    element->degree = 0;
    for (int32_t k = 0; k < element->length; k++) {
        const Node *node = &q->node[clique[k]];
        if (node->role == VARIABLE && is_overvisited(q, clique[k]))
            set_hub_aside(q, clique[k]);
        if (node->role == VARIABLE) {
            element->degree += node->weight;
            clique[kept++] = clique[k];
        }
    }
    element->length = kept;
    q->cliques_used = element->start + kept;
    for (int32_t k = 0; k < kept; k++) {
        Node *node = &q->node[clique[k]];
        node->degree = (int32_t)min64((int64_t)node->degree + element->degree, q->remaining) - node->weight;
        enlist(q, clique[k]);
    }
}

static void eliminate(Quotient *q, int32_t pivot) {
    form_element(q, pivot);
    Node *element = &q->node[pivot];
    const int32_t *clique = q->cliques + element->start;
    for (int32_t k = 0; k < element->length; k++)
        subtract_from_elements(q, &q->node[clique[k]]);
    for (int32_t k = 0; k < element->length; k++) {
        const int32_t i = clique[k];
        const int64_t outside = prune_list(q, i, pivot);
        if (outside == 0) { // it can go with the pivot at no cost
            merge_into(q, pivot, i);
            continue;
        }
        q->node[i].degree = (int32_t)min64(q->node[i].degree, outside);
        q->links[i].next = q->with_hash[q->links[i].hash];
        q->with_hash[q->links[i].hash] = i;
    }
    for (int32_t k = 0; k < element->length; k++)
        merge_twins(q, q->links[clique[k]].hash);
    q->remaining -= element->weight;
    update_degrees(q, element);
}

// Once the updates are spent, the rest follow in the order of their last known degrees.
static void choose_pivots(Quotient *q) {
    const int64_t most_updates = UPDATES_FOR_FREE + UPDATES_PER_ROW * (int64_t)q->n;
    for (int64_t reported = 0; q->remaining > 0;) {
        if (!watch_goes_on(q->watch, 1 + q->visits - reported, q->n - q->remaining, q->n))
            return;
        reported = q->visits;
        while (q->with_degree[q->least_degree] < 0)
            q->least_degree++;
        const int32_t pivot = q->with_degree[q->least_degree];
        delist(q, pivot);
        if (q->updates < most_updates)
            eliminate(q, pivot);
        else
            q->remaining -= q->node[pivot].weight;
        q->pivots[q->pivot_count++] = pivot;
    }
}

static void write_rows(const Quotient *q, int32_t variable, int32_t *order) {
    for (int32_t row = variable; row >= 0; row = q->links[row].next_row)
        *order++ = row;
}

// Each element comes straight after those that it absorbed. The fill is the same, and the cache does better.
static void write_order(Quotient *q, int32_t *order) {
    int32_t *subtree_rows = q->with_degree, *free_end = q->with_hash, end = q->n;
    memset(subtree_rows, 0, (size_t)q->n * sizeof *subtree_rows);
    for (int32_t k = 0; k < q->pivot_count && watch_goes_on(q->watch, 1, 1, 1); k++) {
        const int32_t pivot = q->pivots[k], absorber = q->links[pivot].absorber;
        subtree_rows[pivot] += q->node[pivot].weight;
        if (absorber >= 0)
            subtree_rows[absorber] += subtree_rows[pivot];
    }
    for (int32_t k = q->n - 1; k >= q->n - q->hub_count; k--) {
        end -= q->node[q->pivots[k]].weight;
        write_rows(q, q->pivots[k], order + end);
    }
    for (int32_t k = q->pivot_count - 1; k >= 0 && watch_goes_on(q->watch, 1, 1, 1); k--) {
        const int32_t pivot = q->pivots[k], absorber = q->links[pivot].absorber;
        int32_t *range_end = absorber >= 0 ? &free_end[absorber] : &end;
        free_end[pivot] = *range_end - q->node[pivot].weight;
        *range_end -= subtree_rows[pivot];
        write_rows(q, pivot, order + free_end[pivot]);
    }
}

bool minimum_degree_order(const Adjacency *graph, int32_t *order, int64_t *visits, Watch *watch) {
    watch_begin(watch, "ordering", 1);
    HostWorkspace space = {.error = watch->error};
    const int64_t listed = graph->start[graph->n];
    Quotient q = {.n = graph->n, .remaining = graph->n, .watch = watch};
    q.free_visits = VISITS_FOR_FREE + FREE_VISITS_PER_ENTRY * listed;
    q.allowance = ALLOWANCE_PER_ROW + ALLOWANCE_PER_ENTRY * listed / max64(q.n, 1);
    q.cliques_room = 2 * listed + 2 * (int64_t)q.n; // those in use never hold more than the graph did
    q.node = workspace_array(&space, q.n, sizeof(Node));
    q.links = workspace_array(&space, q.n, sizeof(Links));
    q.lists = workspace_array(&space, listed, sizeof(int32_t));
    q.cliques = workspace_array(&space, q.cliques_room, sizeof(int32_t));
    q.with_degree = workspace_array(&space, q.n, sizeof(int32_t));
    q.with_hash = workspace_array(&space, q.n, sizeof(int32_t));
    q.pivots = workspace_array(&space, q.n, sizeof(int32_t));
    if (workspace_ok(&space)) {
        load_graph(&q, graph);
        choose_pivots(&q);
    }
    if (workspace_ok(&space))
        write_order(&q, order);
    *visits = q.visits;
    return workspace_release(&space);
}
