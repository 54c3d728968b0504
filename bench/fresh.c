// The section on the command in a fresh process, against a warm one and the library graph.
#include <math.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/ours.h"
#include "bench/peer_timing.h"
#include "spmv/timing.h"

enum { RUNS = 3, PARTS = CGSOLVE_PART_WAIT + 1, MOST_JSON = 1 << 16 };
enum { DEVICE, CONVERT, SETUP, STARTUP, SOLVE, TOTAL, PHASES };

// Smaller parts of the profile aren't compared.
static const double LEAST_SHARE = 0.1;

typedef struct {
    double phase[PHASES][RUNS], part[PARTS][RUNS];
} Samples;

// Leaves what the program prints in `text`, which holds MOST_JSON. Returns whether it exited with 0.
static bool run_program(const char *const *words, char *text) {
    int ends[2], status = -1;
    pid_t child;
    posix_spawn_file_actions_t actions;
    if (pipe(ends) != 0)
        return false;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addclose(&actions, ends[0]);
    const bool started = posix_spawn(&child, words[0], &actions, NULL, (char *const *)words, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    size_t used = 0;
    for (ssize_t got; (got = read(ends[0], text + used, MOST_JSON - 1 - used)) > 0;)
        used += (size_t)got;
    text[used] = '\0';
    close(ends[0]);
    return started && waitpid(child, &status, 0) == child && status == 0;
}

// The first number with this key from the member `first` on. NaN where there is none.
static double json_number(const char *json, const char *first, const char *key) {
    char quoted[32];
    (void)snprintf(quoted, sizeof quoted, "\"%s\":", first);
    const char *at = strstr(json, quoted);
    (void)snprintf(quoted, sizeof quoted, "\"%s\":", key);
    at = at ? strstr(at, quoted) : NULL;
    return at ? strtod(at + strlen(quoted), NULL) : NAN;
}

static bool sample_fresh(const Bench *bench, const Problem *problem, int run, Samples *samples) {
    static const char *const phases[] = {"device", "convert", "setup", "startup", "solve", "total"};
    static const char *const parts[] = {"spmv", "dot", "update", "precond", "wait"};
    static char json[MOST_JSON];
    char generated[128];
    (void)snprintf(generated, sizeof generated, "gen:%s", problem->source);
    const char *words[8] = {bench->program, "--json", "--device=gpu"}, **next = words + 3;
    *next++ = problem->groups & FROM_FILE ? problem->source : generated;
    if (!(problem->groups & FROM_FILE))
        *next++ = "random";
    if (!run_program(words, json))
        return false;
    for (int phase = 0; phase < PHASES; phase++)
        samples->phase[phase][run] = json_number(json, "read", phases[phase]);
    *next = "--profile";
    if (!run_program(words, json))
        return false;
    for (int part = 0; part < PARTS; part++)
        samples->part[part][run] = json_number(json, "profile", parts[part]);
    return true;
}

// A repeated solve, unless `auto` moved on: a second solve would then skip the first attempt.
static void sample_warm(Bench *bench, Problem *problem, ResultRow *row, int run, Samples *samples) {
    cgsolve_options options = fixed_options(bench, CGSOLVE_METHOD_AUTO, CGSOLVE_PRECOND_AUTO);
    for (options.profile = 0; options.profile < 2; options.profile++) {
        Ours ours = open_ours(bench, problem, row, options);
        double seconds = solve_ours_checked(&ours, -1);
        for (int again = 0; again < 2 && ours.result.attempts == 1; again++)
            seconds = solve_ours(&ours, -1, CGSOLVE_HOST);
        cgsolve_profile profile = CGSOLVE_INIT(cgsolve_profile);
        if (cgsolve_solver_profile(ours.solver, &profile))
            for (int part = 0; part < PARTS; part++)
                samples->part[part][run] = profile.seconds[part];
        else
            samples->phase[SOLVE][run] = seconds;
        if (run == 0 && !options.profile)
            put_number(row, "attempts", ours.result.attempts);
        close_ours(&ours);
    }
}

static double profile_gap(Samples *fresh, Samples *warm, int runs) {
    double fresh_part[PARTS], warm_part[PARTS], fresh_sum = 0, warm_sum = 0, gap = 0;
    for (int part = 0; part < PARTS; part++) {
        fresh_sum += fresh_part[part] = median_of(fresh->part[part], runs);
        warm_sum += warm_part[part] = median_of(warm->part[part], runs);
    }
    for (int part = 0; part < PARTS; part++)
        if (fresh_part[part] > LEAST_SHARE * fresh_sum || warm_part[part] > LEAST_SHARE * warm_sum)
            gap = fmax(gap, fabs(fresh_part[part] / warm_part[part] - 1));
    return isfinite(fresh_sum + warm_sum) ? gap : NAN;
}

void bench_fresh(Bench *bench, Problem *problem, ResultRow *row) {
    static const char *const keys[] = {"device_ms",  "convert_ms", "setup_ms",
                                       "startup_ms", "solve_ms",   "total_ms"};
    Samples fresh = {0}, warm = {0};
    const int runs = bench->tiny ? 1 : RUNS;
    for (int run = 0; run < runs; run++) {
        if (!sample_fresh(bench, problem, run, &fresh)) {
            fail_row(row, "%s is missing, or didn't solve it", bench->program);
            return;
        }
        sample_warm(bench, problem, row, run, &warm);
    }
    for (int phase = 0; phase < PHASES; phase++)
        put_number(row, keys[phase], median_of(fresh.phase[phase], runs) * MILLI);
    const double solve = median_of(fresh.phase[SOLVE], runs), warm_solve = median_of(warm.phase[SOLVE], runs);
    put_number(row, "warm_ms", warm_solve * MILLI);
    put_number(row, "added_us", (solve - warm_solve) * MICRO);
    put_number(row, "profile_gap", profile_gap(&fresh, &warm, runs));
    compare_with_graph(bench, problem, row, solve);
}
