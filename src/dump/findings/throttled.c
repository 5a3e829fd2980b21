#include "dump/findings/finder.h"

enum {
    PERIODS_NEEDED = 3,
    THROTTLED_PERCENT = 25,
};

/* Never a problem: any busy program uses its quota up, and goes on. */
void find_throttled(struct search *search)
{
    const struct vitals_change *recent = &search->dump->vitals.recent;
    if (recent->throttled_periods.value >= PERIODS_NEEDED &&
        reaches(recent->throttled_periods, THROTTLED_PERCENT, recent->periods))
        add_finding(search->dump, FINDING_THROTTLED, NULL, 0);
}
