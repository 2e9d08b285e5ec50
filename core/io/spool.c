#include "core/io/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdatomic.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "core/io/libcrypto.h"

/* Other programs are left this much room, or a twentieth of a disk that is small. */
#define RESERVED_BYTES (256 * MIB)
#define BYTES_BETWEEN_CHECKS (32 * MIB)
#define ADVICE "; -o spool=DIR names another directory"
#define MAX_CIPHER_BYTES MIB

SHARED_LIBRARY_DEFINE(libcrypto, "libcrypto.so." G_STRINGIFY(OPENSSL_SHLIB_VERSION),
		      LIBCRYPTO_FUNCTIONS);

static atomic_bool must_encrypt;

void spool_encrypt_from_now_on(void)
{
	must_encrypt = true;
}

static int open_unnamed(const char *directory)
{
	int descriptor = open(directory, O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0);

	if (descriptor >= 0 || (errno != EOPNOTSUPP && errno != EISDIR))
		return descriptor;

	/* Some file systems, such as NFS, cannot make a file without a name. */
	g_autofree char *path = g_build_filename(directory, ".ctffs-spool-XXXXXX", NULL);

	descriptor = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
	if (descriptor >= 0)
		unlink(path);
	return descriptor;
}

static const char *default_directory(void)
{
	const char *candidates[] = {g_getenv("TMPDIR"), "/var/tmp", g_get_user_cache_dir(), "/tmp"};
	struct statfs disk;

	for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++)
		if (candidates[i] && !access(candidates[i], W_OK | X_OK) &&
		    !statfs(candidates[i], &disk) && disk.f_type != TMPFS_MAGIC &&
		    disk.f_type != RAMFS_MAGIC)
			return candidates[i];
	return g_get_tmp_dir();
}

struct spool *spool_new_plain(const char *directory, GError **error)
{
	directory = directory ? directory : default_directory();

	int descriptor = open_unnamed(directory);

	if (descriptor < 0) {
		error_set(error, ERROR_OUTPUT, "cannot make a temporary file in %s: %s" ADVICE,
			  directory, g_strerror(errno));
		return NULL;
	}

	struct spool *spool = g_new0(struct spool, 1);

	spool->descriptor = descriptor;
	spool->directory = g_strdup(directory);
	return spool;
}

static bool make_key(struct spool *spool, GError **error)
{
	if (getentropy(spool->key, sizeof(spool->key)))
		return error_set(error, ERROR_IO, "cannot make a key for a temporary file: %s",
				 g_strerror(errno));
	spool->is_encrypted = true;
	return shared_library_load(&libcrypto.library, error);
}

struct spool *spool_new(const char *directory, GError **error)
{
	struct spool *spool = spool_new_plain(directory, error);

	if (spool && must_encrypt && !make_key(spool, error))
		g_clear_pointer(&spool, spool_free);
	return spool;
}

void spool_free(struct spool *spool)
{
	if (!spool)
		return;
	close(spool->descriptor);
	g_free(spool->directory);
	g_free(spool);
}

bool spool_check_room(struct spool *spool, uint64_t size, GError **error)
{
	struct statfs disk;

	if (size <= spool->unchecked_bytes)
		return true;
	/* A file system that does not state its size fails the write itself when it is full. */
	if (fstatfs(spool->descriptor, &disk) || !disk.f_blocks) {
		spool->unchecked_bytes = UINT64_MAX;
		return true;
	}

	uint64_t available = (uint64_t)disk.f_bavail * disk.f_frsize;
	uint64_t reserved = MIN(RESERVED_BYTES, (uint64_t)disk.f_blocks * disk.f_frsize / 20);
	uint64_t room = available - MIN(available, reserved);

	spool->unchecked_bytes = MIN(room, BYTES_BETWEEN_CHECKS);
	if (size <= room)
		return true;

	g_autofree char *needed = g_format_size(size), *left = g_format_size(room);

	return error_set(error, ERROR_OUTPUT,
			 "no space is left for temporary files in %s: the disk is too full for %s "
			 "more, as only %s can be spared" ADVICE,
			 spool->directory, needed, left);
}

