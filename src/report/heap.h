/* `jpns heap`. */
#pragma once

#include "base/text.h"
#include "model/heap.h"

/* Lists the largest classes, up to the limit. */
void text_add_heap_survey(struct text *text, const struct heap_survey *survey, size_t class_limit,
                          bool color);
void text_add_heap_survey_json(struct text *text, const struct heap_survey *survey);

enum {
    CLASSES_ON_A_SCREEN = 20
};
