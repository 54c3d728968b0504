/* What the command line asks for. */
#ifndef CLI_ARGUMENTS_REQUEST_H
#define CLI_ARGUMENTS_REQUEST_H

#include "solver/cgsolve.h"

#include <stdbool.h>
#include <stdio.h>

typedef enum { COMMAND_SOLVE, COMMAND_SPMV, COMMAND_COMPARE, COMMAND_INFO, COMMAND_GEN, COMMANDS } command_id;

/* Values of one of the library's enums, without repeats. Only `compare` takes more than one. */
typedef struct {
    int count;
    int value[8];
} choice_list;

typedef struct {
    command_id command;
    bool command_is_named;
    int operands;
    const char *operand[2]; /* A and b, or KIND and SIZE */

    cgsolve_options options; /* with the first of each list */
    choice_list methods, preconds, blas, spmv, precisions, resident, reorder, storage, transport;
    choice_list format; /* of the matrix's file */

    const char *x0, *output, *history, *svg, *report, *rhs; /* paths, or NULL */
    const char *coordinates, *near_null, *constraints;
    bool keep_precond;
    bool terminal_plot, profile, json, quiet, verbose, help, version;

    char **words; /* as typed, ending in NULL */
} request;

/* These return an exit status, having complained if it isn't 0. */
int request_parse(request *asked, char **words);
int request_check_paths(const request *asked);

/* Where text for people goes: standard output, unless that carries JSON or a file. */
FILE *request_text_stream(const request *asked);

/* The command as a shell would take it. The caller frees it. */
char *request_command_line(const request *asked);

void print_help(FILE *out, const request *asked);

#endif
