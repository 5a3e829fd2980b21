/* Waits below Java, and the processes that they lead to, in words. All of it is unescaped. */
#pragma once

#include "base/text.h"
#include "model/outside.h"

/* reading from 192.0.2.5:5432, with no timeout */
void text_add_outside_wait(struct text *text, const struct outside_wait *wait);
/* process 4250 (seq 1000000) */
void text_add_process(struct text *text, const struct other_process *process);
