/* Opening paths that an untrusted process chose. A failure gives -1 and its cause in errno. */
#pragma once

/* An O_PATH descriptor. Symbolic links and ".." resolve as if `root` were "/". */
int resolve_in_root(int root, const char *path);

/* Opens for reading what an O_PATH descriptor names, only if that is a plain file with data. */
int reopen_regular(int handle);

/* Both steps. No device, FIFO or file outside `root` is ever opened. */
int open_in_root(int root, const char *path);
