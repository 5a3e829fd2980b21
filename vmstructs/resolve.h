/* From the tables to the layout. */
#pragma once

#include "vmstructs/layout.h"

void vm_layout_resolve(struct vm_layout *layout, const struct vm_tables *tables,
                       const struct vm_source *source);
