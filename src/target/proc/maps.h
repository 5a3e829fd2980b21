/* A process's mappings, from the text of /proc/PID/maps or by asking that file (Linux 6.11). */
#pragma once

#include "target/target.h"

/* `mapping->path` lasts only for the call. */
typedef void mapping_visitor(const struct mapping *mapping, void *context);

/* Cuts the line up, and points the path into it. */
bool maps_parse_line(char *line, struct mapping *mapping);

/* Visits every mapping, in order. `process` is a directory in /proc. */
bool maps_read_text(int process, mapping_visitor *visit, void *context);

/*
 * Visits at least the mappings that have a file or are executable, in order. Where the kernel can
 * be asked, the two mappings that each thread's stack adds cost next to nothing.
 */
bool maps_read_files_and_code(int process, mapping_visitor *visit, void *context);

/* These take an open maps file. */
bool maps_can_query(int maps);
bool maps_query_range(int maps, uint64_t address, uint64_t *start, uint64_t *end);
