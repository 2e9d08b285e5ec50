#include "core/io/libcrypto.h"

SHARED_LIBRARY_DEFINE(libcrypto, "libcrypto.so." G_STRINGIFY(OPENSSL_SHLIB_VERSION),
		      LIBCRYPTO_FUNCTIONS);
