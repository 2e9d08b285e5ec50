#include "core/io/libarchive.h"

SHARED_LIBRARY_DEFINE(libarchive, "libarchive.so.13", LIBARCHIVE_FUNCTIONS);
