/* The vitals that are in the JVM's own memory. */
#pragma once

#include "hotspot/vm.h"
#include "model/vitals.h"

void read_jvm_vitals(struct vm *vm, bool thorough, struct vitals *vitals);

/* The start of the main class or jar and its arguments. Leaves the buffer empty if unknown. */
void read_java_command(struct vm *vm, char *buffer, size_t size);
