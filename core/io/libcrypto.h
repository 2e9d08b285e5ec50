/*
 * The functions of libcrypto that ctffs calls. The library is loaded when a key is first used; see
 * shared_library.h.
 */
#pragma once

#include <openssl/evp.h>

#include "core/util/shared_library.h"

#define AES_BLOCK_BYTES 16

/* clang-format off */
#define LIBCRYPTO_FUNCTIONS(F) \
	F(EVP_CIPHER_CTX_free) \
	F(EVP_CIPHER_CTX_new) \
	F(EVP_DecryptFinal_ex) \
	F(EVP_DecryptInit_ex) \
	F(EVP_DecryptUpdate) \
	F(EVP_EncryptInit_ex) \
	F(EVP_EncryptUpdate) \
	F(EVP_aes_128_cbc) \
	F(EVP_aes_192_cbc) \
	F(EVP_aes_256_cbc) \
	F(EVP_aes_256_ctr)
/* clang-format on */

SHARED_LIBRARY_DECLARE(libcrypto, LIBCRYPTO_FUNCTIONS);
