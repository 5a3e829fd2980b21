#include "dump/crash/record.h"

#include <signal.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "dump/crash/signal.h"
#include "native/module_symbols.h"
#include "vmstructs/symbols.h"
#include "vmstructs/unexported.h"

enum {
    MESSAGE_BYTES = 2048,
    HANDLER_STACK_BYTES = 256 << 10,
    SEARCHED_BYTES = 2 << 20, /* the end of libjvm's image, which holds its .bss */
};

/* An error's id is a signal's number, or one of these. */
#define ID_INTERNAL_ERROR 0xe0000000
#define ID_MALLOC_FAILED 0xe0000001
#define ID_MPROTECT_FAILED 0xe0000003

enum error_field {
#define NAME(name, symbol, size, word) FIELD_##name,
    VM_ERROR_FIELDS(NAME) FIELD_COUNT
};

static const struct {
    const char *symbol;
    size_t size;
    size_t word_in_object;
} fields[FIELD_COUNT] = {
#define ROW(name, symbol, size, word) {symbol, size, word},
    VM_ERROR_FIELDS(ROW)};

static bool read_variable(struct inspection *inspection, const char *symbol, size_t size,
                          uint64_t *value)
{
    uint64_t address;
    *value = 0;
    return module_find_symbol(inspection->libjvm, symbol, &address) &&
           target_read(inspection->target, address, value, size);
}

static const char *text_from(const char *bytes, size_t size, struct arena *arena)
{
    size_t length = strnlen(bytes, MIN(size, (size_t)MESSAGE_BYTES));
    while (length && bytes[length - 1] == '\n')
        length--;
    return length ? arena_string(arena, bytes, length) : NULL;
}

static const char *text_at(struct target *target, uint64_t address, struct arena *arena)
{
    char bytes[MESSAGE_BYTES];
    size_t size = address ? target->operations->read(target, address, bytes, sizeof bytes) : 0;
    return size ? text_from(bytes, size, arena) : NULL;
}

static enum record_status read_statics(struct inspection *inspection, uint64_t *values,
                                       struct crash_record *record)
{
    for (size_t i = 0; i < FIELD_COUNT; i++)
        if (!read_variable(inspection, fields[i].symbol, fields[i].size, &values[i]) &&
            i == FIELD_ID)
            return RECORD_UNKNOWN;
    /* This one is an array, not a pointer. */
    if (!module_find_symbol(inspection->libjvm, fields[FIELD_DETAIL].symbol, &values[FIELD_DETAIL]))
        values[FIELD_DETAIL] = 0;
    uint64_t nid;
    if (read_variable(inspection, SYMBOL_ERROR_TID, sizeof nid, &nid) ||
        read_variable(inspection, SYMBOL_OLD_ERROR_TID, sizeof nid, &nid))
        record->nid = nid <= INT32_MAX ? (pid_t)nid : 0;
    record->on_stack = values[FIELD_SIGNAL_INFO];
    return values[FIELD_ID] ? RECORD_READ : RECORD_EMPTY;
}

static bool has_error_id(struct target *target, uint64_t object)
{
    uint32_t id;
    return target_read(target, object, &id, sizeof id) && id &&
           (id < NSIG || id >> 8 == ID_INTERNAL_ERROR >> 8);
}

static enum record_status read_object(struct inspection *inspection, uint64_t *values,
                                      struct crash_record *record)
{
    if (!read_variable(inspection, SYMBOL_ERROR_OBJECT, sizeof record->on_stack, &record->on_stack))
        return RECORD_UNKNOWN;
    if (!record->on_stack)
        return RECORD_EMPTY;
    if (!has_error_id(inspection->target, record->on_stack))
        record->on_stack += DEBUG_VTABLE_SIZE;
    if (!has_error_id(inspection->target, record->on_stack))
        return RECORD_UNKNOWN;
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        values[i] = 0;
        if (!target_read(inspection->target, record->on_stack + 8 * fields[i].word_in_object,
                         &values[i], fields[i].size))
            return RECORD_UNKNOWN;
    }
    return RECORD_READ;
}

