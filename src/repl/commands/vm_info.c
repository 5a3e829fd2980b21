/* What the JVM says about itself: flags, structures and libraries. */
#include "repl/commands/commands.h"

#include <inttypes.h>

#include "base/suggest.h"
#include "hotspot/flag_value.h"

static bool refuse_name(const char *what, const struct suggestion *suggestion, struct error *error)
{
    if (suggestion->best)
        return fail(error, ERROR_NOT_FOUND, "no %s matches '%s'; did you mean %s?", what,
                    suggestion->typed, suggestion->best);
    return fail(error, ERROR_NOT_FOUND, "no %s matches '%s'", what, suggestion->typed);
}

static int by_flag_name(const void *a, const void *b)
{
    return strcmp(((const struct flag *)a)->name, ((const struct flag *)b)->name);
}

static void say_flag(struct session *session, const struct flag *flag)
{
    struct vm *vm = session->inspection->vm;
    AUTO_TEXT struct text value = {0};
    if (!text_add_flag_value(&value, vm, flag))
        text_printf(&value, "<%s>", target_unreadable(vm->target));
    const char *origin = flag_origin(vm, flag);
    if (origin)
        text_printf(&value, "  (%s)", origin);
    say(session, "%-44s = %s", flag->name, text_string(&value));
}

/* Accepts a flag as it is written on a command line. */
static const char *bare_flag_name(const char *word, struct arena *arena)
{
    if (strncmp(word, "-XX:", strlen("-XX:")) == 0)
        word += strlen("-XX:");
    word += strspn(word, "+-");
    return arena_string(arena, word, strcspn(word, "="));
}

bool run_flags(struct session *session, const struct command_line *line, struct error *error)
{
    if (!session_has_vm(session, error) || !session_has_memory(session, error))
        return false;
    size_t count = session->inspection->vm->flags.count, shown = 0;
    const struct flag *unsorted = session->inspection->vm->flags.items;
    struct flag *flags = arena_copy(&session->scratch, unsorted, count * sizeof *flags);
    qsort(flags, count, sizeof *flags, by_flag_name);
    struct suggestion suggestion = {.typed = bare_flag_name(line->argument, &session->scratch)};
    for (size_t i = 0; i < count && session_goes_on(session); i++) {
        if (loosely_matches(suggestion.typed, flags[i].name)) {
            say_flag(session, &flags[i]);
            shown++;
        }
        suggestion_offer(&suggestion, flags[i].name);
    }
    return shown || refuse_name("flag", &suggestion, error);
}

void complete_flag(struct session *session, struct completions *completions)
{
    struct vm *vm = session->inspection->vm;
    for (size_t i = 0; vm && i < vm->flags.count; i++)
        completions_offer(completions, vm->flags.items[i].name);
}

/* Fields in the order of their offsets, then statics and constants. */
static int by_place(const void *left, const void *right)
{
    const struct vm_entry *a = left, *b = right;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    if (a->kind == VM_ENTRY_FIELD && a->value != b->value)
        return a->value < b->value ? -1 : 1;
    return strcmp(a->name, b->name);
}

static void say_entry(struct session *session, const struct vm_entry *entry)
{
    const char *space = *entry->type ? " " : "";
    if (entry->kind == VM_ENTRY_TYPE)
        say(session, "%s%s%s  (%" PRIu64 " bytes)", entry->name, *entry->type ? " : " : "",
            entry->type, entry->value);
    else if (entry->kind == VM_ENTRY_FIELD)
        say(session, "  +%-6" PRIu64 " %s%s%s", entry->value, entry->type, space, entry->name);
    else if (entry->kind == VM_ENTRY_STATIC)
        say(session, "  static  %s%s%s @ 0x%016" PRIx64, entry->type, space, entry->name,
            entry->value);
    else
        say(session, "  const   %s = %" PRId64, entry->name, (int64_t)entry->value);
}

static bool is_wanted(const struct vm_entry *entry, const char *pattern, bool is_type)
{
    size_t length = strlen(pattern);
    if (is_type)
        return strncmp(entry->name, pattern, length) == 0 && entry->name[length] == ':';
    return length ? loosely_matches(pattern, entry->name) : entry->kind == VM_ENTRY_TYPE;
}

bool run_vmstructs(struct session *session, const struct command_line *line, struct error *error)
{
    if (!session_has_vm(session, error))
        return false;
    const struct vm_tables *tables = &session->inspection->vm->tables;
    struct suggestion suggestion = {.typed = line->argument};
    const struct vm_entry *type =
        vm_tables_find(tables, VM_ENTRY_TYPE, line->argument, strlen(line->argument));
    struct vm_entry *wanted = arena_alloc(&session->scratch, tables->count * sizeof *wanted);
    size_t count = 0;
    for (size_t i = 0; i < tables->count; i++) {
        if (is_wanted(&tables->entries[i], line->argument, type != NULL))
            wanted[count++] = tables->entries[i];
        else if (!type && !count)
            suggestion_offer(&suggestion, tables->entries[i].name);
    }
    qsort(wanted, count, sizeof *wanted, by_place);
    if (type)
        say_entry(session, type);
    for (size_t i = 0; i < count && session_goes_on(session); i++)
        say_entry(session, &wanted[i]);
    return type || count || refuse_name("type, field or constant", &suggestion, error);
}

void complete_type(struct session *session, struct completions *completions)
{
    const struct vm *vm = session->inspection->vm;
    for (size_t i = 0; vm && i < vm->tables.count; i++) {
        const struct vm_entry *entry = &vm->tables.entries[i];
        if (entry->kind == VM_ENTRY_TYPE && !strchr(entry->name, '*'))
            completions_offer(completions, entry->name);
    }
}

bool run_libraries(struct session *session, const struct command_line *line, struct error *error)
{
    struct modules *modules = session->inspection->modules;
    size_t shown = 0;
    for (size_t i = 0; i < modules_count(modules) && session_goes_on(session); i++) {
        struct module *module = modules_get(modules, i);
        const char *path = module_path(module);
        if (!loosely_matches(line->argument, strchr(line->argument, '/') ? path : basename(path)))
            continue;
        const char *id = module_build_id(module);
        say(session, "0x%016" PRIx64 "-0x%016" PRIx64 "  %s%s%s", module_start(module),
            module_end(module), path, id ? "  build id " : "", id ? id : "");
        shown++;
    }
    return shown || fail(error, ERROR_NOT_FOUND, "no library matches '%s'", line->argument);
}
