unit_tests_SOURCES = \
	tests/unit/main.c \
	tests/unit/test_base.c \
	tests/unit/test_core.c \
	tests/unit/test_instructions.c \
	tests/unit/test_live.c \
	tests/unit/test_native_code.c \
	tests/unit/test_options.c \
	tests/unit/test_output.c \
	tests/unit/test_permission.c \
	tests/unit/test_procfs.c \
	tests/unit/test_repl_syntax.c \
	tests/unit/test_rooted.c \
	tests/unit/unit.h
