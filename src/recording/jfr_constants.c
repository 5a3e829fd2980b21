#include "recording/jfr_constants.h"

#include "base/hash.h"

enum {
    MODIFIER_NATIVE = 0x100
};

/* A map's values are not const, though what is kept here is. */
static const void *remember(struct map *map, uint64_t key, const void *value)
{
    if (value)
        map_put(map, key, (void *)(uintptr_t)value); // NOLINT(performance-no-int-to-ptr)
    return value;
}

const char *jfr_read_string(struct jfr_constants *constants, struct jfr_value value)
{
    bool is_symbol =
        value.field && value.field->is_pooled && value.field->type->known == JFR_SYMBOL;
    const char *string = is_symbol ? map_get(&constants->symbols, value.number) : NULL;
    if (string || !jfr_string(constants->chunk, value, &constants->text))
        return string;
    string = stack_table_string(constants->table, text_string(&constants->text));
    return is_symbol ? remember(&constants->symbols, value.number, string) : string;
}

static const char *string_of(struct jfr_constants *constants, const struct jfr_record *record,
                             enum jfr_field name)
{
    return jfr_read_string(constants, jfr_get(record, name));
}

const struct jvm_info *jfr_read_jvm(struct jfr_constants *constants, uint64_t key)
{
    const struct jvm_info *known = map_get(&constants->jvms, key);
    struct jfr_record record;
    if (known ||
        !jfr_constant(constants->chunk, constants->chunk->known[JFR_OWN_JVM], key, &record))
        return known;
    const char *mode = string_of(constants, &record, FIELD_mode);
    const char *rate = string_of(constants, &record, FIELD_rate);
    struct jvm_info jvm = {
        .target = {.live = true,
                   .pid = (pid_t)jfr_number(&record, FIELD_pid),
                   .java_version = string_of(constants, &record, FIELD_jvmVersion)},
        .title = string_of(constants, &record, FIELD_title),
        .engine = string_of(constants, &record, FIELD_engine),
        .rate = rate ? strtod(rate, NULL) : 0,
        .blind_to_kernel = jfr_number(&record, FIELD_flags) & JVM_BLIND_TO_KERNEL,
        .blind_to_pauses = jfr_number(&record, FIELD_flags) & JVM_BLIND_TO_PAUSES,
        .approximate = jfr_number(&record, FIELD_flags) & JVM_APPROXIMATE,
    };
    while (mode && jvm.mode < MODE_COUNT && strcmp(mode, mode_facts(jvm.mode).name) != 0)
        jvm.mode++;
    if (!mode || jvm.mode == MODE_COUNT || !jvm.title || !(jvm.rate >= 1e-3 && jvm.rate <= 1e9))
        return NULL;
    return remember(&constants->jvms, key, stack_table_jvm(constants->table, &jvm));
}

const struct event_thread *jfr_read_thread(struct jfr_constants *constants, uint64_t key,
                                           enum sample_mode mode)
{
    const struct jfr_chunk *chunk = constants->chunk;
    const struct event_thread *known = map_get(&constants->threads[mode], key);
    if (known)
        return known;
    struct jfr_record record;
    bool found = jfr_constant(chunk, chunk->known[JFR_THREAD], key, &record);
    struct event_thread thread = {
        .jvm = constants->foreign_jvms[mode],
        .name = string_of(constants, &record, FIELD_javaName),
        .tid = (pid_t)(jfr_number(&record, FIELD_osThreadId) & INT32_MAX),
        .java_id = (int64_t)jfr_number(&record, FIELD_javaThreadId),
        .is_virtual = jfr_number(&record, FIELD_virtual),
    };
    thread.nid = thread.tid;
    if (!thread.name)
        thread.name = string_of(constants, &record, FIELD_osName);
    if (!thread.name || (thread.is_virtual && !thread.name[0]))
        thread.name = thread.is_virtual ? "[virtual threads]" : "[unnamed]";
    if (found && jfr_constant(chunk, chunk->known[JFR_OWN_THREAD], key, &record)) {
        thread.jvm = jfr_read_jvm(constants, jfr_number(&record, FIELD_jvm));
        thread.nid = (pid_t)jfr_number(&record, FIELD_nid);
    }
    return thread.jvm ? remember(&constants->threads[mode], key,
                                 stack_table_thread(constants->table, &thread))
                      : NULL;
}

