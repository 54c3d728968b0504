/* Checks a request's files against each other before any work is done. */
#include "cli/arguments/request.h"

#include "cli/system/console.h"
#include "cli/system/output.h"
#include "cli/system/process.h"

typedef struct {
    const char *role, *path;
    cgsolve_content content; /* of an output */
} named_path;

typedef struct {
    int count;
    named_path item[6];
} path_list;

static void add_path(path_list *list, const char *role, const char *path, cgsolve_content content) {
    if (path)
        list->item[list->count++] = (named_path){role, path, content};
}

static path_list inputs_of(const request *asked) {
    path_list inputs = {0};
    if (asked->command != COMMAND_GEN) {
        add_path(&inputs, "the matrix", asked->operand[0], CGSOLVE_CONTENT_ANY);
        add_path(&inputs, "the right-hand side", asked->operand[1], CGSOLVE_CONTENT_ANY);
        add_path(&inputs, "the first guess", asked->x0, CGSOLVE_CONTENT_ANY);
        add_path(&inputs, "the coordinates", asked->coordinates, CGSOLVE_CONTENT_ANY);
        add_path(&inputs, "the near-null vectors", asked->near_null, CGSOLVE_CONTENT_ANY);
        add_path(&inputs, "the constraints", asked->constraints, CGSOLVE_CONTENT_ANY);
    }
    return inputs;
}

static path_list outputs_of(const request *asked) {
    path_list outputs = {0};
    add_path(&outputs, "-o", asked->output,
             asked->command == COMMAND_GEN ? CGSOLVE_CONTENT_MATRIX : CGSOLVE_CONTENT_VECTORS);
    add_path(&outputs, "--rhs", asked->rhs, CGSOLVE_CONTENT_VECTORS);
    add_path(&outputs, "--history", asked->history, CGSOLVE_CONTENT_CSV);
    add_path(&outputs, "--plot", asked->svg, CGSOLVE_CONTENT_SVG);
    add_path(&outputs, "--report", asked->report, CGSOLVE_CONTENT_HTML);
    add_path(&outputs, "--json", asked->json ? "-" : NULL, CGSOLVE_CONTENT_ANY);
    return outputs;
}

FILE *request_text_stream(const request *asked) {
    path_list outputs = outputs_of(asked);
    for (int i = 0; i < outputs.count; i++)
        if (is_standard_stream(outputs.item[i].path))
            return stderr;
    return stdout;
}

static int check_inputs(const path_list *inputs) {
    for (int i = 0; i < inputs->count; i++)
        for (int j = 0; j < i; j++)
            if (is_standard_stream(inputs->item[i].path) && is_standard_stream(inputs->item[j].path))
                return complain(EXIT_REFUSED, "standard input can't be both %s and %s", inputs->item[j].role,
                                inputs->item[i].role);
    return EXIT_DONE;
}

static int check_keeps_inputs(const request *asked, named_path output, const path_list *inputs) {
    for (int i = 0; i < inputs->count; i++) {
        named_path input = inputs->item[i];
        bool resumes = input.path == asked->x0 && output.path == asked->output; /* --x0 x.mtx -o x.mtx */
        if (!resumes && output_is_input(output.path, input.path))
            return complain(EXIT_REFUSED, "%s %s would overwrite %s, which is an input. Choose another name.",
                            output.role, output.path, input.role);
    }
    return EXIT_DONE;
}

static int check_distinct(const path_list *outputs, int index) {
    named_path output = outputs->item[index];
    for (int i = 0; i < index; i++)
        if (outputs_collide(outputs->item[i].path, output.path))
            return complain(EXIT_REFUSED, "%s and %s would both write to %s", outputs->item[i].role,
                            output.role, is_standard_stream(output.path) ? "standard output" : output.path);
    return EXIT_DONE;
}

int request_check_paths(const request *asked) {
    path_list inputs = inputs_of(asked);
    path_list outputs = outputs_of(asked);
    int status = check_inputs(&inputs);
    for (int i = 0; i < outputs.count && !status; i++) {
        status = check_keeps_inputs(asked, outputs.item[i], &inputs);
        if (!status)
            status = check_distinct(&outputs, i);
    }
    for (int i = 0; i < outputs.count && !status; i++)
        status = output_check(outputs.item[i].path, outputs.item[i].content);
    return status;
}
