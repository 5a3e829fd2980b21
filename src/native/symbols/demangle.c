#include "native/symbols/demangle.h"

#include <ctype.h>
#include <setjmp.h>
#include <stdbool.h>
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

/* Back references can make a name grow exponentially, and the only way to stop is to jump out. */
struct output {
    jmp_buf too_long;
    bool overflowed;
    size_t length;
    char text[DEMANGLED_LIMIT];
};

static void append(const char *text, size_t length, void *argument)
{
    struct output *output = argument;
    if (output->overflowed || length > sizeof output->text - output->length)
        longjmp(output->too_long, 1);
    if (length)
        memcpy(output->text + output->length, text, length);
    output->length += length;
}

/* libiberty holds memory while it prints a Punycode identifier, so wait for the next punctuation.
 */
static void append_rust(const char *text, size_t length, void *argument)
{
    struct output *output = argument;
    output->overflowed |= length > sizeof output->text - output->length;
    if (!output->overflowed || (length && length <= 2 && ispunct((unsigned char)text[0])))
        append(text, length, output);
}

/* S_, S0_, S1_ and so on; a few letters inside identifiers count too. */
static int count_back_references(const char *symbol)
{
    int count = 0;
    for (const char *at = strchr(symbol, 'S'); at; at = strchr(at + 1, 'S'))
        count += at[1 + strspn(at + 1, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")] == '_';
    return count;
}

/* libiberty searches a C++ pack expansion without printing, in time exponential in its references.
 */
static bool is_cheap_cplus(const char *symbol)
{
    bool may_have_pack = strstr(symbol, "Dp") || strstr(symbol, "sp") || strstr(symbol, "sZ") ||
                         strstr(symbol, "sP");
    return !may_have_pack || count_back_references(symbol) <= PACK_REFERENCE_LIMIT;
}

/* It also counts through the lifetimes of a Rust binder, however many there are said to be. */
static bool is_cheap_rust(const char *symbol)
{
    if (symbol[1] != 'R')
        return true;
    for (const char *at = strchr(symbol, 'G'); at; at = strchr(at + 1, 'G'))
        if ((at[-1] == 'F' || at[-1] == 'D') && at[1] && at[1] != '_' && at[2] != '_')
            return false;
    return true;
}

static bool print(const char *symbol, int options, struct output *output)
{
    output->length = 0;
    output->overflowed = false;
    if (is_cheap_rust(symbol) && rust_demangle_callback(symbol, options, append_rust, output))
        return !output->overflowed;
    output->length = 0;
    return is_cheap_cplus(symbol) && cplus_demangle_v3_callback(symbol, options, append, output);
}

/* NULL on failure. */
static const char *demangled(const char *symbol, int options, struct arena *arena)
{
    struct output output;
    if (setjmp(output.too_long))
        return NULL;
    if (!print(symbol, options, &output) || !output.length)
        return NULL;
    return arena_string(arena, output.text, output.length);
}

void demangle_into(struct native_function *function, const char *symbol, struct arena *arena)
{
    function->name = function->short_name = symbol;
    if (symbol[0] != '_' || (symbol[1] != 'Z' && symbol[1] != 'R') ||
        strnlen(symbol, MANGLED_LIMIT + 1) > MANGLED_LIMIT)
        return;
    const char *name = demangled(symbol, DMGL_PARAMS | DMGL_ANSI, arena);
    if (!name)
        return;
    const char *short_name = demangled(symbol, DMGL_ANSI, arena);
    function->name = name;
    function->short_name = short_name ? short_name : name;
}
