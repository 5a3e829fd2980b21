#include "native/demangle.h"

#include <ctype.h>
#include <setjmp.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty.h declares it again, differently */
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

enum {
    MANGLED_LIMIT = 1024, /* libiberty's own for C++ */
    DEMANGLED_LIMIT = 8192,
    PACK_REFERENCE_LIMIT = 18,
};

/* Back references can make a name grow exponentially. Printing allocates nothing, so jump out. */
struct output {
    jmp_buf too_long;
    size_t length;
    char text[DEMANGLED_LIMIT];
};

static void append(const char *text, size_t length, void *argument)
{
    struct output *output = argument;
    if (length > sizeof output->text - output->length)
        longjmp(output->too_long, 1);
    memcpy(output->text + output->length, text, length);
    output->length += length;
}

/* How often `letter` is followed by at least `least` characters of a number and an underscore. */
static int count_numbers(const char *symbol, char letter, bool lower_case, size_t least)
{
    int count = 0;
    for (const char *at = strchr(symbol, letter); at; at = strchr(at + 1, letter)) {
        const unsigned char *end = (const unsigned char *)at + 1;
        while (isdigit(*end) || isupper(*end) || (lower_case && islower(*end)))
            end++;
        count += *end == '_' && (size_t)((const char *)end - at) > least;
    }
    return count;
}

/* libiberty searches a C++ pack expansion without printing, in time exponential in its references.
 */
static bool is_cheap_cplus(const char *symbol)
{
    bool may_have_pack = strstr(symbol, "Dp") || strstr(symbol, "sp") || strstr(symbol, "sZ") ||
                         strstr(symbol, "sP");
    return !may_have_pack || count_numbers(symbol, 'S', false, 0) <= PACK_REFERENCE_LIMIT;
}

/* It also counts through a Rust binder's lifetimes, and allocates while it decodes Punycode. */
static bool is_cheap_rust(const char *symbol)
{
    for (const char *at = strchr(symbol, 'F'); at; at = strchr(at + 1, 'F'))
        if (at[1] == 'G' && count_numbers(at, 'G', true, 2))
            return false;
    const char *dynamic = strstr(symbol, "DG");
    return !dynamic || !count_numbers(dynamic, 'G', true, 2);
}

static const char *demangled(const char *symbol, int options, struct arena *arena)
{
    struct output output;
    output.length = 0;
    if (setjmp(output.too_long))
        return symbol;
    bool done = is_cheap_rust(symbol) && rust_demangle_callback(symbol, options, append, &output);
    if (!done) {
        output.length = 0;
        done =
            is_cheap_cplus(symbol) && cplus_demangle_v3_callback(symbol, options, append, &output);
    }
    return done && output.length ? arena_string(arena, output.text, output.length) : symbol;
}

void demangle_into(struct native_function *function, const char *symbol, struct arena *arena)
{
    function->name = function->short_name = symbol;
    if (symbol[0] != '_' || (symbol[1] != 'Z' && symbol[1] != 'R') ||
        strnlen(symbol, MANGLED_LIMIT + 1) > MANGLED_LIMIT)
        return;
    function->name = demangled(symbol, DMGL_PARAMS | DMGL_ANSI, arena);
    if (function->name != symbol)
        function->short_name = demangled(symbol, DMGL_ANSI, arena);
}
