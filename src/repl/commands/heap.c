/* The heap as a whole, and the objects of one class. */
#include "repl/commands/commands.h"

#include <inttypes.h>

#include "heap/survey.h"
#include "hotspot/gc/object_walk.h"
#include "hotspot/values/value_text.h"
#include "pack/pack.h"
#include "repl/class_names.h"
#include "report/heap.h"

enum {
    INSTANCES_SHOWN = 10,
    COUNT_LIMIT = 1000 * 1000,
};

static bool read_count(const struct command_line *line, size_t position, size_t *count,
                       struct error *error)
{
    if (line->word_count <= position)
        return true;
    const char *word = line->words[position];
    char *end;
    *count = strtoull(word, &end, 10);
    return (!*end && *count >= 1 && *count <= COUNT_LIMIT) ||
           fail(error, ERROR_USAGE, "'%s' is no number from 1 to %d", word, COUNT_LIMIT);
}

bool run_heap(struct session *session, const struct command_line *line, struct error *error)
{
    size_t limit = CLASSES_ON_A_SCREEN;
    if (!read_count(line, 0, &limit, error) ||
        !target_has_heap(session->inspection->target, error) || !session_has_vm(session, error) ||
        !session_has_memory(session, error))
        return false;
    struct heap_survey survey;
    bool taken = heap_survey_take(session->inspection->vm, inspection_info(session->inspection),
                                  false, &survey, error);
    if (taken)
        text_add_heap_survey(&session->out->text, &survey, limit, session->color);
    heap_survey_free(&survey);
    return taken;
}

/* The package and outer classes may be left out, and a dot may stand for a $. */
static bool ends_with_name(const char *name, const char *typed)
{
    size_t length = strlen(typed);
    if (strlen(name) < length)
        return false;
    const char *end = name + strlen(name) - length;
    for (size_t i = 0; i < length; i++)
        if (end[i] != typed[i] && !(end[i] == '$' && typed[i] == '.'))
            return false;
    return end == name || end[-1] == '.' || end[-1] == '$';
}

/* Gives whether there is any. A whole name wins over those that merely end so. */
static bool want_classes(struct object_walk *walk, const char *typed)
{
    bool found = false;
    AUTO_TEXT struct text name = {0};
    for (int is_loose = 0; is_loose < 2 && !found; is_loose++)
        VEC_EACH(&walk->sum.classes, tally) {
            name.length = 0;
            text_add_class_name(&name, tally->klass);
            tally->is_wanted = is_loose ? ends_with_name(text_string(&name), typed)
                                        : strcmp(text_string(&name), typed) == 0 ||
                                              strcmp(tally->klass->name, typed) == 0;
            found |= tally->is_wanted;
        }
    return found;
}

static void say_instances(struct session *session, const struct object_walk *walk)
{
    uint64_t total = 0;
    VEC_EACH(&walk->sum.classes, tally) {
        if (tally->is_wanted && (tally->instances || !walk->sum.wanted.count))
            say(session, "%s: %" PRIu64 " %s in %" PRIu64 " bytes, garbage included",
                tally->klass->name, tally->instances,
                tally->instances == 1 ? "instance" : "instances", tally->bytes);
        total += tally->is_wanted ? tally->instances : 0;
    }
    size_t shown = 0;
    VEC_EACH(&walk->sum.wanted, address) {
        struct object object;
        if (!object_at(walk->sum.vm, *address, &object))
            continue;
        say(session, "  0x%016" PRIx64 "  %s", object.address,
            value_of_object(session, object).text);
        shown++;
    }
    if (shown < total)
        say(session, "  and %" PRIu64 " more", total - shown);
    if (!walk->has_all_spaces || walk->sum.unparsed_bytes)
        say(session, "(some of the heap could not be parsed; `heap` says more)");
}

bool run_instances(struct session *session, const struct command_line *line, struct error *error)
{
    size_t limit = INSTANCES_SHOWN;
    if (!read_count(line, 1, &limit, error) ||
        !target_has_heap(session->inspection->target, error) || !session_has_vm(session, error) ||
        !session_has_memory(session, error))
        return false;
    struct vm *vm = session->inspection->vm;
    struct object_walk walk;
    object_walk_begin(&walk, vm);
    walk.sum.wanted_limit = limit;
    bool found = walk.spaces.count && want_classes(&walk, line->words[0]);
    if (found) {
        object_walk_run(&walk, 0);
        say_instances(session, &walk);
    } else if (!walk.spaces.count) {
        fail(error, ERROR_UNSUPPORTED, "the heap of this JVM's %s cannot be walked",
             gc_kind_name(gc_kind_of(vm)));
    } else {
        fail(error, ERROR_NOT_FOUND, "no loaded class is named '%s'; `heap` lists the largest",
             line->words[0]);
    }
    object_walk_free(&walk);
    return found;
}

void complete_class(struct session *session, struct completions *completions)
{
    if (session->inspection->vm)
        complete_class_name(session->inspection->vm, completions);
}
