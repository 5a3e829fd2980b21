/* JSON that dumps and profiles share. */
#pragma once

#include "base/codec/json.h"
#include "model/location.h"
#include "model/target_info.h"

/* The members of one frame object, without its braces. */
void json_add_location(struct json *json, const struct location *location);
/* The member "target". */
void json_add_target(struct json *json, const struct target_info *target);
