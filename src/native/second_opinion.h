/* Native steps by libunwind, to check the cached rules against. */
#pragma once

#include "native/module.h"
#include "native/unwind.h"

/* Accepts NULL. */
void second_opinion_free(struct second_opinion *opinion);
