/*
 * Stacks are full of stale return addresses, so a candidate must pass three checks: it follows a
 * call; the code from that call's target gets to the frame's pc with the frame's size; and the
 * frames below it pass the same checks.
 */
#include "native/unwind/recover.h"

#include "native/code.h"
#include "native/unwind/control_flow.h"

enum {
    WORD = 8,
    SCAN_LIMIT = 1 << 20,
    /* How much further a scan looks for a proven caller once it has a possible one. */
    SCAN_BEYOND_POSSIBLE = 64 << 10,
    CANDIDATE_LIMIT = 2048,
    CHECKED_FRAMES = 12,
    CALL_LIMIT = 256,
};

static const struct cpu *cpu_of(const struct recovery *recovery)
{
    return recovery->modules->context.target->cpu;
}

static uint64_t sp_of(const struct recovery *recovery, const struct cursor *cursor)
{
    return cursor->registers.value[cpu_of(recovery)->sp];
}

/* Between a function's sp at its entry and its caller's sp. */
static uint64_t pushed_by_call(const struct recovery *recovery)
{
    return cpu_of(recovery)->link == NO_REGISTER ? WORD : 0;
}

static const struct route *route_from(const struct recovery *recovery, uint64_t entry,
                                      const struct cursor *frame)
{
    return route_to(recovery->modules, entry, frame->registers.pc, frame->interrupted);
}

static const struct route *route_in_own_function(const struct recovery *recovery,
                                                 const struct cursor *frame)
{
    struct function_bounds function;
    if (!code_function_at(recovery->module, frame->registers.pc - !frame->interrupted, &function))
        return NULL;
    const struct route *route = route_from(recovery, function.start, frame);
    return route->reaches == VERDICT_YES ? route : NULL;
}

/* Could the call before the return address have led to the frame? `route` is set for a yes. */
static enum verdict leads_to(const struct recovery *recovery, uint64_t return_address,
                             const struct cursor *frame, const struct route **route)
{
    struct modules *modules = recovery->modules;
    struct instruction call;
    if (!code_call_before(modules, return_address, &call))
        return code_is_executable(modules, return_address) &&
                       code_is_signal_return(modules, return_address)
                   ? VERDICT_MAYBE
                   : VERDICT_NO;
    uint64_t target = code_target_of(modules, &call);
    if (!target)
        return VERDICT_MAYBE;
    if (!modules_at(modules, target))
        return VERDICT_NO;
    *route = route_from(recovery, target, frame);
    return (*route)->reaches;
}

static enum verdict is_caller(const struct recovery *recovery, const struct cursor *frame,
                              const struct cursor *caller)
{
    const struct route *route = NULL;
    enum verdict verdict = leads_to(recovery, caller->registers.pc, frame, &route);
    if (verdict != VERDICT_YES || route->variable_size)
        return verdict;
    uint64_t size = (uint64_t)(int64_t)route->shape.sp + pushed_by_call(recovery);
    if (sp_of(recovery, caller) - sp_of(recovery, frame) == size)
        return VERDICT_YES;
    return route->assumed ? VERDICT_MAYBE : VERDICT_NO;
}

/* Goes as far as the tables do. */
static bool stack_goes_on(const struct recovery *recovery, struct cursor frame)
{
    for (int i = 0; i < CHECKED_FRAMES; i++) {
        struct module *module = modules_at(recovery->modules, frame.registers.pc - 1);
        if (!module)
            return true;
        struct cursor caller = frame;
        enum native_step step =
            recovery->step(recovery->modules, module, recovery->snapshot, &caller);
        if (step != NATIVE_STEPPED)
            return step != NATIVE_RETURNS_NOWHERE;
        const struct route *route;
        if (sp_of(recovery, &caller) <= sp_of(recovery, &frame) ||
            leads_to(recovery, caller.registers.pc, &frame, &route) == VERDICT_NO)
            return false;
        frame = caller;
    }
    return true;
}

static bool read_return_address(const struct recovery *recovery, uint64_t slot, uint64_t *address)
{
    if (!snapshot_word(recovery->snapshot, slot, address))
        return false;
    *address &= cpu_of(recovery)->address_mask;
    return true;
}

/* Proposes the caller whose return address is in a slot. */
typedef enum verdict proposal(const struct recovery *recovery, const struct cursor *frame,
                              uint64_t slot, struct cursor *caller);

