#include "pack/format/model.h"

#include "pack/format/findings.h"
#include "pack/format/threads.h"

_Static_assert(COMPILING_OFF == 3, "packs store these numbers");

static void transfer_figure(struct transfer *io, struct figure *figure)
{
    if (NUMBER(io, figure->known))
        NUMBER(io, figure->value);
}

static void transfer_figures(struct transfer *io, struct vitals *vitals)
{
    struct gc_vitals *gc = &vitals->gc;
    struct cgroup_vitals *cgroup = &vitals->cgroup;
    struct vitals_change *recent = &vitals->recent;
    /* clang-format off */
    struct usage *usages[] = {
        &vitals->heap, &vitals->old_generation, &vitals->metaspace, &vitals->class_space,
        &vitals->code_cache, &vitals->descriptors, &cgroup->memory};
    struct figure *figures[] = {
        &vitals->uptime_ns, &vitals->threads, &vitals->safepoints, &vitals->safepoint_ns,
        &vitals->cpu_ns, &vitals->millicpus, &vitals->resident,
        &gc->count, &gc->full_count, &gc->pause_ns, &gc->gap_ns, &gc->used_after,
        &cgroup->quota_millicpus, &cgroup->periods, &cgroup->throttled_periods,
        &cgroup->throttled_ns,
        &recent->cpu_ns, &recent->gc_pause_ns, &recent->safepoint_ns, &recent->collections,
        &recent->full_collections, &recent->least_used_after, &recent->periods,
        &recent->throttled_periods, &recent->throttled_ns};
    /* clang-format on */
    for (size_t i = 0; i < COUNT_OF(usages); i++) {
        transfer_figure(io, &usages[i]->used);
        transfer_figure(io, &usages[i]->committed);
        transfer_figure(io, &usages[i]->limit);
    }
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        transfer_figure(io, figures[i]);
}

static void transfer_vitals(struct transfer *io, struct vitals *vitals)
{
    struct gc_vitals *gc = &vitals->gc;
    transfer_characters(io, vitals->program, sizeof vitals->program);
    transfer_figures(io, vitals);
    NUMBER(io, vitals->metaspace_is_stale);
    NUMBER(io, vitals->threw_out_of_memory);
    BELOW(io, vitals->compiling, COMPILING_OFF + 1);
    WORDS(io, gc->collector);
    NUMBER(io, gc->is_concurrent);
    NUMBER(io, gc->marks_only_when_full);
    NUMBER(io, gc->in_pause);
    NUMBER(io, gc->last_was_full);
    NUMBER(io, gc->was_requested);
    transfer_characters(io, gc->last_cause, sizeof gc->last_cause);
    NUMBER(io, vitals->recent.span_ns);
    NUMBER(io, vitals->recent.gc_pause_is_sampled);
}

/* As much of it as a finding tells. */
static void transfer_histogram(struct transfer *io, struct histogram *histogram)
{
    EACH_ITEM(io, &histogram->classes, row) {
        NAME(io, row->name);
        NUMBER(io, row->instances);
        NUMBER(io, row->bytes);
    }
    NUMBER(io, histogram->bytes);
    NUMBER(io, histogram->unread_bytes);
    STRING(io, histogram->approximate);
}

static void transfer_circumstances(struct transfer *io, struct dump *dump)
{
    NUMBER(io, dump->target.live);
    NUMBER(io, dump->target.pid);
    STRING(io, dump->target.java_version);
    NUMBER(io, dump->taken_unix_ns);
    NUMBER(io, dump->watched_ns);
    NUMBER(io, dump->heap_waited_ns);
    NUMBER(io, dump->lacks_modules);
    NUMBER(io, dump->addresses_differ);
    STRING(io, dump->jstack.vm_name);
    require(io, WORDS(io, dump->jstack.mode));
    NUMBER(io, dump->jstack.has_times);
    NUMBER(io, dump->jstack.decimal_nid);
    NUMBER(io, dump->jstack.lists_every_thread);
    struct needed_jdk *jdk = OPTIONAL(io, dump->needed_jdk);
    if (!jdk)
        return;
    STRING(io, jdk->version);
    STRING(io, jdk->vendor);
    STRING(io, jdk->libjvm);
    STRING(io, jdk->build_id);
    NUMBER(io, jdk->has_java_frames);
}

static bool transfer_model(struct model_transfer *model)
{
    struct transfer *io = &model->io;
    struct dump *dump = &model->builder->dump;
    transfer_circumstances(io, dump);
    transfer_vitals(io, &dump->vitals);
    transfer_histogram(io, &dump->histogram);
    ARRAY(io, dump->jstack.threads, model->thread_count);
    for (size_t i = 0; i < model->thread_count && !io->failed; i++)
        transfer_thread(model, i);
    if (require(io, model->thread_count))
        transfer_findings(model);
    shared_free(&model->sites);
    shared_free(&model->pools);
    transfer_free(io);
    return require(io, !io->input.size);
}

void model_write(struct dump_builder *builder, uint64_t heap_epoch, struct text *part)
{
    transfer_model(&(struct model_transfer){.io.output = part,
                                            .builder = builder,
                                            .thread_count = builder->dump.threads.count,
                                            .heap_epoch = heap_epoch});
}

bool model_read(struct dump_builder *builder, struct span part)
{
    struct transfer io = {
        .input = part, .arena = &builder->dump.arena, .strings = &builder->inspection->strings};
    return transfer_model(&(struct model_transfer){.io = io, .builder = builder});
}
