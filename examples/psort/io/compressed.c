/* Tells a compressed file by its first bytes, or by its name. */
#include "io/compressed.h"

#include "cli/bytes.h"

/* In a magic number, '?' stands for any byte. */
static bool starts_with(const char *bytes, size_t length, const char *magic)
{
	for (size_t i = 0; magic[i]; i++)
		if (i == length || (magic[i] != '?' && magic[i] != bytes[i]))
			return false;
	return true;
}

const char *compression_of(const char *bytes, size_t length)
{
	/* Text may start with "BZh", so the mark of the first block, or of the end, counts too. */
	static const struct {
		const char *program;
		const char *magic;
	} kinds[] = {
		{ "gzip", "\x1f\x8b\x08" },
		{ "zstd", "\x28\xb5\x2f\xfd" },
		{ "zstd", "\x50\x2a\x4d\x18" }, /* the skippable frame that pzstd starts with */
		{ "xz", "\xfd\x37\x7a\x58\x5a" },
		{ "bzip2", "BZh?\x31\x41\x59\x26\x53\x59" },
		{ "bzip2", "BZh?\x17\x72\x45\x38\x50\x90" },
	};

	for (size_t i = 0; i < COUNT(kinds); i++)
		if (starts_with(bytes, length, kinds[i].magic))
			return kinds[i].program;
	return NULL;
}

const char *compression_named(const char *path)
{
	static const struct {
		const char *program;
		const char *suffix;
	} kinds[] = { { "gzip", ".gz" }, { "zstd", ".zst" }, { "xz", ".xz" }, { "bzip2", ".bz2" } };
	const char *const suffix = strrchr(path, '.');

	for (size_t i = 0; suffix && i < COUNT(kinds); i++)
		if (strcmp(suffix, kinds[i].suffix) == 0)
			return kinds[i].program;
	return NULL;
}
