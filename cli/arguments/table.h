/* Every command and option, once: parsing and --help both read these tables. */
#ifndef CLI_ARGUMENTS_TABLE_H
#define CLI_ARGUMENTS_TABLE_H

#include "cli/arguments/request.h"
#include "cli/arguments/words.h"

typedef struct {
    const char *name, *operands, *purpose;
    int least_operands, most_operands;
} command_spec;

extern const command_spec command_specs[COMMANDS];
const char *command_word(int index);

typedef enum {
    TAKES_NOTHING, /* sets a bool */
    TAKES_PATH,
    TAKES_TOLERANCE,
    TAKES_INT32,
    TAKES_INT64,
    TAKES_CHOICE,
    TAKES_CHOICES, /* a list for `compare`, otherwise one */
    TAKES_DEVICE,
    TAKES_SVG /* or nothing */
} option_kind;

typedef struct {
    const char *name;
    const char *value; /* its name in the help */
    unsigned commands; /* a bit for each that takes it */
    option_kind kind;
    size_t offset; /* in a request */
    const char *help;
    char letter;
    vocabulary choices;
    double least, most;
    const char *heading; /* starts a group in the help */
} option_spec;

const option_spec *option_at(int index); /* NULL past the last */
const char *option_word(int index);

/* Stores `value` in the request. Returns an exit status, having complained if it isn't 0. */
int option_set(const option_spec *option, const char *value, request *asked);

#endif
