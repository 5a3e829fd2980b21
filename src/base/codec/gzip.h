#pragma once

#include "base/writer.h"

/* Writes one gzip member. A failure shows in the writer. */
void gzip_write(struct writer *writer, const struct text *plain);
