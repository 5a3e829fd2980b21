/* Finds the source file of a location. It goes by name, so the file may be of another version. */
#pragma once

#include "base/text.h"
#include "model/location.h"
#include "stack/inspection.h"

struct source {
    struct text origin; /* "PATH" or "ARCHIVE!/ENTRY" */
    struct text content;
};

/*
 * Searches `places`, which are the user's folders and archives; then the JDK's src.zip and the
 * surroundings of the class path, or the path in the debug information; then the working directory.
 */
bool source_find(struct inspection *inspection, const struct location *location,
                 const char *const *places, size_t place_count, struct source *source);
void source_free(struct source *source);
