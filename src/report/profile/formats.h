/* The formats of a profile, one file each. A failed write shows in the writer. */
#pragma once

#include "base/writer.h"
#include "model/profile.h"

struct profile_report {
    const struct profile *profile;
    const struct profile *base; /* to compare with, or NULL. It has a stack table of its own. */
};

void report_profile_collapsed(struct writer *writer, const struct profile_report *report);
void report_profile_html(struct writer *writer, const struct profile_report *report);
void report_profile_json(struct writer *writer, const struct profile_report *report);
void report_profile_pprof(struct writer *writer, const struct profile_report *report);
void report_profile_speedscope(struct writer *writer, const struct profile_report *report);
void report_profile_text(struct writer *writer, const struct profile_report *report);
void report_profile_svg(struct writer *writer, const struct profile_report *report);
