/* Walks the command line, GNU style. Options are never abbreviated, so that a new one breaks no script. */
#include "cli/arguments/table.h"

#include "cli/peers/peers.h"
#include "cli/system/console.h"
#include "cli/system/escape.h"
#include "cli/system/process.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    request *asked;
    char **next;
    uint64_t given; /* a bit for each option */
    const char *surplus_operand;
} parser;

static bool has_suffix(const char *word, const char *suffix) {
    const char *dot = word ? strrchr(word, '.') : NULL;
    return dot && strcasecmp(dot, suffix) == 0;
}

static bool is_other_picture(const char *word) {
    static const char *const suffixes[] = {".png", ".pdf", ".jpg", ".jpeg", ".eps", ".gif", ".html"};
    for (int i = 0; i < COUNT_OF(suffixes); i++)
        if (has_suffix(word, suffixes[i]))
            return true;
    return false;
}

static bool is_long_option(const char *word) {
    return strncmp(word, "--", 2) == 0;
}

/* `value` is what was attached to the option, or NULL. */
static int take_option(parser *state, int index, const char *value) {
    const option_spec *option = option_at(index);
    const char *following = *state->next && !is_long_option(*state->next) ? *state->next : NULL;
    state->given |= UINT64_C(1) << index;
    if (option->kind == TAKES_NOTHING) {
        if (value)
            return complain(EXIT_REFUSED, "--%s takes no value", option->name);
    } else if (option->kind == TAKES_SVG) {
        if (!value && (has_suffix(following, ".svg") || is_other_picture(following)))
            value = *state->next++;
        if (is_other_picture(value))
            return complain(EXIT_REFUSED, "--plot draws SVG, so '%s' should end in .svg", value);
    } else if (!value) {
        if (!following)
            return complain(EXIT_REFUSED, "--%s needs a value: --%s %s", option->name, option->name,
                            option->value);
        value = *state->next++;
    }
    return option_set(option, value, state->asked);
}

static int refuse_option(const char *word) {
    const char *start = word + strspn(word, "-");
    char *name = must_print("%.*s", (int)strcspn(start, "="), start);
    const char *nearest = nearest_word(option_word, name);
    free(name);
    int length = (int)strcspn(word, "=");
    if (nearest)
        return complain(EXIT_REFUSED, "unknown option '%.*s'. Did you mean '--%s'?", length, word, nearest);
    return complain(EXIT_REFUSED, "unknown option '%.*s'. '%s --help' lists them.", length, word,
                    program_name());
}

/* The option that `text`, up to any '=', names; or -1. */
static int long_option_index(const char *text) {
    char *name = must_print("%.*s", (int)strcspn(text, "="), text);
    int index = word_index(option_word, name);
    free(name);
    return index;
}

static int take_long_option(parser *state, const char *word) {
    int index = long_option_index(word + 2);
    const char *equals = strchr(word, '=');
    return index < 0 ? refuse_option(word) : take_option(state, index, equals ? equals + 1 : NULL);
}

static int take_letters(parser *state, const char *word) {
    if (long_option_index(word + 1) >= 0) /* "-output" must not write a file called "utput" */
        return refuse_option(word);
    for (const char *letter = word + 1; *letter; letter++) {
        int index = 0;
        while (option_at(index) && option_at(index)->letter != *letter)
            index++;
        if (!option_at(index))
            return refuse_option(word);
        if (option_at(index)->kind != TAKES_NOTHING)
            return take_option(state, index, letter[1] ? letter + 1 + (letter[1] == '=') : NULL);
        take_option(state, index, NULL);
    }
    return EXIT_DONE;
}

static void take_operand(parser *state, const char *word, bool may_be_command) {
    request *asked = state->asked;
    may_be_command &= !asked->command_is_named && asked->operands == 0;
    if (may_be_command && word_index(command_word, word) >= 0) {
        asked->command = (command_id)word_index(command_word, word);
        asked->command_is_named = true;
    } else if (may_be_command && strcmp(word, "help") == 0) {
        asked->help = true;
    } else if (asked->operands < command_specs[asked->command].most_operands) {
        asked->operand[asked->operands++] = word;
    } else if (!state->surplus_operand) {
        state->surplus_operand = word;
    }
}