static void read_own_frame(struct jfr_constants *constants, const struct jfr_record *record,
                           struct location *frame)
{
    uint64_t kind = jfr_number(record, FIELD_kind);
    frame->kind = kind < LOCATION_UNKNOWN ? (enum location_kind)kind : LOCATION_UNKNOWN;
    frame->tier = (int)jfr_number(record, FIELD_tier);
    frame->line = (int)jfr_number(record, FIELD_lineNumber);
    frame->bci = (int)jfr_number(record, FIELD_bytecodeIndex);
    frame->compile_id = (int)jfr_number(record, FIELD_compileId);
    frame->offset = jfr_number(record, FIELD_offset);
    frame->pc = jfr_number(record, FIELD_pc);
    for (size_t i = 0; i < COUNT_OF(jfr_frame_flags); i++)
        ((char *)frame)[jfr_frame_flags[i]] = (char)(jfr_number(record, FIELD_flags) >> i & 1);
    for (size_t i = 0; i < COUNT_OF(jfr_frame_strings); i++) {
        const char *string = string_of(constants, record, jfr_frame_strings[i].field);
        memcpy((char *)frame + jfr_frame_strings[i].offset, &string, sizeof string);
    }
}

static enum jfr_frame_type frame_type_of(struct jfr_constants *constants,
                                         const struct jfr_record *entry)
{
    const char *name = string_of(constants, entry, FIELD_type);
    enum jfr_frame_type type = 0;
    while (type < FRAME_TYPE_COUNT && !(name && strcmp(name, jfr_frame_types[type]) == 0))
        type++;
    return type;
}

static void read_foreign_frame(struct jfr_constants *constants, const struct jfr_record *entry,
                               struct location *frame)
{
    const struct jfr_chunk *chunk = constants->chunk;
    struct jfr_record method, class;
    jfr_structure(chunk, jfr_get(entry, FIELD_method), &method);
    jfr_structure(chunk, jfr_get(&method, FIELD_type), &class);
    const char *name = string_of(constants, &method, FIELD_name);
    const char *owner = string_of(constants, &class, FIELD_name);
    enum jfr_frame_type type = frame_type_of(constants, entry);
    /* For the JDK, which has no kernel frames, "Native" is a native method of a Java class. */
    const struct chunk_type *types = chunk->known[JFR_FRAME_TYPE];
    bool is_native = type == FRAME_TYPE_CPP || type == FRAME_TYPE_KERNEL ||
                     (type == FRAME_TYPE_NATIVE && types && types->pool.count > FRAME_TYPE_KERNEL);
    *frame = (struct location){.kind = LOCATION_UNKNOWN, .bci = UNKNOWN_BCI};
    if (is_native || !owner || !owner[0]) {
        frame->kind = type == FRAME_TYPE_KERNEL ? LOCATION_KERNEL
                      : is_native               ? LOCATION_NATIVE
                                                : LOCATION_UNKNOWN;
        frame->symbol = frame->short_symbol = name;
        frame->library = owner && owner[0] && type != FRAME_TYPE_KERNEL ? owner : NULL;
        frame->in_vm = frame->library && strcmp(frame->library, "libjvm.so") == 0;
        return;
    }
    if (type == FRAME_TYPE_INTERPRETED)
        frame->kind = LOCATION_INTERPRETED;
    else if (type != FRAME_TYPE_NATIVE && type != FRAME_TYPE_COUNT)
        frame->kind = LOCATION_COMPILED;
    frame->tier = type == FRAME_TYPE_INTERPRETED ? 0 : UNKNOWN_TIER;
    frame->compiler = type == FRAME_TYPE_C1 ? "c1" : NULL;
    frame->inlined = type == FRAME_TYPE_INLINED;
    frame->class_name = stack_table_class_name(constants->table, owner, strlen(owner));
    frame->method_name = name;
    frame->signature = string_of(constants, &method, FIELD_descriptor);
    frame->native_method = jfr_number(&method, FIELD_modifiers) & MODIFIER_NATIVE;
    frame->hidden = jfr_number(&method, FIELD_hidden);
    frame->bci = (int)jfr_number(entry, FIELD_bytecodeIndex);
    frame->line = (int)jfr_number(entry, FIELD_lineNumber);
    frame->line = frame->line > 0 ? frame->line : 0;
}

