/* Findings in words. */
#pragma once

#include "base/codec/json.h"
#include "model/dump.h"

/* Whole lines, escaped. */
void text_add_finding(struct text *text, const struct dump *dump, const struct finding *finding,
                      bool color);
/* The same in at most `limit` lines, which is 3 or more. Gives how many it added. */
size_t text_add_finding_within(struct text *text, const struct dump *dump,
                               const struct finding *finding, bool color, size_t limit);
/* Its first line alone, raw and without a newline. */
void text_add_headline(struct text *text, const struct dump *dump, const struct finding *finding);
/* The dump's header, but a crash before even that. Gives how many findings it has added. */
size_t text_add_lead(struct text *text, const struct dump *dump, bool color);
/* One object. `positions` gives each thread's place in the report. */
void json_add_finding(struct json *json, const struct dump *dump, const struct finding *finding,
                      const size_t *positions);
