/* Gives frames their names and source positions. */
#pragma once

#include "hotspot/frame.h"
#include "model/location.h"
#include "stack/inspection.h"

/* Never fails: a frame that nothing is known about gets a bare pc. Lasts as the inspection does. */
const struct site *symbolise(struct inspection *inspection, const struct frame *frame);

/* Completes the sites that were named during a collection. False if some still lack a module. */
bool add_missing_modules(struct inspection *inspection, uint64_t *patience_ns);

/* The way back to the JVM, from a location that symbolise gave. NULL unless it is Java's. */
const struct method *method_of(const struct inspection *inspection,
                               const struct location *location);
