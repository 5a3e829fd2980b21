/* What a -XX flag is set to, and by whom. */
#pragma once

#include "base/text.h"
#include "hotspot/vm.h"

/* Adds the value, unescaped. False, adding nothing, if it or its type is unknown. */
bool text_add_flag_value(struct text *text, struct vm *vm, const struct flag *flag);

/* "command line", "ergonomic" and so on. NULL for the default, or if unknown. */
const char *flag_origin(struct vm *vm, const struct flag *flag);
