/* Virtual threads change places while a dump is taken. This follows them until each is read. */
#pragma once

#include "dump/threads/builder.h"

/* Adds all that the captures of the carriers did not show. */
void dump_add_virtual_threads(struct dump_builder *builder);

/* Whether there are unmounted ones that nobody asked for. It lists only a few to find out. */
bool dump_omits_virtual_threads(struct dump_builder *builder);
