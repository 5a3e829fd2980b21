/* Says which JDK a core needs. Both add nothing if that JDK was found. */
#pragma once

#include "base/codec/json.h"
#include "model/dump.h"

void text_add_needed_jdk(struct text *text, const struct dump *dump, bool color);
void json_add_needed_jdk(struct json *json, const struct dump *dump);
