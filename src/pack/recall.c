#include "pack/recall.h"

#include "base/notice.h"
#include "pack/format/model.h"
#include "pack/format/stacks.h"
#include "pack/pack.h"

static bool is_only_for_why(const struct finding *finding)
{
    return finding->kind == FINDING_BOTTLENECK || finding->kind == FINDING_RUNAWAY ||
           finding->kind == FINDING_THROTTLED || finding->kind == FINDING_STOPPED ||
           (finding->kind == FINDING_MEMORY && finding->memory.shortage == SHORT_OF_TIME);
}

static void drop_findings_of_why(struct dump *dump)
{
    size_t kept = 0;
    VEC_EACH(&dump->findings, finding)
        for (size_t i = 0; is_only_for_why(finding) && i < finding->thread_count; i++)
            dump->threads.items[finding->threads[i]].in_finding = false;
    VEC_EACH(&dump->findings, finding)
        if (!is_only_for_why(finding))
            dump->findings.items[kept++] = *finding;
    dump->findings.count = kept;
}

static bool is_unmounted(const struct dump_thread *thread)
{
    return thread->thread.is_virtual && !thread->partner;
}

/* As in a dump, a word that names no thread may name an unmounted one, and then a part of some. */
static bool loosen_selectors(struct dump_builder *builder)
{
    bool wants_unmounted = builder->options.unmounted_virtual;
    for (size_t i = 0; i < builder->options.selector_count; i++) {
        struct selector *selector = &builder->options.selectors[i];
        bool matches = false;
        VEC_EACH(&builder->dump.threads, thread)
            matches |= !is_unmounted(thread) && thread_matches(&thread->thread, selector, 1);
        wants_unmounted |= !matches;
        if (!dump_has_match(&builder->dump, selector, true))
            selector->reading = AS_PART_OF_NAME;
    }
    return wants_unmounted;
}

static void select_threads(struct dump_builder *builder)
{
    struct dump *dump = &builder->dump;
    const struct dump_options *options = &builder->options;
    bool wants_unmounted = loosen_selectors(builder), omits = false, has_locals = false;
    VEC_EACH(&dump->findings, finding)
        for (size_t i = 0; i < finding->thread_count; i++)
            thread_at(builder, finding->threads[i])->in_finding = true;
    VEC_EACH(&dump->threads, thread) {
        bool is_omitted = is_unmounted(thread) && !wants_unmounted && !thread->in_finding;
        has_locals |= thread->locals != NULL;
        omits |= is_omitted && thread->selected;
        thread->selected =
            thread->in_finding ||
            (thread->selected && !is_omitted &&
             thread_matches(&thread->thread, options->selectors, options->selector_count));
        thread->locals = options->locals ? thread->locals : NULL;
    }
    if (options->locals && !has_locals)
        notice("locals are not in the pack, which was made with --minimal");
    if (omits && !options->selector_count)
        notice("unmounted virtual threads are not shown; --virtual shows them");
    dump->jstack.lists_every_thread |= options->selector_count > 0;
}

bool dump_take_or_recall(struct inspection *inspection, const struct dump_options *options,
                         struct dump_builder *builder, struct error *error)
{
    if (!inspection->target->packed)
        return dump_take(inspection, options, builder, error);
    const struct pack *pack = pack_of(inspection->target);
    *builder = (struct dump_builder){inspection, *options,
                                     .dump = {.target.packed = true, .for_why = options->for_why}};
    if (!model_read(builder, part_bytes(pack_part(pack, PART_DUMP))))
        return fail(error, ERROR_DAMAGED,
                    "%s is a pack whose dump is damaged, so no stack survives: get another copy",
                    pack->path);
    VEC_EACH(&pack->parts, part)
        if (part->kind == PART_STACKS && options->keep_snapshots)
            stacks_read(builder, part_bytes(part));
    if (!options->for_why)
        drop_findings_of_why(&builder->dump);
    select_threads(builder);
    return true;
}
