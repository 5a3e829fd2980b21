#pragma once

#include "vmstructs/unsigned5.h"

/* The source line of a bytecode, by HotSpot's own rule. 0 if the table is damaged or has none. */
int line_table_find(struct unsigned5 table, int bci);
