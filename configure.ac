AC_INIT([jpns], [0.1.0])
AC_CONFIG_SRCDIR([src/base/error.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB

AC_ARG_VAR([CC_FOR_BUILD], [C compiler for the program that writes the man page during the build])
AS_IF([test "$cross_compiling" = yes], [: "${CC_FOR_BUILD:=cc}"], [: "${CC_FOR_BUILD:=$CC}"])

m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg-config is missing: install the package pkg-config])])
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [AC_MSG_ERROR([pkg-config is missing: install the package pkg-config])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AM_CONDITIONAL([WERROR], [test "$enable_werror" = yes])

dnl Loading a dozen shared libraries would take a quarter of the time of a small dump.
AC_ARG_WITH([linking],
  [AS_HELP_STRING([--with-linking=HOW],
    [mixed (the default): static archives where they exist, for a quick start;
     shared: shared libraries only; static: one file that needs no library at all])],
  [], [with_linking=mixed])
AS_CASE([$with_linking],
  [mixed | shared], [],
  [static], [LDFLAGS="$LDFLAGS -static"
             jpns_compat=$srcdir/compat/eu_search.c
             AC_DEFINE([JPNS_STATIC], [1], [Define if the program cannot load libraries.])],
  [AC_MSG_ERROR([--with-linking takes mixed, shared or static])])
AM_CONDITIONAL([STATIC], [test $with_linking = static])

missing=
dnl JPNS_MISSING(WHAT, DEBIAN_PACKAGE, FEDORA_PACKAGE)
AC_DEFUN([JPNS_MISSING], [missing="$missing
  $1: install $2 (Debian, Ubuntu) or $3 (Fedora, RHEL)"])

dnl jpns_links FUNCTION LIBRARIES
jpns_links() {
  jpns_saved_libs=$LIBS
  LIBS="$[]2 $jpns_compat $LIBS"
  AC_LINK_IFELSE([AC_LANG_CALL([], [$[]1])], [jpns_status=0], [jpns_status=1])
  LIBS=$jpns_saved_libs
  return $jpns_status
}

dnl jpns_archives MODULE: the flags that take it and all it needs, but the C library, from archives.
jpns_archives() {
  for flag in `$PKG_CONFIG --static --libs "$[]1"`; do
    AS_CASE([$flag],
      [-lc | -ldl | -lm | -lpthread | -lrt], [printf '%s ' "$flag"],
      [-l*], [printf '%s ' "-l:lib${flag@%:@-l}.a"],
      [printf '%s ' "$flag"])
  done
}

dnl jpns_use MODULE FUNCTION LINKING: adds a library to the build, or fails.
jpns_use() {
  AC_MSG_CHECKING([for $[]1])
  AS_IF([! $PKG_CONFIG --exists $[]1 2>&AS_MESSAGE_LOG_FD], [found=no],
    [test $[]3 != shared && found=`jpns_archives $[]1` && jpns_links $[]2 "$found"], [],
    [test $[]3 != static && found=`$PKG_CONFIG --libs $[]1`], [],
    [found=no])
  AC_MSG_RESULT([$found])
  test "$found" != no || return 1
  DEPENDENCY_CFLAGS="$DEPENDENCY_CFLAGS `$PKG_CONFIG --cflags $[]1`"
  DEPENDENCY_LIBS="$DEPENDENCY_LIBS $found"
}

dnl JPNS_REQUIRE(MODULE, FUNCTION, DEBIAN_PACKAGE, FEDORA_PACKAGE, [LINKING])
AC_DEFUN([JPNS_REQUIRE],
  [AS_IF([jpns_use $1 $2 m4_default([$5], [$with_linking])], [],
    [! $PKG_CONFIG --exists $1], [JPNS_MISSING([$1], [$3], [$4])],
    [JPNS_MISSING([archives of $1 that link (`$PKG_CONFIG --static --libs-only-l $1`; see config.log)],
                  [their -dev packages], [their -static packages])])])

JPNS_REQUIRE([libdw], [dwarf_begin], [libdw-dev], [elfutils-devel])
JPNS_REQUIRE([libelf], [elf_begin], [libelf-dev], [elfutils-libelf-devel])
JPNS_REQUIRE([readline], [readline], [libreadline-dev], [readline-devel])
JPNS_REQUIRE([zlib], [deflate], [zlib1g-dev], [zlib-devel])
JPNS_REQUIRE([libdeflate], [libdeflate_zlib_decompress], [libdeflate-dev], [libdeflate-devel])
JPNS_REQUIRE([liblzma], [lzma_code], [liblzma-dev], [xz-devel])
JPNS_REQUIRE([libzstd], [ZSTD_decompressStream], [libzstd-dev], [libzstd-devel])
JPNS_REQUIRE([liblz4], [LZ4F_decompress], [liblz4-dev], [lz4-devel])

dnl Debian's archives of libunwind are not position independent, and a program that reads untrusted
dnl memory as root should stay so where it can.
AS_IF([test $with_linking = static], [unwind_linking=static], [unwind_linking=shared])
JPNS_REQUIRE([libunwind-ptrace], [_UPT_create], [libunwind-dev], [libunwind-devel], [$unwind_linking])

AC_CHECK_LIB([iberty], [cplus_demangle], [DEPENDENCY_LIBS="$DEPENDENCY_LIBS -liberty"],
  [JPNS_MISSING([libiberty], [libiberty-dev], [binutils-devel])])
AC_CHECK_HEADERS([libiberty/demangle.h])

AS_IF([test -n "$missing"], [AC_MSG_ERROR([libraries are missing:$missing])])

AC_SUBST([DEPENDENCY_CFLAGS])
AC_SUBST([DEPENDENCY_LIBS])

dnl Capstone is optional, and loaded on first use.
AS_IF([test $with_linking != static], [AC_CHECK_HEADERS([capstone/capstone.h])])

dnl cmocka comes as a shared library only.
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes && test $with_linking != static])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