/* Takes the first proven caller, or else the first possible one. */
static enum verdict scan(const struct recovery *recovery, const struct cursor *frame, uint64_t end,
                         proposal *propose, struct cursor *found)
{
    enum verdict best = VERDICT_NO;
    size_t candidates = 0;
    uint64_t address;
    for (uint64_t slot = sp_of(recovery, frame); slot < end && candidates < CANDIDATE_LIMIT &&
                                                 read_return_address(recovery, slot, &address);
         slot += WORD) {
        if (!code_is_executable(recovery->modules, address - 1))
            continue;
        candidates++;
        struct cursor caller;
        enum verdict verdict = propose(recovery, frame, slot, &caller);
        if (verdict <= best || !stack_goes_on(recovery, caller))
            continue;
        *found = caller;
        best = verdict;
        if (best == VERDICT_YES)
            break;
        end = end - slot > SCAN_BEYOND_POSSIBLE ? slot + SCAN_BEYOND_POSSIBLE : end;
    }
    return best;
}

static enum verdict step_with_fp(const struct recovery *recovery, const struct cursor *frame,
                                 uint64_t fp, struct cursor *caller)
{
    *caller = *frame;
    register_set(&caller->registers, cpu_of(recovery)->fp, fp);
    if (fp < sp_of(recovery, frame) ||
        recovery->step(recovery->modules, recovery->module, recovery->snapshot, caller) !=
            NATIVE_STEPPED ||
        sp_of(recovery, caller) <= sp_of(recovery, frame))
        return VERDICT_NO;
    return is_caller(recovery, frame, caller);
}

/* On both CPUs a frame pointer points at the saved one, and the return address comes next. */
static enum verdict propose_frame_pointer(const struct recovery *recovery,
                                          const struct cursor *frame, uint64_t slot,
                                          struct cursor *caller)
{
    return step_with_fp(recovery, frame, slot - WORD, caller);
}

enum native_step recover_frame_pointer(const struct recovery *recovery, struct cursor *cursor)
{
    routes_renew(recovery->modules);
    uint64_t sp = sp_of(recovery, cursor);
    const struct route *route = route_in_own_function(recovery, cursor);
    struct cursor caller;
    if (route && !route->variable_size && route->shape.fp != NOT_SET) {
        uint64_t fp = sp + (uint64_t)((int64_t)route->shape.sp - route->shape.fp);
        if (!snapshot_bytes(recovery->snapshot, fp, 2 * (size_t)WORD))
            return NATIVE_STACK_NOT_COPIED;
        if (step_with_fp(recovery, cursor, fp, &caller) != VERDICT_NO) {
            *cursor = caller;
            return NATIVE_STEPPED;
        }
    }
    if (scan(recovery, cursor, sp + SCAN_LIMIT, propose_frame_pointer, &caller) == VERDICT_NO)
        return NATIVE_UNKNOWN_REGISTER;
    *cursor = caller;
    return NATIVE_STEPPED_BY_GUESS;
}

static struct cursor bare_caller(const struct recovery *recovery, uint64_t pc, uint64_t sp)
{
    struct cursor caller = {.registers.pc = pc};
    register_set(&caller.registers, cpu_of(recovery)->sp, sp);
    return caller;
}

static bool step_by_shape(const struct recovery *recovery, const struct cursor *frame,
                          const struct frame_shape *shape, uint64_t entry_sp, struct cursor *caller)
{
    const struct cpu *cpu = cpu_of(recovery);
    *caller = bare_caller(recovery, 0, entry_sp + pushed_by_call(recovery));
    struct registers *registers = &caller->registers;
    for (int i = 0; i < cpu->register_count; i++) {
        uint64_t slot = entry_sp - (uint64_t)(int64_t)shape->saved[i];
        bool on_stack = shape->saved[i] != NOT_SET && slot >= sp_of(recovery, frame);
        uint64_t value;
        /* Other registers may have been saved in ways that following the code does not reveal. */
        if (on_stack && snapshot_word(recovery->snapshot, slot, &value))
            register_set(registers, i, value);
        else if (!on_stack && (i == cpu->fp || i == cpu->link) &&
                 register_known(&frame->registers, i))
            register_set(registers, i, frame->registers.value[i]);
    }
    if (cpu->link == NO_REGISTER)
        return read_return_address(recovery, entry_sp, &registers->pc);
    bool has_link = register_known(registers, cpu->link);
    registers->pc = registers->value[cpu->link] & cpu->address_mask;
    register_forget(registers, cpu->link);
    return has_link;
}

