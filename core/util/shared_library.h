/*
 * Loads a shared library when it is first needed. Linking libarchive, libcrypto and libdw would
 * double the time that ctffs takes to start, and most runs use none of them.
 *
 * A module lists the functions that it calls, and then calls them through the library's struct:
 *
 *	#define LIBZ_FUNCTIONS(F) F(zlibVersion) F(crc32)
 *	SHARED_LIBRARY_DECLARE(libz, LIBZ_FUNCTIONS);			in a header
 *	SHARED_LIBRARY_DEFINE(libz, "libz.so.1", LIBZ_FUNCTIONS);	in one source file
 *
 *	if (shared_library_load(&libz.library, error))
 *		puts(libz.zlibVersion());
 *
 * Any thread may load a library, which then stays loaded. One lock guards the loading of all
 * libraries, and no other lock is taken under it.
 */
#pragma once

#include "core/util/base.h"

struct shared_library {
	const char *file_name;
	/* The list of names ends with NULL. The pointers to the functions are in the same order. */
	const char *const *function_names;
	void *function_pointers;
	bool is_loaded;
};

/* Fills in the pointers, unless that has been done. An error names the library that is missing. */
bool shared_library_load(struct shared_library *library, GError **error);

#define SHARED_LIBRARY_POINTER(function) __typeof__(function) *function;
#define SHARED_LIBRARY_NAME(function) #function,

#define SHARED_LIBRARY_DECLARE(name, FUNCTIONS) \
	extern struct name { \
		struct shared_library library; \
		FUNCTIONS(SHARED_LIBRARY_POINTER) \
	} name

#define SHARED_LIBRARY_DEFINE(name, file_name, FUNCTIONS) \
	static const char *const name##_functions[] = {FUNCTIONS(SHARED_LIBRARY_NAME) NULL}; \
	struct name name = {{file_name, name##_functions, &name.library + 1}}
