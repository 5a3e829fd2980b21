/* The log of a watch is its notices. */
#pragma once

#include "base/notice.h"

/* Drops all notices, and gives the handler to put back. For work that is done again and again. */
struct notice_handler log_silence(void);

/* From now on each notice has the time, and then this subject unless it is NULL. It is borrowed. */
void log_begin(const char *subject);
