#include "core/io/packet_scheme.h"

#include <openssl/evp.h>
#include <zlib.h>

#include "core/io/packet_decompress.h"

#define AES_BLOCK_BYTES 16

enum {
	CHECKSUM_MD5 = 1,
	CHECKSUM_SHA1,
	CHECKSUM_CRC32
};
enum {
	ENCRYPTION_AES = 1
};

static const struct {
	const char *name;
	size_t size;
} digests[] = {[CHECKSUM_MD5] = {"MD5", 16},
	       [CHECKSUM_SHA1] = {"SHA-1", 20},
	       [CHECKSUM_CRC32] = {"CRC-32", 4}};

bool key_load(struct key *key, const char *path, GError **error)
{
	g_autofree char *text = NULL;
	size_t digits = 0;

	if (!g_file_get_contents(path, &text, NULL, error))
		return false;

	const char *hex = g_strstrip(text);

	for (; digits < 2 * sizeof(key->bytes) && g_ascii_isxdigit(hex[digits]); digits++)
		key->bytes[digits / 2] =
			key->bytes[digits / 2] << 4 | g_ascii_xdigit_value(hex[digits]);
	if (hex[digits] || (digits != 32 && digits != 48 && digits != 64))
		return fail(error, "%s: expected a key of 32, 48 or 64 hexadecimal digits", path);
	key->size = digits / 2;
	return true;
}

void schemes_set_digest(struct schemes *schemes, uint64_t value, uint64_t bits)
{
	schemes->digest_size = MIN(bits / 8, sizeof(value));
	if (schemes->checksum < G_N_ELEMENTS(digests))
		schemes->digest_size = MIN(schemes->digest_size, digests[schemes->checksum].size);
	for (size_t i = schemes->digest_size; i--; value >>= 8)
		schemes->digest[i] = (uint8_t)value;
}

static void take_digest(uint64_t scheme, const uint8_t *data, size_t size, uint8_t *digest)
{
	if (scheme == CHECKSUM_CRC32) {
		uint32_t crc = GUINT32_TO_BE(crc32_z(0, data, size));

		memcpy(digest, &crc, sizeof(crc));
		return;
	}

	g_autoptr(GChecksum) sum =
		g_checksum_new(scheme == CHECKSUM_MD5 ? G_CHECKSUM_MD5 : G_CHECKSUM_SHA1);

	g_checksum_update(sum, data, (gssize)size);
	g_checksum_get_digest(sum, digest, &(gsize){digests[scheme].size});
}

static bool verify(const struct schemes *schemes, const uint8_t *data, size_t size, GError **error)
{
	g_auto(scoped_buffer) found = {0}, stated = {0};
	uint8_t digest[sizeof(schemes->digest)];

	if (schemes->checksum >= G_N_ELEMENTS(digests))
		return fail_as(error, SCHEME_UNKNOWN, "unknown checksum scheme %" PRIu64,
			       schemes->checksum);

	const char *name = digests[schemes->checksum].name;
	size_t compared = MIN(schemes->digest_size, digests[schemes->checksum].size);

	if (!compared)
		return fail_as(error, SCHEME_BAD_CHECKSUM,
			       "the packet names a %s checksum, but has no checksum field", name);
	take_digest(schemes->checksum, data, size, digest);
	if (!memcmp(digest, schemes->digest, compared))
		return true;
	buffer_put_hex(&found, digest, compared);
	buffer_put_hex(&stated, schemes->digest, compared);
	return fail_as(error, SCHEME_BAD_CHECKSUM,
		       "the %s checksum fails: the content gives %s, the packet says %s", name,
		       buffer_string(&found), buffer_string(&stated));
}

static bool decrypt(const struct key *key, const uint8_t *data, size_t size, struct buffer *out,
		    GError **error)
{
	if (!key->size)
		return fail_as(error, SCHEME_NO_KEY,
			       "the packet is encrypted, and there is no key: use -o keyfile=FILE");
	if (size / AES_BLOCK_BYTES < 2 || size % AES_BLOCK_BYTES || size > INT_MAX)
		return fail_as(error, SCHEME_CORRUPT,
			       "%zu bytes of AES content are not an IV and whole blocks", size);

	const EVP_CIPHER *cipher = key->size == 16   ? EVP_aes_128_cbc()
				   : key->size == 24 ? EVP_aes_192_cbc()
						     : EVP_aes_256_cbc();
	EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
	uint8_t *plain = (uint8_t *)buffer_reserve(out, size);
	int body = 0, tail = 0;
	bool done = context && EVP_DecryptInit_ex(context, cipher, NULL, key->bytes, data) &&
		    EVP_DecryptUpdate(context, plain, &body, data + AES_BLOCK_BYTES,
				      (int)size - AES_BLOCK_BYTES) &&
		    EVP_DecryptFinal_ex(context, plain + body, &tail);

	EVP_CIPHER_CTX_free(context);
	if (!done)
		return fail_as(error, SCHEME_WRONG_KEY,
			       "wrong key: the decrypted packet has no valid padding");
	out->length += (size_t)body + tail;
	return true;
}

bool scheme_unpack(const struct schemes *schemes, const struct key *key, const uint8_t *stored,
		   size_t size, size_t limit, struct buffer *out, GError **error)
{
	g_auto(scoped_buffer) plain = {0};

	if (schemes->checksum && !verify(schemes, stored, size, error))
		return false;
	if (schemes->encryption > ENCRYPTION_AES)
		return fail_as(error, SCHEME_UNKNOWN, "unknown encryption scheme %" PRIu64,
			       schemes->encryption);
	if (schemes->encryption) {
		if (!decrypt(key, stored, size, &plain, error))
			return false;
		stored = (const uint8_t *)plain.data;
		size = plain.length;
	}
	if (!schemes->compression) {
		buffer_append(out, stored, size);
		return true;
	}
	if (decompress(schemes->compression, stored, size, limit, out, error))
		return true;
	if (schemes->encryption && error && (*error)->code == SCHEME_CORRUPT)
		g_prefix_error(error, "wrong key, or ");
	return false;
}