static bool fail_write(const struct spool *spool, GError **error)
{
	return error_set(error, ERROR_OUTPUT, "cannot write to a temporary file in %s: %s" ADVICE,
			 spool->directory, g_strerror(errno));
}

/* Encrypts or decrypts, which in counter mode are the same. `in` may be `out`. */
static bool apply_cipher(const struct spool *spool, uint64_t offset, const uint8_t *in,
			 uint8_t *out, size_t size, GError **error)
{
	uint64_t counter[2] = {0, GUINT64_TO_BE(offset / AES_BLOCK_BYTES)};
	uint8_t skipped[AES_BLOCK_BYTES] = {0};
	EVP_CIPHER_CTX *context = libcrypto.EVP_CIPHER_CTX_new();
	int count;
	bool is_fine = context &&
		       libcrypto.EVP_EncryptInit_ex(context, libcrypto.EVP_aes_256_ctr(), NULL,
						    spool->key, (const uint8_t *)counter) &&
		       libcrypto.EVP_EncryptUpdate(context, skipped, &count, skipped,
						   (int)(offset % AES_BLOCK_BYTES));

	for (size_t done = 0; is_fine && done < size; done += MAX_CIPHER_BYTES)
		is_fine = libcrypto.EVP_EncryptUpdate(context, out + done, &count, in + done,
						      (int)MIN(size - done, MAX_CIPHER_BYTES));
	libcrypto.EVP_CIPHER_CTX_free(context);
	return is_fine || error_set(error, ERROR_IO, "libcrypto cannot encrypt a temporary file");
}

static bool write_as_is(struct spool *spool, uint64_t offset, const void *data, size_t size,
			GError **error)
{
	if (!spool_check_room(spool, size, error))
		return false;
	spool->unchecked_bytes -= MIN(size, spool->unchecked_bytes);
	for (size_t done = 0; done < size;) {
		ssize_t count =
			TEMP_FAILURE_RETRY(pwrite(spool->descriptor, (const char *)data + done,
						  size - done, (off_t)(offset + done)));

		if (count < 0)
			return fail_write(spool, error);
		done += count;
	}
	return true;
}

bool spool_write(struct spool *spool, uint64_t offset, const void *data, size_t size,
		 GError **error)
{
	if (!spool->is_encrypted)
		return write_as_is(spool, offset, data, size, error);

	g_autofree uint8_t *encrypted = g_malloc(MIN(size, MAX_CIPHER_BYTES));

	for (size_t done = 0; done < size; done += MAX_CIPHER_BYTES) {
		size_t part = MIN(size - done, MAX_CIPHER_BYTES);

		if (!apply_cipher(spool, offset + done, (const uint8_t *)data + done, encrypted,
				  part, error) ||
		    !write_as_is(spool, offset + done, encrypted, part, error))
			return false;
	}
	return true;
}

bool spool_read(const struct spool *spool, uint64_t offset, void *data, size_t size, GError **error)
{
	for (size_t done = 0; done < size;) {
		ssize_t count = TEMP_FAILURE_RETRY(pread(spool->descriptor, (char *)data + done,
							 size - done, (off_t)(offset + done)));

		if (count <= 0)
			return error_set(error, ERROR_IO, "cannot read a temporary file in %s: %s",
					 spool->directory, g_strerror(count < 0 ? errno : EIO));
		done += count;
	}
	return !spool->is_encrypted || apply_cipher(spool, offset, data, data, size, error);
}

bool spool_set_size(struct spool *spool, uint64_t size, GError **error)
{
	return !ftruncate(spool->descriptor, (off_t)size) || fail_write(spool, error);
}

void spool_discard(struct spool *spool, uint64_t offset, uint64_t size)
{
	fallocate(spool->descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset,
		  (off_t)size);
}
