/* Parses the values of options. Each error quotes the value and says what would do. */
#pragma once

#include "cli/options/table.h"

bool parse_pid(const char *word, pid_t *pid, struct error *error);
bool parse_duration(const char *word, uint64_t *ns, struct error *error);
bool parse_rate(const char *word, double *rate, struct error *error);
/* Gives the word's position in `choices`, "a|b|c". */
bool parse_choice(const char *word, const char *choices, int *index, struct error *error);
/* By `name`, or else by the suffix of `path`, or else the default. Both may be NULL. */
bool choose_format(enum command command, const char *name, const char *path, enum format *format,
                   struct error *error);