enum record_status crash_record_read(struct inspection *inspection, struct arena *arena,
                                     struct crash_record *record)
{
    uint64_t values[FIELD_COUNT];
    *record = (struct crash_record){0};
    enum record_status status = read_statics(inspection, values, record);
    if (status == RECORD_UNKNOWN)
        status = read_object(inspection, values, record);
    if (status != RECORD_READ) {
        *record = (struct crash_record){0};
        return status;
    }
    uint64_t id = values[FIELD_ID];
    record->signal = id < NSIG ? (int)id : 0;
    record->signal_info = values[FIELD_SIGNAL_INFO];
    record->pc = values[FIELD_PC];
    record->thread = values[FIELD_THREAD];
    record->out_of_native_memory = id >= ID_MALLOC_FAILED && id <= ID_MPROTECT_FAILED;
    record->bytes_wanted = values[FIELD_SIZE];
    record->message = text_at(inspection->target, values[FIELD_MESSAGE], arena);
    record->detail = text_at(inspection->target, values[FIELD_DETAIL], arena);
    record->file = text_at(inspection->target, values[FIELD_FILE], arena);
    record->line = (int)(uint32_t)values[FIELD_LINE];
    return RECORD_READ;
}

/* Only a fatal error's object has the signal and the pc of the signal frame that it points to. */
static bool is_object_at(const struct cpu *cpu, const struct snapshot *snapshot, uint64_t address,
                         struct crash_record *record)
{
    const uint8_t *object =
        snapshot_bytes(snapshot, address, 8 * fields[FIELD_SIZE].word_in_object);
    if (!object)
        return false;
    uint64_t info = load_u64(object + 8 * fields[FIELD_SIGNAL_INFO].word_in_object);
    const uint8_t *signal = snapshot_bytes(snapshot, info, sizeof(uint32_t));
    struct registers registers;
    if (!signal || info < address || load_u32(signal) != load_u32(object) ||
        !crash_signal_name((int)load_u32(signal)) ||
        !interrupted_registers(cpu, snapshot, info, &registers) ||
        registers.pc != load_u64(object + 8 * fields[FIELD_PC].word_in_object))
        return false;
    *record = (struct crash_record){.signal = (int)load_u32(signal),
                                    .signal_info = info,
                                    .pc = registers.pc,
                                    .on_stack = address};
    return true;
}

bool crash_record_search(const struct cpu *cpu, const struct snapshot *snapshot,
                         struct crash_record *record)
{
    uint64_t low = snapshot->stack_address;
    uint64_t high = low + MIN(snapshot->stack_size, (size_t)HANDLER_STACK_BYTES);
    /* From the outermost, as the report itself may have faulted. */
    for (uint64_t address = high & ~UINT64_C(7); address > low && address >= 8; address -= 8)
        if (is_object_at(cpu, snapshot, address, record))
            return true;
    return false;
}

static const char *search_bytes(const uint8_t *bytes, size_t size, struct arena *arena)
{
    static const char start[] = "OutOfMemory encountered: ";
    const size_t length = sizeof start - 1;
    const uint8_t *end = size ? bytes + size : NULL;
    for (const uint8_t *at = bytes; end && (at = memmem(at, (size_t)(end - at), start, length));
         at += length)
        if (at + length < end && at[length] != '%') /* not the format itself */
            return text_from((const char *)at, (size_t)(end - at), arena);
    return NULL;
}

const char *crash_search_message(struct inspection *inspection, const struct snapshot *snapshot,
                                 struct arena *arena)
{
    const char *found =
        snapshot ? search_bytes(snapshot->stack, snapshot->stack_size, arena) : NULL;
    if (found)
        return found;
    struct target *target = inspection->target;
    uint64_t end = module_end(inspection->libjvm);
    size_t size = MIN(end - module_start(inspection->libjvm), (uint64_t)SEARCHED_BYTES);
    AUTO_FREE uint8_t *bytes = alloc_bytes(size + 1);
    return search_bytes(bytes, target->operations->read(target, end - size, bytes, size), arena);
}

const char *crash_libc_message(struct inspection *inspection, struct module *libc,
                               struct arena *arena)
{
    uint64_t address;
    uint64_t block; /* a 32-bit size, then the text */
    if (!module_find_export(libc, "__abort_msg", &address) ||
        !target_read(inspection->target, address, &block, sizeof block) || !block)
        return NULL;
    return text_at(inspection->target, block + sizeof(uint32_t), arena);
}
