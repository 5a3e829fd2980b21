#include "hotspot/gc/all_classes.h"

struct tour {
    struct vm *vm;
    class_visitor *visit;
    void *context;
    struct map seen; /* a damaged list may be a circle */
};

static bool is_new(struct tour *tour, uint64_t address)
{
    if (!address || map_get(&tour->seen, address))
        return false;
    map_put(&tour->seen, address, tour);
    return true;
}

static void visit_list(struct tour *tour, uint64_t address, struct vm_field next)
{
    for (struct peek peek = vm_peek(tour->vm); is_new(tour, address);
         address = peek_field(&peek, address, next)) {
        struct klass *klass = klass_at(tour->vm, address);
        if (klass)
            tour->visit(klass, tour->context);
    }
}

static bool visit_with_arrays(struct klass *klass, void *context)
{
    struct tour *tour = context;
    const struct vm_layout *layout = &tour->vm->layout;
    struct peek peek = vm_peek(tour->vm);
    uint64_t array = klass->address;
    if (klass->layout_helper >= 0) {
        tour->visit(klass, tour->context);
        array = peek_field(&peek, klass->address, layout->klass_array);
    }
    visit_list(tour, array, layout->array_klass_higher);
    return true;
}

void each_class_and_array(struct vm *vm, class_visitor *visit, void *context)
{
    const struct vm_layout *layout = &vm->layout;
    struct tour tour = {vm, visit, context, {0}};
    struct peek peek = vm_peek(vm);
    if (!layout->klass_next_of_loader.present)
        klass_each(vm, visit_with_arrays, &tour);
    else
        for (uint64_t loader = peek_static(&peek, layout->first_loader_data); is_new(&tour, loader);
             loader = peek_field(&peek, loader, layout->loader_data_next))
            visit_list(&tour, peek_field(&peek, loader, layout->loader_data_klasses),
                       layout->klass_next_of_loader);
    map_free(&tour.seen);
}
