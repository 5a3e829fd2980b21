/* A thread in a pack: who it is, its frames and its locals. */
#pragma once

#include "pack/format/waits.h"

void transfer_thread(struct model_transfer *model, size_t index);
