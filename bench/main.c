// Times cgsolve beside NVIDIA's libraries. docs/benchmarks.md describes the method.
#include <getopt.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "bench/peers.h"
#include "bench/sections.h"
#include "runtime/clock.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

static const char usage[] =
    "usage: bench [options] [WORD...]\n"
    "  WORD           a section to run, KIND:SIZE to generate, part of the name of a matrix, or complex\n"
    "  --files DIR    also take the Matrix Market files in DIR on which CG takes over 100 iterations\n"
    "  --fem FILE     take this system, in any format, in place of the generated FEM four; up to four times\n"
    "  --one-pool     keep one memory pool for all matrices\n"
    "  --json FILE    write the results as JSON\n"
    "  --tiny         try the benchmark itself, on tiny matrices\n"
    "sections: spmv conversion values cg bicgstab overhead profile mixed amg auto fresh columns many;\n"
    "          and, only if named, sweep placement\n";

static const struct {
    const char *name;
    Section *run;
    int groups;
    bool only_if_named;
} sections[] = {
    {"spmv", bench_spmv, LARGE | FEM | MESH | COMPLEX_GRID | EXTRA, false},
    {"sweep", bench_sweep, LARGE | MESH | COMPLEX_GRID | EXTRA, true},
    {"placement", bench_placement, LARGE | EXTRA, true},
    {"conversion", bench_conversion, LARGE | FEM | EXTRA, false},
    {"values", bench_values, LARGE | FEM | EXTRA, false},
    {"cg", bench_cg, LARGE | FEM | SMALL_GRID | FROM_FILE | EXTRA, false},
    {"bicgstab", bench_bicgstab, LARGE | COMPLEX_GRID | SMALL_GRID | BUS | EXTRA, false},
    {"overhead", bench_overhead, SMALL_GRID | BUS, false},
    {"profile", bench_profile, LARGE | SMALL_GRID | EXTRA, false},
    {"mixed", bench_mixed, LARGE_GRID | EXTRA, false},
    {"amg", bench_amg, LARGE | POISSON | FEM | EXTRA, false},
    {"auto", bench_auto, LARGE | FEM | EXTRA, false},
    {"fresh", bench_fresh, SMALL_GRID | BUS, false},
    {"columns", bench_columns, FEM | LARGE | SMALL_GRID | EXTRA, false},
    {"many", bench_many_columns, BUS, false},
};

static const struct {
    const char *source, *tiny_source;
    int groups;
} generated[] = {
    {"powerlaw:21", "powerlaw:7", LARGE | POWER_LAW},
    {"grid2d:1024", "grid2d:12", LARGE | LARGE_GRID | FEW_NEIGHBOURS},
    {"grid3d:200", "grid3d:6", LARGE | LARGE_GRID | LARGEST_GRID | FEW_NEIGHBOURS},
    {"box3d:128", "box3d:5", LARGE | LARGE_GRID | LARGEST_GRID | BOX},
    {"block3d:64", "block3d:3", LARGE | LARGE_GRID | LARGEST_GRID},
    {"mesh3d:128", "mesh3d:5", MESH},
    {"helmholtz3d:193", "helmholtz3d:6", COMPLEX_GRID},
    {"grid2d:128", "grid2d:8", SMALL_GRID},
    {"box3d:32", "box3d:4", SMALL_GRID},
    {"poisson3d:50", "poisson3d:4", POISSON},
    {"poisson3d:200", "poisson3d:7", POISSON},
    {"fem-poisson-p1:67", "fem-poisson-p1:2", FEM},
    {"fem-poisson-p2:17", "fem-poisson-p2:1", FEM},
    {"fem-elasticity-p1:34", "fem-elasticity-p1:1", FEM},
    {"fem-elasticity-p2:17", "fem-elasticity-p2:1", FEM},
};

typedef struct {
    const char *folder, *json;
    const char *fem_files[4];
    size_t fem_count;
    bool tiny, one_pool;
    bool runs[COUNT(sections)];
    char **words; // those that choose matrices
    int word_count;
} Choices;

static void read_words(char **words, int count, Choices *choices) {
    bool any_section = false;
    choices->words = words;
    for (int i = 0; i < count; i++) {
        size_t s = 0;
        while (s < COUNT(sections) && strcmp(words[i], sections[s].name) != 0)
            s++;
        if (s < COUNT(sections))
            choices->runs[s] = any_section = true;
        else
            words[choices->word_count++] = words[i];
    }
    for (size_t s = 0; s < COUNT(sections) && !any_section; s++)
        choices->runs[s] = !sections[s].only_if_named;
}

static bool read_choices(int count, char **arguments, Choices *choices) {
    static const struct option options[] = {
        {"files", required_argument, NULL, 'f'}, {"fem", required_argument, NULL, 'e'},
        {"one-pool", no_argument, NULL, 'p'},    {"json", required_argument, NULL, 'j'},
        {"tiny", no_argument, NULL, 't'},        {0}};
    for (int option; (option = getopt_long(count, arguments, "", options, NULL)) != -1;) {
        if (option == 'f')
            choices->folder = optarg;
        else if (option == 'e' && choices->fem_count < COUNT(choices->fem_files))
            choices->fem_files[choices->fem_count++] = optarg;
        else if (option == 'p')
            choices->one_pool = true;
        else if (option == 'j')
            choices->json = optarg;
        else if (option == 't')
            choices->tiny = true;
        else
            return false;
    }
    read_words(arguments + optind, count - optind, choices);
    return true;
}

