/* The futexes of glibc that tell who keeps them: mutexes, and the end of a thread. */
#pragma once

#include "dump/outside/calls.h"

bool read_futex(struct dump_builder *builder, const struct dump_thread *thread,
                const struct system_call *call, struct call_wait *found);