static bool step_by_route(const struct recovery *recovery, const struct cursor *frame,
                          const struct route *route, struct cursor *caller)
{
    int fp = cpu_of(recovery)->fp;
    uint64_t entry_sp = sp_of(recovery, frame) + (uint64_t)(int64_t)route->shape.sp;
    if (route->variable_size && route->shape.fp != NOT_SET && register_known(&frame->registers, fp))
        entry_sp = frame->registers.value[fp] + (uint64_t)(int64_t)route->shape.fp;
    return entry_sp >= sp_of(recovery, frame) &&
           step_by_shape(recovery, frame, &route->shape, entry_sp, caller) &&
           is_caller(recovery, frame, caller) != VERDICT_NO;
}

/*
 * Where calls push nothing, a frame record may lie anywhere in its frame, so the caller's sp
 * follows from the caller's own record. Failing that, this gives a lower bound.
 */
static struct cursor caller_in_record(const struct recovery *recovery, uint64_t record)
{
    struct cursor caller = bare_caller(recovery, 0, record + 2 * (uint64_t)WORD);
    uint64_t fp;
    if (!read_return_address(recovery, record + WORD, &caller.registers.pc) ||
        !snapshot_word(recovery->snapshot, record, &fp))
        return caller;
    register_set(&caller.registers, cpu_of(recovery)->fp, fp);
    struct recovery outer = *recovery;
    outer.module = modules_at(recovery->modules, caller.registers.pc - 1);
    const struct route *route =
        outer.module && !pushed_by_call(recovery) ? route_in_own_function(&outer, &caller) : NULL;
    if (route && !route->variable_size && route->shape.fp != NOT_SET) {
        uint64_t sp = fp - (uint64_t)((int64_t)route->shape.sp - route->shape.fp);
        if (sp > sp_of(recovery, &caller) && snapshot_bytes(recovery->snapshot, sp, WORD))
            register_set(&caller.registers, cpu_of(recovery)->sp, sp);
    }
    return caller;
}

static enum verdict propose_return_address(const struct recovery *recovery,
                                           const struct cursor *frame, uint64_t slot,
                                           struct cursor *caller)
{
    int link = cpu_of(recovery)->link;
    uint64_t address = 0;
    read_return_address(recovery, slot, &address);
    const struct route *route = NULL;
    enum verdict verdict = leads_to(recovery, address, frame, &route);
    if (verdict == VERDICT_YES) {
        int64_t depth = link == NO_REGISTER ? 0 : route->shape.saved[link];
        if (depth == NOT_SET ||
            !step_by_shape(recovery, frame, &route->shape, slot + (uint64_t)depth, caller))
            return VERDICT_NO;
        return is_caller(recovery, frame, caller);
    }
    if (verdict == VERDICT_MAYBE)
        *caller = link == NO_REGISTER ? bare_caller(recovery, address, slot + WORD)
                                      : caller_in_record(recovery, slot - WORD);
    return verdict;
}

static bool step_by_record(const struct recovery *recovery, const struct cursor *frame,
                           struct cursor *caller)
{
    int fp = cpu_of(recovery)->fp;
    if (!register_known(&frame->registers, fp))
        return false;
    uint64_t record = frame->registers.value[fp];
    if (record % WORD || record - sp_of(recovery, frame) >= SCAN_LIMIT)
        return false;
    *caller = caller_in_record(recovery, record);
    return is_caller(recovery, frame, caller) != VERDICT_NO && stack_goes_on(recovery, *caller);
}

static bool step_with_link(const struct recovery *recovery, struct cursor frame, uint64_t link,
                           struct cursor *caller)
{
    const struct route *route = NULL;
    if (leads_to(recovery, link, &frame, &route) != VERDICT_YES)
        return false;
    register_set(&frame.registers, cpu_of(recovery)->link, link);
    *caller = frame;
    enum native_step step =
        recovery->step(recovery->modules, recovery->module, recovery->snapshot, caller);
    bool stepped = step == NATIVE_NO_UNWIND_DATA ? step_by_route(recovery, &frame, route, caller)
                                                 : step == NATIVE_STEPPED;
    return stepped && caller->registers.pc == link;
}

