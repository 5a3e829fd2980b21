#include "vmstructs/scope.h"

bool scope_decode(struct unsigned5 *stream, struct scope *scope)
{
    scope->sender = unsigned5_next(stream);
    scope->method_index = unsigned5_next(stream);
    scope->bci = (int32_t)(unsigned5_next(stream) - 1);
    scope->locals = unsigned5_next(stream);
    scope->expressions = unsigned5_next(stream);
    scope->monitors = unsigned5_next(stream);
    return !stream->failed && scope->method_index > 0;
}
