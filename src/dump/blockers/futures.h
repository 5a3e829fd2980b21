#pragma once

#include "dump/blockers/context.h"

/* Whether the wait is one that a task could end, and no owner is known for it. */
bool waits_for_result(const struct dump_builder *builder, const struct dump_thread *thread);

/* Links such waits to the threads that run their tasks, or to the pools that queue them. */
void link_futures(struct blocker_search *search);
