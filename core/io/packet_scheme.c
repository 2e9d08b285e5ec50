#include "core/io/packet_scheme.h"

#include <errno.h>
#include <stdio.h>
#include <zlib.h>

#include "core/io/decompressor.h"
#include "core/io/libcrypto.h"
#include "core/io/spool.h"

#define BYTE_ORDER_MARK 0xFEFF
#define MAX_KEY_FILE_BYTES 4096
#define STEP_BYTES (256 * KIB)
/* Larger content is counted before it is stored, so that a compression bomb takes no memory. */
#define MAX_UNCOUNTED_BYTES (16 * MIB)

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

/* White space may be anywhere, because `xxd -p` wraps its lines and `od` separates the bytes. */
static bool parse_key(struct scheme_key *key, const char *text, size_t size, GError **error)
{
	size_t digits = 0, line = 1;

	if (!g_utf8_validate_len(text, size, NULL))
		return error_invalid(error, "the file must be UTF-8, not UTF-16, and hold the key "
					    "as hexadecimal digits");
	if (g_utf8_get_char(text) == BYTE_ORDER_MARK)
		text = g_utf8_next_char(text);
	for (; *text; text++) {
		line += *text == '\n';
		if (g_ascii_isspace(*text))
			continue;
		if (!g_ascii_isxdigit(*text))
			return error_invalid(
				error, "line %zu holds something other than hexadecimal digits",
				line);

		uint8_t *byte = &key->bytes[digits++ / 2 % sizeof(key->bytes)];

		*byte = *byte << 4 | g_ascii_xdigit_value(*text);
	}
	if (digits != 32 && digits != 48 && digits != 64)
		return error_invalid(error,
				     "expected a key of 32, 48 or 64 hexadecimal digits, found %zu",
				     digits);
	key->size = digits / 2;
	return true;
}

bool scheme_key_load(struct scheme_key *key, const char *path, GError **error)
{
	char text[MAX_KEY_FILE_BYTES + 2] = "";
	FILE *file = fopen(path, "rbe");
	size_t size = file ? fread(text, 1, MAX_KEY_FILE_BYTES + 1, file) : 0;
	bool is_loaded = false;

	spool_encrypt_from_now_on();
	if (!file || ferror(file))
		error_invalid(error, "%s", g_strerror(errno));
	else if (size > MAX_KEY_FILE_BYTES)
		error_invalid(error, "a key file passes the limit of %d bytes", MAX_KEY_FILE_BYTES);
	else
		is_loaded = parse_key(key, text, size, error);
	if (file)
		fclose(file);
	if (!is_loaded)
		g_prefix_error(error, "%s: ", path);
	return is_loaded;
}

void schemes_set_digest(struct schemes *schemes, uint64_t value, uint64_t bits)
{
	schemes->digest_size = MIN(bits / 8, sizeof(value));
	if (schemes->checksum < G_N_ELEMENTS(digests))
		schemes->digest_size = MIN(schemes->digest_size, digests[schemes->checksum].size);
	for (size_t i = schemes->digest_size; i--; value >>= 8)
		schemes->digest[i] = (uint8_t)value;
}

static void compute_digest(uint64_t scheme, const uint8_t *data, size_t size, uint8_t *digest)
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
		return error_set(error, ERROR_UNKNOWN_SCHEME, "unknown checksum scheme %" PRIu64,
				 schemes->checksum);

	const char *name = digests[schemes->checksum].name;
	size_t compared = MIN(schemes->digest_size, digests[schemes->checksum].size);

	if (!compared)
		return error_set(error, ERROR_BAD_CHECKSUM,
				 "the packet names a %s checksum, but has no checksum field", name);
	compute_digest(schemes->checksum, data, size, digest);
	if (!memcmp(digest, schemes->digest, compared))
		return true;
	buffer_put_hex(&found, digest, compared);
	buffer_put_hex(&stated, schemes->digest, compared);
	return error_set(error, ERROR_BAD_CHECKSUM,
			 "the %s checksum fails: the content gives %s, the packet says %s", name,
			 buffer_string(&found), buffer_string(&stated));
}

