#pragma once

#include "analysis/dump.h"
#include "base/writer.h"

void write_dump_json(struct writer *writer, const struct dump *dump, bool group);
