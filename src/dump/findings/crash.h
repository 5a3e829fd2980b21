#pragma once

#include "model/location.h"

/* Whether the frame only carries out another's decision to die. */
bool only_ends_the_process(const struct location *location);
