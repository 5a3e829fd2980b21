#include "native/context.h"

#include "base/notice.h"

enum {
    GAP_LIMIT = 20
};

void native_add_gap(struct native_context *context, const char *format, ...)
{
    struct text line = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&line, format, arguments);
    va_end(arguments);
    text_string(&line);
    VEC_PUSH(&context->gaps, line.data);
}

void native_report_gaps(struct native_context *context)
{
    for (size_t i = 0; i < context->gaps.count && i < GAP_LIMIT; i++)
        notice("%s", context->gaps.items[i]);
    if (context->gaps.count > GAP_LIMIT)
        notice("and %zu more problems with libraries", context->gaps.count - GAP_LIMIT);
    native_drop_gaps(context, 0);
    if (context->skipped_dwarf.length)
        notice("skipped the large debug information of %s: --debuginfo full gives its inlines and "
               "lines",
               text_string(&context->skipped_dwarf));
    context->skipped_dwarf.length = 0;
}

void native_drop_gaps(struct native_context *context, size_t count)
{
    while (context->gaps.count > count)
        free(context->gaps.items[--context->gaps.count]);
}
