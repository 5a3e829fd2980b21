#include "pack/pack.h"

#include "base/notice.h"
#include "base/size.h"
#include "pack/format/transfer.h"

#define WHEN_PACKED "when it was packed: "

static size_t read_memory(struct target *target, uint64_t address, void *buffer, size_t size)
{
    struct pack *pack = pack_of(target);
    return pack->recorder.source ? recorder_read(&pack->recorder, address, buffer, size)
                                 : memory_runs_read(&pack->memory, address, buffer, size);
}

static int open_file(struct target *target, const char *path)
{
    (void)target, (void)path;
    return -1;
}

static void close_pack(struct target *target)
{
    struct pack *pack = pack_of(target);
    libraries_free(&pack->libraries);
    recorder_free(&pack->recorder);
    parts_free(&pack->parts);
    VEC_FREE(&pack->memory);
    intern_free(&pack->strings);
    free(pack->path);
    free(pack);
}

static struct pack *empty_pack(void)
{
    static const struct target_operations operations = {
        .read = read_memory, .open_file = open_file, .close = close_pack};
    struct pack *pack = NEW(struct pack);
    pack->target = (struct target){.operations = &operations, .packed = true};
    return pack;
}

struct target *pack_new(struct inspection *source)
{
    struct pack *pack = empty_pack();
    pack->target.cpu = source->target->cpu;
    pack->target.pid = source->target->pid;
    pack->libraries.source = source->modules;
    pack->recorder = (struct memory_recorder){.source = source->target, .grain = GRAIN_LINE};
    return &pack->target;
}

static void transfer_process(struct transfer *io, struct target *target, remark_list *remarks)
{
    target->cpu =
        cpu_for_machine((uint16_t)transfer_number(io, target->cpu ? target->cpu->elf_machine : 0));
    require(io, target->cpu);
    NUMBER(io, target->pid);
    uint64_t reached = 0;
    EACH_ITEM(io, &target->mappings, mapping) {
        mapping->start = reached + transfer_number(io, mapping->start - reached);
        mapping->end = mapping->start + transfer_number(io, mapping->end - mapping->start);
        NUMBER(io, mapping->file_offset);
        NAME(io, mapping->path);
        NUMBER(io, mapping->executable);
        NUMBER(io, mapping->deleted);
        require(io, mapping->start >= reached && mapping->end > mapping->start);
        reached = mapping->end;
    }
    EACH_ITEM(io, remarks, remark)
        NAME(io, *remark);
}

void pack_write_process(struct target *target, const remark_list *remarks, struct text *part)
{
    AUTO_TRANSFER struct transfer io = {.output = part};
    remark_list same = *remarks;
    transfer_process(&io, target, &same);
}

const struct part *pack_part(const struct pack *pack, enum part_kind kind)
{
    VEC_EACH(&pack->parts, part)
        if (part->kind == kind)
            return part;
    return NULL;
}

static bool read_process(struct pack *pack)
{
    const struct part *part = pack_part(pack, PART_PROCESS);
    if (!part)
        return false;
    AUTO_TRANSFER struct transfer io = {.input = part_bytes(part), .strings = &pack->strings};
    remark_list remarks = {0};
    transfer_process(&io, &pack->target, &remarks);
    for (size_t i = 0; i < remarks.count && !io.failed; i++)
        notice("%s%s",
               strncmp(remarks.items[i], WHEN_PACKED, strlen(WHEN_PACKED)) ? WHEN_PACKED : "",
               remarks.items[i]);
    VEC_FREE(&remarks);
    return !io.failed;
}

static bool load(struct pack *pack, struct core_input *input, struct error *error)
{
    static const char survives[] = "the dump and its findings are whole, but the REPL lacks memory";
    struct losses losses;
    if (!container_read(input, &pack->parts, &losses, error))
        return false;
    VEC_EACH(&pack->parts, part)
        losses.damaged_parts +=
            (part->kind == PART_MEMORY && !memory_runs_add(&pack->memory, part_bytes(part))) ||
            (part->kind == PART_LIBRARIES && !libraries_read(&pack->libraries, part_bytes(part)));
    losses.damaged_parts += !memory_runs_sort(&pack->memory);
    bool has_dump = pack_part(pack, PART_DUMP) && read_process(pack);
    AUTO_TEXT struct text loss = {0};
    if (losses.missing_bytes)
        text_printf(&loss, "cut short: %s of %s (%.0f%%) is missing",
                    size_in_words(losses.missing_bytes).text, size_in_words(losses.whole_size).text,
                    100 * (double)losses.missing_bytes / (double)losses.whole_size);
    if (losses.damaged_parts || (!has_dump && !loss.length))
        text_add(&loss, loss.length ? ", and the rest is damaged" : "damaged");
    if (!has_dump)
        return fail(error, ERROR_DAMAGED,
                    "%s is a pack that is %s; its dump is lost, so no stack survives: get %s copy",
                    pack->path, text_string(&loss), losses.missing_bytes ? "a whole" : "another");
    if (loss.length)
        notice("%s is %s; %s", pack->path, text_string(&loss), survives);
    return true;
}

struct target *pack_open(struct core_input *input, struct error *error)
{
    struct pack *pack = empty_pack();
    pack->path = alloc_string(input->path);
    if (load(pack, input, error))
        return &pack->target;
    target_close(&pack->target);
    return NULL;
}

static void ignore_notice(void *context, const char *message)
{
    (void)context, (void)message;
}

struct inspection *pack_inspect(struct target *target, enum debuginfo_level debuginfo)
{
    /* What was wrong with the JVM was said when it was packed, and losses when it was opened. */
    struct notice_handler former =
        notice_set_handler((struct notice_handler){.call = ignore_notice});
    struct native_options native = {.debuginfo = debuginfo,
                                    .stand_in = libraries_stand_in(&pack_of(target)->libraries)};
    struct error never;
    struct inspection *inspection = inspection_open(target, &native, &never);
    notice_set_handler(former);
    return inspection;
}

bool target_has_heap(const struct target *target, struct error *error)
{
    return !target->packed ||
           fail(error, ERROR_UNSUPPORTED,
                "the heap is not in the pack, which has only the objects near the stacks; that "
                "takes the running JVM or a core");
}
