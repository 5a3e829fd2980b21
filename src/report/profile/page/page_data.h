/* What the page knows of a profile. data.js reads it back. */
#pragma once

#include "report/profile/formats.h"

/* Adds JSON that cannot end the script element that holds it, or open a comment there. */
void page_add_data(struct writer *writer, const struct profile_report *report);