static bool is_wanted(const Choices *choices, const char *source, int groups) {
    bool measured = false, named = choices->word_count == 0 || (groups & EXTRA);
    for (size_t s = 0; s < COUNT(sections); s++)
        measured |=
            choices->runs[s] && (sections[s].groups & (groups & FROM_FILE ? FROM_FILE | BUS : groups));
    char name[256];
    name_problem(source, groups, name, sizeof name);
    for (int i = 0; i < choices->word_count; i++)
        named |= strstr(name, choices->words[i]) ||
                 (groups & FROM_FILE && strcmp(choices->words[i], "files") == 0) ||
                 (groups & COMPLEX_GRID && strcmp(choices->words[i], "complex") == 0);
    return measured && named;
}

// The JSON is rewritten each time, so that a run that is cut short keeps what it measured.
static bool write_json(const Choices *choices, const Results *results) {
    FILE *out = choices->json ? fopen(choices->json, "w") : NULL;
    if (out)
        print_json(out, results);
    return !choices->json || (out && fclose(out) == 0);
}

// Moves the device's error into the last row, so that the run can go on, and shows the rows from `first`.
static void finish_rows(Bench *bench, int first) {
    Results *results = bench->results;
    if (!device_wait(bench->device))
        fail_row(&results->rows[results->count - 1], "%s", bench->device->error.message);
    bench->device->error = (Error){0};
    for (int i = first; i < results->count; i++)
        print_row(stderr, &results->rows[i]);
}

// A new device has a new pool, so that no matrix's times depend on what earlier ones left in theirs.
static void renew_device(Bench *bench) {
    Device *device = device_open_gpu(0, 0, &bench->device->error);
    if (!device)
        return;
    device_leave(bench->device);
    device_close(bench->device);
    bench->device = device;
    device_enter(device, false, NULL);
    device_free(device, device_alloc(device, 1, pool_block_bytes(bench)));
}

static void measure(Bench *bench, const Choices *choices, const char *source, int groups) {
    if (!is_wanted(choices, source, groups))
        return;
    if (!choices->one_pool && !(groups & FROM_FILE))
        renew_device(bench);
    Results *results = bench->results;
    Problem problem;
    const bool suits = load_problem(bench->device, source, groups, &problem) &&
                       (!(groups & FROM_FILE) || takes_many_iterations(bench, &problem));
    if (!device_ok(bench->device)) {
        add_row(results, "load", problem.name, 0);
        finish_rows(bench, results->count - 1);
    }
    for (size_t s = 0; suits && s < COUNT(sections); s++) {
        if (!choices->runs[s] || !(sections[s].groups & problem.groups) ||
            (problem.host.is_complex && !(sections[s].groups & COMPLEX_GRID)))
            continue;
        const int first = results->count;
        sections[s].run(bench, &problem, add_row(results, sections[s].name, problem.name, problem.groups));
        finish_rows(bench, first);
        write_json(choices, results);
    }
    free_problem(bench->device, &problem);
}

static void measure_files(Bench *bench, const Choices *choices) {
    char pattern[4096];
    (void)snprintf(pattern, sizeof pattern, "%s/*.mtx*", choices->folder);
    glob_t files = {0};
    if (glob(pattern, 0, NULL, &files) != 0)
        fail_row(add_row(bench->results, "load", "files", 0), "no file matches %s", pattern);
    for (size_t i = 0; i < files.gl_pathc; i++)
        measure(bench, choices, files.gl_pathv[i], FROM_FILE);
    globfree(&files);
}

static void measure_all(Bench *bench, const Choices *choices) {
    const double start = clock_seconds();
    ResultRow *card = add_row(bench->results, "card", bench->device->name, 0);
    bench->bandwidth = measure_read_bandwidth(bench->device, (size_t)1 << (bench->tiny ? 16 : 31));
    put_number(card, "read_gb_s", bench->bandwidth / 1e9);
    put_number(card, "peak_gb_s", bench->device->gpu.peak_bandwidth / 1e9);
    put_number(card, "host_threads", bench->device->threads);
    finish_rows(bench, 0);

    for (size_t i = 0; i < COUNT(generated); i++)
        if (!(generated[i].groups & FEM && choices->fem_count))
            measure(bench, choices, bench->tiny ? generated[i].tiny_source : generated[i].source,
                    generated[i].groups);
    for (size_t i = 0; i < choices->fem_count; i++)
        measure(bench, choices, choices->fem_files[i], FEM | FEM_FILE);
    for (int i = 0; i < choices->word_count; i++)
        if (strchr(choices->words[i], ':'))
            measure(bench, choices, choices->words[i], EXTRA);
    if (choices->folder)
        measure_files(bench, choices);
    if (bench->results->count == 1)
        fail_row(card, "no matrix was chosen");
    put_number(card, "run_seconds", clock_seconds() - start);
}

int main(int count, char **arguments) {
    static Results results;
    Choices choices = {0};
    if (!read_choices(count, arguments, &choices)) {
        (void)fputs(usage, stderr);
        return 2;
    }
    (void)setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
    Error error = {0};
    char program[4096]; // beside this one
    const char *slash = strrchr(arguments[0], '/');
    (void)snprintf(program, sizeof program, "%.*scgsolve", slash ? (int)(slash + 1 - arguments[0]) : 0,
                   arguments[0]);
    Bench bench = {.device = device_open_gpu(0, 0, &error),
                   .results = &results,
                   .program = program,
                   .tiny = choices.tiny};
    if (!bench.device) {
        printf("The GPU benchmarks are skipped: %s\n", error.message);
        return 0;
    }
    device_enter(bench.device, false, NULL);
    measure_all(&bench, &choices);
    device_leave(bench.device);
    device_close(bench.device);

    judge_targets(&results);
    print_tables(stdout, &results);
    bool failed = !write_json(&choices, &results);
    if (failed)
        perror(choices.json);
    for (int i = 0; i < results.count; i++)
        failed |= results.rows[i].failure[0] != '\0';
    return failed;
}
