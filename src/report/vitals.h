/* Vitals in words and in JSON. The text is unescaped, and has no newline unless it says so. */
#pragma once

#include "base/codec/json.h"
#include "model/dump.h"

/* Two whole lines, escaped: which JVM this is, and how it stands. */
void text_add_header(struct text *text, const struct target_info *target, uint64_t unix_ns,
                     const struct vitals *vitals, struct figure threads);
void text_add_dump_header(struct text *text, const struct dump *dump);

/* heap 412 of 512 MB; 3% of the last second in GC; 0.1 of 2 CPUs. What is unknown is left out. */
void text_add_vitals(struct text *text, const struct vitals *vitals);

/* "412 of 512 MB", or "412 MB" if the whole is unknown. A megabyte is the JVM's, of 2^20 bytes. */
void text_add_share(struct text *text, uint64_t bytes, struct figure whole);
/* "the last second", "the last 500 ms" */
void text_add_last_span(struct text *text, uint64_t span_ns);
/* "3% of the last second" */
void text_add_time_in_gc(struct text *text, const struct vitals_change *recent);

/* An unknown one adds nothing. */
void json_add_figure(struct json *json, const char *key, struct figure figure);
void json_add_vitals(struct json *json, const struct vitals *vitals);
