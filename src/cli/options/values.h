/* The kinds of value that an option takes. Each error quotes the word and says what would do. */
#pragma once

#include "cli/options/options.h"

#define VALUE_KIND(kind, type)                                                                     \
    typedef type kind##_field;                                                                     \
    bool store_##kind(void *field, const char *word, const char *choices, struct error *error)

VALUE_KIND(flag, bool);
VALUE_KIND(word, const char *);
VALUE_KIND(list, word_list);
VALUE_KIND(choice, unsigned); /* an enum: the word's position in `choices`, "a|b|c" */
VALUE_KIND(duration, uint64_t);
VALUE_KIND(moment, struct moment);
VALUE_KIND(rate, double);
VALUE_KIND(size, uint64_t);
VALUE_KIND(percent, double);