static bool decrypt(const struct scheme_key *key, const uint8_t *data, size_t size,
		    struct buffer *out, GError **error)
{
	if (!key->size)
		return error_set(
			error, ERROR_NO_KEY,
			"the packet is encrypted, and there is no key: use -o keyfile=FILE");
	if (size / AES_BLOCK_BYTES < 2 || size % AES_BLOCK_BYTES || size > INT_MAX)
		return error_set(error, ERROR_CORRUPT,
				 "%zu bytes of AES content are not an IV and whole blocks", size);
	if (!shared_library_load(&libcrypto.library, error))
		return false;

	const EVP_CIPHER *cipher = key->size == 16   ? libcrypto.EVP_aes_128_cbc()
				   : key->size == 24 ? libcrypto.EVP_aes_192_cbc()
						     : libcrypto.EVP_aes_256_cbc();
	EVP_CIPHER_CTX *context = libcrypto.EVP_CIPHER_CTX_new();
	uint8_t *plain = (uint8_t *)buffer_reserve(out, size);
	int body = 0, tail = 0;
	bool done = context &&
		    libcrypto.EVP_DecryptInit_ex(context, cipher, NULL, key->bytes, data) &&
		    libcrypto.EVP_DecryptUpdate(context, plain, &body, data + AES_BLOCK_BYTES,
						(int)size - AES_BLOCK_BYTES) &&
		    libcrypto.EVP_DecryptFinal_ex(context, plain + body, &tail);

	libcrypto.EVP_CIPHER_CTX_free(context);
	if (!done)
		return error_set(error, ERROR_WRONG_KEY,
				 "wrong key: the decrypted packet has no valid padding");
	out->length += (size_t)body + tail;
	return true;
}

/* Stores the content as long as it fits in `keep` bytes, and counts all of it in `*total`. */
static bool decompress_once(enum compression compression, const uint8_t *data, size_t size,
			    size_t keep, size_t limit, struct buffer *out, size_t *total,
			    GError **error)
{
	g_autoptr(scoped_decompressor) decompressor = decompressor_new(compression);
	struct decompressor_buffers buffers = {data, size};
	enum decompressor_status status;

	*total = 0;
	do {
		buffers.out = (uint8_t *)buffer_reserve(out, STEP_BYTES);
		buffers.out_size = STEP_BYTES;
		status = decompressor_run(decompressor, &buffers);
		*total += STEP_BYTES - buffers.out_size;
		if (*total <= keep)
			out->length += STEP_BYTES - buffers.out_size;
	} while (status == DECOMPRESSOR_IN_STREAM && !buffers.out_size && *total < limit);
	if (*total >= limit)
		return error_set(error, ERROR_TOO_LARGE,
				 "the %s content unpacks past the limit of %s",
				 compression_name(compression),
				 limit == LIMIT_UNPACKED_BYTES ? "1 GiB for a packet"
							       : "256 MiB for metadata");
	return status == DECOMPRESSOR_AT_END ||
	       error_set(error, ERROR_CORRUPT,
			 "the %s stream is corrupt or cut after %zu bytes of content",
			 compression_name(compression), *total);
}

static bool decompress(uint64_t scheme, const uint8_t *data, size_t size, size_t limit,
		       struct buffer *out, GError **error)
{
	size_t start = out->length, total;

	if (scheme < COMPRESSION_BZIP2 || scheme > COMPRESSION_XZ)
		return error_set(error, ERROR_UNKNOWN_SCHEME, "unknown compression scheme %" PRIu64,
				 scheme);

	bool is_done =
		decompress_once(scheme, data, size, MAX_UNCOUNTED_BYTES, limit, out, &total, error);

	if (is_done && total <= MAX_UNCOUNTED_BYTES)
		return true;
	out->length = start;
	if (!is_done)
		return false;
	buffer_reserve(out, total + STEP_BYTES);
	return decompress_once(scheme, data, size, total, limit, out, &total, error);
}

bool scheme_unpack(const struct schemes *schemes, const struct scheme_key *key,
		   const uint8_t *stored, size_t size, size_t limit, struct buffer *out,
		   GError **error)
{
	g_auto(scoped_buffer) plain = {0};

	if (schemes->checksum && !verify(schemes, stored, size, error))
		return false;
	if (schemes->encryption > ENCRYPTION_AES)
		return error_set(error, ERROR_UNKNOWN_SCHEME, "unknown encryption scheme %" PRIu64,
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
	if (schemes->encryption && error && (*error)->code == ERROR_CORRUPT)
		g_prefix_error(error, "wrong key, or ");
	return false;
}
