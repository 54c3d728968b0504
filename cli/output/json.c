#include "cli/output/json.h"

#include "cli/output/units.h"
#include "cli/system/console.h"
#include "cli/system/escape.h"

#include <inttypes.h>
#include <math.h>

static void start_member(json_writer *json, const char *key) {
    if (json->depth > 0)
        fprintf(json->out, "%s\n%*s", json->has_members ? "," : "", 2 * json->depth, "");
    if (key)
        fprintf(json->out, "\"%s\": ", key);
    json->has_members = true;
}

static void open_bracket(json_writer *json, const char *key, const char pair[2]) {
    start_member(json, key);
    fputc(pair[0], json->out);
    json->closers[json->depth++] = pair[1];
    json->has_members = false;
}

void json_object(json_writer *json, const char *key) {
    open_bracket(json, key, "{}");
}

void json_list(json_writer *json, const char *key) {
    open_bracket(json, key, "[]");
}

void json_close(json_writer *json) {
    json->depth--;
    if (json->has_members)
        fprintf(json->out, "\n%*s", 2 * json->depth, "");
    fputc(json->closers[json->depth], json->out);
    json->has_members = true;
}

void json_text(json_writer *json, const char *key, const char *text) {
    start_member(json, key);
    if (text && *text)
        put_json(json->out, text);
    else
        fputs("null", json->out);
}

void json_number(json_writer *json, const char *key, double number) {
    start_member(json, key);
    fputs(isfinite(number) ? as_exact(number).text : "null", json->out);
}

void json_integer(json_writer *json, const char *key, int64_t integer) {
    start_member(json, key);
    fprintf(json->out, "%" PRId64, integer);
}

void json_flag(json_writer *json, const char *key, bool flag) {
    start_member(json, key);
    fputs(flag ? "true" : "false", json->out);
}

json_writer json_start(FILE *out) {
    json_writer json = {.out = out};
    json_object(&json, NULL);
    json_text(&json, "version", cgsolve_version());
    return json;
}

void json_finish(json_writer *json) {
    json_list(json, "warnings");
    for (int i = 0; console_warning(i); i++)
        json_text(json, NULL, console_warning(i));
    json_close(json);
    json_close(json);
    fputc('\n', json->out);
}
