/* Files by build id from the servers in DEBUGINFOD_URLS. libdebuginfod is loaded only for that. */
#pragma once

#include "elf/file.h"
#include "native/context.h"

enum fetched_kind {
    FETCH_DEBUGINFO,
    FETCH_EXECUTABLE,
};

/* A file with that build id, for the caller to close; or NULL. */
struct elf_file *debuginfod_fetch(struct native_context *context, enum fetched_kind kind,
                                  struct span build_id);