/*
 * The first return address on the stack is that of the caller's caller. The call before it names
 * the caller, and one of the caller's calls leads to the frame.
 */
static enum verdict propose_link(const struct recovery *recovery, const struct cursor *frame,
                                 uint64_t slot, struct cursor *caller)
{
    int link = cpu_of(recovery)->link;
    uint64_t outer = 0;
    struct instruction call;
    if (!read_return_address(recovery, slot, &outer) ||
        !code_call_before(recovery->modules, outer, &call) ||
        !modules_at(recovery->modules, call.target))
        return VERDICT_NO;
    uint64_t calls[CALL_LIMIT];
    size_t count = direct_calls_of(recovery->modules, call.target, calls, CALL_LIMIT);
    for (size_t i = 0; i < count; i++) {
        if (!step_with_link(recovery, *frame, calls[i], caller))
            continue;
        const struct route *route = route_from(recovery, call.target, caller);
        if (route->reaches != VERDICT_YES || route->shape.saved[link] == NOT_SET)
            continue;
        int64_t slot_offset = (int64_t)route->shape.sp - route->shape.saved[link];
        if (route->variable_size || slot == sp_of(recovery, caller) + (uint64_t)slot_offset)
            return VERDICT_YES;
    }
    return VERDICT_NO;
}

static bool find_link(const struct recovery *recovery, const struct cursor *frame,
                      struct cursor *caller)
{
    uint64_t end = sp_of(recovery, frame) + SCAN_BEYOND_POSSIBLE;
    return scan(recovery, frame, end, propose_link, caller) != VERDICT_NO;
}

/* A function that has called nothing yet may still have its return address in the register. */
static bool step_by_link(const struct recovery *recovery, const struct cursor *frame,
                         struct cursor *caller)
{
    const struct cpu *cpu = cpu_of(recovery);
    if (cpu->link == NO_REGISTER || !frame->interrupted)
        return false;
    if (!register_known(&frame->registers, cpu->link))
        return find_link(recovery, frame, caller);
    uint64_t link = frame->registers.value[cpu->link] & cpu->address_mask;
    if (step_with_link(recovery, *frame, link, caller))
        return true;
    /* An indirect call does not name its target. HotSpot calls its bare atomic functions so. */
    *caller = bare_caller(recovery, link, sp_of(recovery, frame));
    if (register_known(&frame->registers, cpu->fp))
        register_set(&caller->registers, cpu->fp, frame->registers.value[cpu->fp]);
    return code_returns_by_link(recovery->module, frame->registers.pc) &&
           is_caller(recovery, frame, caller) != VERDICT_NO;
}

static bool guess_caller(const struct recovery *recovery, const struct cursor *frame,
                         struct cursor *caller)
{
    const struct route *route = route_in_own_function(recovery, frame);
    if ((route && step_by_route(recovery, frame, route, caller)) ||
        step_by_link(recovery, frame, caller))
        return true;
    /* The frame pointer may be an outer frame's, so a proven caller before it wins. */
    struct cursor by_record;
    bool has_record = step_by_record(recovery, frame, &by_record);
    uint64_t end = has_record ? sp_of(recovery, &by_record) : sp_of(recovery, frame) + SCAN_LIMIT;
    enum verdict scanned = scan(recovery, frame, end, propose_return_address, caller);
    if (scanned != VERDICT_YES && has_record)
        *caller = by_record;
    return scanned != VERDICT_NO || has_record;
}

enum native_step recover_without_tables(const struct recovery *recovery, struct cursor *cursor)
{
    if (cursor->interrupted && code_is_newborn(recovery->modules, &cursor->registers))
        return NATIVE_ROOT;
    routes_renew(recovery->modules);
    struct cursor caller;
    if (!guess_caller(recovery, cursor, &caller))
        return NATIVE_NO_UNWIND_DATA;
    *cursor = caller;
    return NATIVE_STEPPED_BY_GUESS;
}

enum native_step recover_link(const struct recovery *recovery, struct cursor *cursor)
{
    routes_renew(recovery->modules);
    struct cursor caller;
    if (!find_link(recovery, cursor, &caller))
        return NATIVE_UNKNOWN_REGISTER;
    *cursor = caller;
    return NATIVE_STEPPED_BY_GUESS;
}
