#pragma once

#include "base/writer.h"
#include "model/dump.h"

void write_dump_json(struct writer *writer, const struct dump *dump, bool group);
