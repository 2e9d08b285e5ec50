#include "core/util/shared_library.h"

#include <dlfcn.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

bool shared_library_load(struct shared_library *library, GError **error)
{
	LOCK_SCOPE(&lock);

	if (library->is_loaded)
		return true;

	void *handle = dlopen(library->file_name, RTLD_LAZY);
	bool is_found = handle;

	for (size_t i = 0; is_found && library->function_names[i]; i++) {
		void *function = dlsym(handle, library->function_names[i]);

		memcpy((void **)library->function_pointers + i, &function, sizeof(function));
		is_found = function;
	}
	library->is_loaded = is_found;
	return is_found ||
	       error_set(error, ERROR_IO, "the library %s is needed, but cannot be loaded: %s",
			 library->file_name, dlerror());
}