static uint32_t read_frame(struct jfr_constants *constants, const struct jfr_record *entry)
{
    uint64_t method = jfr_number(entry, FIELD_method);
    uint64_t position =
        jfr_number(entry, FIELD_lineNumber) << 32 ^ jfr_number(entry, FIELD_bytecodeIndex);
    uint64_t key = hash_mix(hash_mix(hash_mix(0, method), position), jfr_number(entry, FIELD_type));
    const struct location *known = map_get(&constants->frames, key);
    if (known)
        return intern_number(known);
    struct location frame = {0};
    struct jfr_record own;
    if (jfr_constant(constants->chunk, constants->chunk->known[JFR_OWN_FRAME], method, &own))
        read_own_frame(constants, &own, &frame);
    else
        read_foreign_frame(constants, entry, &frame);
    uint32_t index = stack_table_frame(constants->table, &frame);
    remember(&constants->frames, key, constants->table->frames.items[index]);
    return index;
}

const struct stack_trace *jfr_read_stack(struct jfr_constants *constants, uint64_t key)
{
    const struct jfr_chunk *chunk = constants->chunk;
    const struct stack_trace *known = map_get(&constants->stacks, key);
    struct jfr_record record;
    if (known || !jfr_constant(chunk, chunk->known[JFR_STACK_TRACE], key, &record))
        return known;
    const char *reason = jfr_number(&record, FIELD_truncated) ? "cut off by the recorder" : NULL;
    struct jfr_value frames = jfr_get(&record, FIELD_frames);
    if (!frames.field || !frames.field->is_array || frames.field->is_pooled ||
        !frames.field->type->field_count)
        return NULL;
    struct jfr_cursor cursor = {frames.at, chunk->bytes.bytes + chunk->bytes.size, false};
    constants->path.count = 0;
    for (uint64_t left = jfr_take_number(&cursor);
         left > 0 && jfr_take_record(chunk, frames.field->type, &cursor, &record); left--)
        VEC_PUSH(&constants->path, read_frame(constants, &record));
    const struct call *top = NULL;
    for (size_t i = constants->path.count; i-- > 0;)
        top = stack_table_call(constants->table, top, constants->path.items[i]);
    if (jfr_constant(chunk, chunk->known[JFR_OWN_STACK], key, &record))
        reason = string_of(constants, &record, FIELD_incompleteReason);
    if (!top && !reason && !chunk->known[JFR_OWN_JVM])
        reason = NO_STACK_REASON;
    return remember(&constants->stacks, key, stack_table_stack(constants->table, top, reason));
}

const struct jfr_state *jfr_read_state(struct jfr_constants *constants, struct jfr_value value)
{
    const struct jfr_state *state = map_get(&constants->states, value.number);
    if (state)
        return state;
    const char *name = jfr_read_string(constants, value);
    state = jfr_states;
    for (size_t i = 0; name && i < JFR_STATE_COUNT; i++)
        state = strcmp(name, jfr_states[i].name) == 0 ? &jfr_states[i] : state;
    return remember(&constants->states, value.number, state);
}

void jfr_constants_free(struct jfr_constants *constants)
{
    struct map *maps[] = {&constants->jvms, &constants->stacks, &constants->frames,
                          &constants->states, &constants->symbols};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_free(maps[i]);
    for (enum sample_mode mode = 0; mode < MODE_COUNT; mode++)
        map_free(&constants->threads[mode]);
    VEC_FREE(&constants->path);
    text_free(&constants->text);
}
