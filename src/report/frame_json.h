/* JSON that dumps and profiles share. */
#pragma once

#include "base/text.h"
#include "model/location.h"
#include "stack/inspection.h"

/* The keys of one frame object, without its braces. */
void json_add_location(struct text *text, const struct location *location);
/* The whole target object. */
void json_add_target(struct text *text, const struct inspection *inspection);

/* Each adds a comma and then `"key": value`. A NULL string adds nothing. */
void json_add_key(struct text *text, const char *key);
void json_add_string(struct text *text, const char *key, const char *value);
void json_add_number(struct text *text, const char *key, int64_t value);
void json_add_boolean(struct text *text, const char *key, bool value);
void json_add_address(struct text *text, const char *key, uint64_t value);
