/* The objects that a pack keeps: those near the threads' frames, the nearest first. */
#pragma once

#include "pack/gathering.h"

/* Also the names of all classes, so that the REPL can tell which one a word means. */
void gather_objects(struct gathering *gathering);
