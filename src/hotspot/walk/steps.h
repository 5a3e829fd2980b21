/* The steps that java_step chooses from, each in the file of its name. */
#pragma once

#include "hotspot/walk/caller.h"

enum walk_end step_interpreted(struct java_walk *walk, const struct code_point *point);
enum walk_end step_compiled(struct java_walk *walk, const struct code_point *point);
enum walk_end step_stub(struct java_walk *walk, const struct code_point *point);
