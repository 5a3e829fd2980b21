/* What `jpns sample` says on stderr about a profile. */
#pragma once

#include "cli/sample/sampling.h"

/* Redraws one line of a terminal. */
void summary_show_progress(const struct sampling *sampling);
void summary_erase_progress(void);

/* `own_cpu_ns` is what jpns used for this profile. */
void summary_print(const struct profile *profile, uint64_t own_cpu_ns);

/* What the profile lacks, and the remedies. For once in a run. */
void summary_print_advice(const struct sampling *sampling);
/* False if the profile gives no cause to, as the first of a loop may not. */
bool summary_advise_on_inlining(const struct sampling *sampling);
