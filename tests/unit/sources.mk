unit_tests_SOURCES = \
	tests/unit/image_target.c \
	tests/unit/image_target.h \
	tests/unit/made_library.c \
	tests/unit/made_library.h \
	tests/unit/main.c \
	tests/unit/test_base.c \
	tests/unit/test_core.c \
	tests/unit/test_emulator.c \
	tests/unit/test_instructions.c \
	tests/unit/test_live.c \
	tests/unit/test_native_code.c \
	tests/unit/test_native_files.c \
	tests/unit/test_native_unwind.c \
	tests/unit/test_options.c \
	tests/unit/test_output.c \
	tests/unit/test_permission.c \
	tests/unit/test_procfs.c \
	tests/unit/test_repl_syntax.c \
	tests/unit/test_rooted.c \
	tests/unit/test_sampling.c \
	tests/unit/test_values.c \
	tests/unit/test_vmstructs.c \
	tests/unit/unit.h
