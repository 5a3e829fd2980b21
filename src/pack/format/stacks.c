#include "pack/format/stacks.h"

#include <sys/param.h>

#include "hotspot/loom/stack_chunk.h"
#include "pack/format/transfer.h"

_Static_assert(CAPTURE_CORE == 4 && BLOCK_CHUNK_FRAMES == 2, "packs store these numbers");

static void transfer_buffer(struct transfer *io, uint8_t **buffer, size_t *size)
{
    struct span bytes = transfer_bytes(io, (struct span){*buffer, *size});
    *size = bytes.size;
    if (is_reading(io))
        *buffer = memcpy(alloc_bytes(bytes.size + 1), bytes.bytes, bytes.size);
}

static void transfer_copy(struct transfer *io, struct memory_copy *copy)
{
    NUMBER(io, copy->subject);
    NUMBER(io, copy->partial);
    EACH_ITEM(io, &copy->blocks, block) {
        NUMBER(io, block->address);
        NUMBER(io, block->label);
        struct span bytes = transfer_bytes(
            io, (struct span){is_reading(io) ? NULL : block_bytes(copy, block), block->size});
        if (is_reading(io) && require(io, bytes.size)) {
            block->offset = copy->bytes.length;
            block->size = bytes.size;
            text_add_bytes(&copy->bytes, bytes.bytes, bytes.size);
        }
    }
}

static void transfer_snapshot(struct transfer *io, struct snapshot *snapshot)
{
    struct registers *registers = &snapshot->registers;
    BELOW(io, snapshot->method, CAPTURE_CORE + 1);
    NUMBER(io, registers->pc);
    NUMBER(io, registers->known);
    NUMBER(io, registers->call_entered);
    for (int number = 0; number < REGISTER_LIMIT; number++)
        if (register_known(registers, number))
            NUMBER(io, registers->value[number]);
    NUMBER(io, snapshot->stack_address);
    transfer_buffer(io, &snapshot->stack, &snapshot->stack_size);
    NUMBER(io, snapshot->home_stack_address);
    transfer_buffer(io, &snapshot->home_stack, &snapshot->home_stack_size);
    transfer_buffer(io, &snapshot->record, &snapshot->record_size);
    transfer_copy(io, &snapshot->more);
}

/* Above the first thread's frames lie the command line and the environment. */
static size_t size_worth_keeping(const struct dump_builder *builder,
                                 const struct dump_thread *thread)
{
    const struct thread_capture *capture = capture_of(builder, thread);
    const struct snapshot *snapshot = capture->snapshot;
    if (thread->thread.tid != builder->dump.target.pid || !thread->frame_count ||
        thread->incomplete_reason)
        return snapshot->stack_size;
    uint64_t root = capture->frames[thread->frame_count - 1].sp;
    return MIN(snapshot->stack_size, root - snapshot->stack_address + 2 * sizeof root);
}

void stacks_write(const struct dump_builder *builder, part_list *parts)
{
    for (size_t i = 0; i < builder->dump.threads.count; i++) {
        const struct dump_thread *thread = thread_at(builder, i);
        if (thread->thread.is_virtual || !capture_of(builder, thread)->snapshot ||
            !(thread->selected || thread_at(builder, dump_topmost(&builder->dump, i))->selected))
            continue;
        struct snapshot snapshot = *capture_of(builder, thread)->snapshot;
        snapshot.stack_size = size_worth_keeping(builder, thread);
        struct transfer io = {.output = parts_go_on(parts, PART_STACKS)};
        transfer_number(&io, i);
        transfer_snapshot(&io, &snapshot);
    }
}

void stacks_read(struct dump_builder *builder, struct span part)
{
    for (struct transfer io = {.input = part}; io.input.size;) {
        size_t index = transfer_below(&io, 0, builder->dump.threads.count);
        const struct dump_thread *thread = thread_at(builder, index);
        struct snapshot snapshot = {.tid = thread->thread.tid, .failure = "thread not captured"};
        transfer_snapshot(&io, &snapshot);
        if (io.failed || thread->thread.is_virtual || capture_of(builder, thread)->snapshot) {
            snapshot_free(&snapshot);
            return;
        }
        struct snapshot *kept = arena_copy(&builder->dump.arena, &snapshot, sizeof snapshot);
        const struct dump_thread *mounted = dump_partner(&builder->dump, thread);
        capture_of(builder, thread)->snapshot = kept;
        if (mounted && mounted->thread.is_virtual)
            capture_of(builder, mounted)->snapshot = kept;
    }
}
