/* Writes indented JSON. `key` is NULL inside a list and for the outermost object. */
#ifndef CLI_OUTPUT_JSON_H
#define CLI_OUTPUT_JSON_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct {
    FILE *out;
    int depth;
    bool has_members;
    char closers[8];
} json_writer;

/* Opens the outermost object, with the program's version in it. */
json_writer json_start(FILE *out);

/* Adds the warnings so far, and closes the outermost object. */
void json_finish(json_writer *json);

void json_object(json_writer *json, const char *key);
void json_list(json_writer *json, const char *key);
void json_close(json_writer *json);

void json_text(json_writer *json, const char *key, const char *text); /* null for NULL or "" */
void json_number(json_writer *json, const char *key, double number);  /* null unless finite */
void json_integer(json_writer *json, const char *key, int64_t integer);
void json_flag(json_writer *json, const char *key, bool flag);

#endif
