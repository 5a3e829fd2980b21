libvmstructs_a_SOURCES = \
	vmstructs/unsigned5.c \
	vmstructs/unsigned5.h
