/* Findings in a pack, with the facts that they tell of. */
#pragma once

#include "pack/format/waits.h"

/* The threads must have been transferred. */
void transfer_findings(struct model_transfer *model);
