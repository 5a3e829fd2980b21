/* Tells each compiler thread's method. */
#pragma once

#include "dump/threads/builder.h"

/* Call once the threads are captured. It may capture compiler threads again. */
void read_compilations(struct dump_builder *builder);
