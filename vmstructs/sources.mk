libvmstructs_a_SOURCES = \
	vmstructs/field_info.c \
	vmstructs/field_info.h \
	vmstructs/layout.h \
	vmstructs/line_table.c \
	vmstructs/line_table.h \
	vmstructs/local_table.c \
	vmstructs/local_table.h \
	vmstructs/lock_facts.c \
	vmstructs/lock_facts.h \
	vmstructs/mark_word.h \
	vmstructs/oop_map.c \
	vmstructs/oop_map.h \
	vmstructs/resolve.c \
	vmstructs/resolve.h \
	vmstructs/schema.h \
	vmstructs/schema_zgc.h \
	vmstructs/scope.c \
	vmstructs/scope.h \
	vmstructs/scope_value.c \
	vmstructs/scope_value.h \
	vmstructs/symbols.h \
	vmstructs/tables.c \
	vmstructs/tables.h \
	vmstructs/unexported.c \
	vmstructs/unexported.h \
	vmstructs/unsigned5.c \
	vmstructs/unsigned5.h