static int take_words(parser *state) {
    int status = EXIT_DONE;
    bool options_ended = false;
    while (*state->next && !status) {
        const char *word = *state->next++;
        if (options_ended || word[0] != '-' || word[1] == '\0')
            take_operand(state, word, !options_ended);
        else if (strcmp(word, "--") == 0)
            options_ended = true;
        else
            status = is_long_option(word) ? take_long_option(state, word) : take_letters(state, word);
    }
    return status;
}

static int check_operands(const parser *state) {
    const request *asked = state->asked;
    const command_spec *command = &command_specs[asked->command];
    const char *first = asked->operand[0];
    if (first && peers_rank() == 0 && !asked->command_is_named && !strpbrk(first, "./:") &&
        access(first, F_OK) != 0 && nearest_word(command_word, first))
        return complain(EXIT_REFUSED, "'%s' is neither a file nor a command. Did you mean '%s'?", first,
                        nearest_word(command_word, first));
    if (asked->operands >= command->least_operands && !state->surplus_operand)
        return EXIT_DONE;
    char name[16] = "";
    if (asked->command_is_named)
        snprintf(name, sizeof name, " %s", command->name);
    if (state->surplus_operand)
        return complain(EXIT_REFUSED, "'%s' is one argument too many. Usage: %s%s %s [options]",
                        state->surplus_operand, program_name(), name, command->operands);
    return complain(EXIT_REFUSED, "%s. Usage: %s%s %s [options]. '%s%s --help' says more.",
                    asked->command == COMMAND_GEN ? "a kind and a size are needed" : "no matrix was given",
                    program_name(), name, command->operands, program_name(), name);
}

static int check_options(const parser *state) {
    const request *asked = state->asked;
    for (int i = 0; option_at(i); i++) {
        const option_spec *option = option_at(i);
        if (!(state->given >> i & 1))
            continue;
        if (!(option->commands >> asked->command & 1))
            return complain(EXIT_REFUSED, "--%s doesn't apply to '%s'. 'cgsolve %s --help' lists what does.",
                            option->name, command_word(asked->command), command_word(asked->command));
        const void *field = (const char *)asked + option->offset;
        if (option->kind == TAKES_CHOICES && asked->command != COMMAND_COMPARE &&
            ((const choice_list *)field)->count > 1)
            return complain(EXIT_REFUSED, "--%s takes one name here. 'cgsolve compare' takes a list.",
                            option->name);
    }
    return EXIT_DONE;
}

/* An empty list holds 0, which is each choice's default. */
static void apply_choices(request *asked) {
    asked->options.method = (cgsolve_method)asked->methods.value[0];
    asked->options.precond = (cgsolve_precond)asked->preconds.value[0];
    asked->options.blas = (cgsolve_blas)asked->blas.value[0];
    asked->options.spmv = (cgsolve_spmv)asked->spmv.value[0];
    asked->options.precision = (cgsolve_precision)asked->precisions.value[0];
    asked->options.resident = (cgsolve_resident)asked->resident.value[0];
    asked->options.reorder = (cgsolve_reorder)asked->reorder.value[0];
    asked->options.storage = (cgsolve_storage)asked->storage.value[0];
    asked->options.transport = asked->transport.value[0];
    asked->options.ranks = peers_handle();
    asked->options.keep_precond = asked->keep_precond;
    asked->options.profile = asked->profile || asked->report;
}

int request_parse(request *asked, char **words) {
    *asked = (request){.words = words};
    cgsolve_options_init(&asked->options);
    parser state = {.asked = asked, .next = words};
    int status = take_words(&state);
    if (!status && peers_use_mpi() && asked->command != COMMAND_SOLVE)
        return complain(EXIT_REFUSED,
                        "cgsolve-mpi only solves, and '%s' doesn't run across ranks. Use 'cgsolve %s'.",
                        command_word(asked->command), command_word(asked->command));
    if (status || asked->help || asked->version)
        return status;
    apply_choices(asked);
    status = check_operands(&state);
    return status ? status : check_options(&state);
}

char *request_command_line(const request *asked) {
    char *command =
        peers_use_mpi() ? must_print("mpiexec -n %d cgsolve-mpi", peers_count()) : must_print("cgsolve");
    for (char **word = asked->words; *word; word++)
        append_shell_word(&command, *word);
    return command;
}
