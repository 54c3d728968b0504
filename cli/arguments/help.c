#include "cli/arguments/table.h"

#include "cli/peers/peers.h"

#include <stdlib.h>
#include <string.h>

static void print_usage(FILE *out, command_id id, bool first) {
    const command_spec *command = &command_specs[id];
    char form[64];
    snprintf(form, sizeof form, "%s %s", command->name, command->operands);
    fprintf(out, "%-6s cgsolve %-23s %s\n", first ? "Usage:" : "",
            id == COMMAND_SOLVE ? command->operands : form, command->purpose);
}

enum { HELP_INDENT = 23, HELP_WIDTH = 80 };

/* A list of choices may be too long for one line. */
static void print_wrapped(FILE *out, const char *text) {
    while (strlen(text) > HELP_WIDTH - HELP_INDENT) {
        const char *blank = memrchr(text, ' ', HELP_WIDTH - HELP_INDENT + 1);
        fprintf(out, "%.*s\n%*s", (int)(blank - text), text, HELP_INDENT, "");
        text = blank + 1;
    }
    fprintf(out, "%s\n", text);
}

static void print_option(FILE *out, const option_spec *option) {
    char letter[8] = "";
    if (option->letter)
        snprintf(letter, sizeof letter, "-%c, ", option->letter);
    char form[64];
    snprintf(form, sizeof form, "%s--%s %s", letter, option->name, option->value ? option->value : "");
    char *choices = option->help ? NULL : word_list(option->choices);
    fprintf(out, "  %-*s ", HELP_INDENT - 3, form);
    print_wrapped(out, option->help ? option->help : choices);
    free(choices);
}

static void print_options(FILE *out, command_id command) {
    const char *heading = NULL;
    for (int i = 0; option_at(i); i++) {
        const option_spec *option = option_at(i);
        heading = option->heading ? option->heading : heading;
        if (!(option->commands >> command & 1))
            continue;
        if (heading)
            fprintf(out, "\n%s:\n", heading);
        heading = NULL;
        print_option(out, option);
    }
}

static void print_operands(FILE *out, command_id command) {
    if (command == COMMAND_GEN) {
        fputs("\nKinds:\n", out);
        for (int i = 0; cgsolve_generator_name(i); i++)
            fprintf(out, "  %-12s %s\n", cgsolve_generator_name(i), cgsolve_generator_description(i));
        return;
    }
    fputs("\nA is a Matrix Market, Harwell-Boeing, triplet, .npz, .mat, PETSc or hypre file,\n"
          "also compressed or in an archive; gen:KIND:SIZE; or - for standard input.\n"
          "Its values may be real or complex.\n",
          out);
    if (command == COMMAND_SOLVE || command == COMMAND_COMPARE)
        fputs("b is such a file, or text, CSV or .npy, or 'ones' or 'random'. Without it,\n"
              "the one stored with A is used, or else A*1.\n"
              "Defaults are in brackets, or first in their list.\n",
              out);
    if (command == COMMAND_COMPARE)
        fputs("\n--method, --precond, --precision, --blas and --spmv take lists here, such as\n"
              "cg,bicgstab, and every combination runs. By default two methods that suit the\n"
              "matrix run with none, jacobi and ilu; if it is real with amg, and if it is a\n"
              "saddle point with schur.\n",
              out);
}

void print_help(FILE *out, const request *asked) {
    if (peers_use_mpi())
        fputs("Usage: mpiexec -n N cgsolve-mpi A.mtx [b.mtx]    solve Ax = b across N ranks\n", out);
    for (int id = 0; id < COMMANDS && !peers_use_mpi(); id++)
        if (!asked->command_is_named || id == (int)asked->command)
            print_usage(out, (command_id)id, id == (int)asked->command);
    const char *start = peers_use_mpi() ? "mpiexec -n 4 cgsolve-mpi" : "cgsolve";
    print_operands(out, asked->command);
    print_options(out, asked->command);
    if (asked->command == COMMAND_SOLVE)
        fprintf(out,
                "\nExit status: 0 converged, 1 stopped without converging, 2 bad usage or input,\n"
                "3 the device, memory or an output failed, 130 interrupted.\n"
                "\nExamples:\n"
                "  %s A.mtx b.mtx --tol 1e-10 -o x.mtx\n"
                "  %s gen:poisson3d:64 random --precond amg --plot\n",
                start, start);
}
