unit_tests_SOURCES = \
	tests/unit/arch/test_instructions.c \
	tests/unit/base/test_base.c \
	tests/unit/base/test_job.c \
	tests/unit/cli/test_options.c \
	tests/unit/cli/test_output.c \
	tests/unit/hotspot/test_emulator.c \
	tests/unit/hotspot/test_unexported.c \
	tests/unit/hotspot/test_values.c \
	tests/unit/hotspot/test_vmstructs.c \
	tests/unit/main.c \
	tests/unit/native/image_target.c \
	tests/unit/native/image_target.h \
	tests/unit/native/made_library.c \
	tests/unit/native/made_library.h \
	tests/unit/native/test_code.c \
	tests/unit/native/test_files.c \
	tests/unit/native/test_unwind.c \
	tests/unit/recording/test_jfr.c \
	tests/unit/repl/test_syntax.c \
	tests/unit/sampler/test_sampling.c \
	tests/unit/target/test_core.c \
	tests/unit/target/test_live.c \
	tests/unit/target/test_open_in_root.c \
	tests/unit/target/test_permission.c \
	tests/unit/target/test_procfs.c \
	tests/unit/unit.h \
	tests/unit/vitals/test_vitals.c
