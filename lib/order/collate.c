/*
 * The plain way to collate by bytes is strxfrm. But it is slow, its results are several times as
 * long as the text, and glibc's disagrees with strcoll on near ties such as "1 A" and "1a".
 *
 * So only the start of its result serves as key bytes: the rough weights, which stand for letters
 * and digits without case or accents, and end at the first byte 1. strcoll settles their ties.
 * Most ASCII characters have the same rough weight whatever stands beside them, so for text of
 * only those a table gives the same bytes much sooner.
 */
#include "order/collate.h"

enum { LAST_ASCII = 127, UNKNOWN = 0xff, LEVEL_END = 1 };

/* Room for all the weights of a probe. One that needs more is not trusted. */
enum { PROBE_MAX_CHARACTERS = 2 * (LAST_ASCII + 1), PROBE_ROOM_BYTES = 32 * PROBE_MAX_CHARACTERS };

bool psi_collates_as_bytes(void)
{
	static const char probe[] = "aB 1_\xc3\xa9";
	char weights[sizeof probe];

	return strxfrm(weights, probe, sizeof weights) == sizeof probe - 1 &&
	       memcmp(weights, probe, sizeof probe) == 0;
}

static size_t weigh_by_strxfrm(unsigned char *out, size_t room, const char *text)
{
	const size_t length = strxfrm((char *)out, text, room);

	if (length >= room)
		return length + 1;

	const unsigned char *const end = memchr(out, LEVEL_END, length);

	return end ? (size_t)(end - out) : length;
}

/* Returns SIZE_MAX if the table lacks a character. */
static inline size_t weigh_by_table(const struct psi_weights *restrict weights,
				    unsigned char *restrict out, struct psort_slice text)
{
	const unsigned char *const bytes = text.data;
	size_t length = 0;

	for (size_t i = 0; i < text.length; i++) {
		if (weights->lengths[bytes[i]] == UNKNOWN)
			return SIZE_MAX;
		memcpy(out + length, weights->bytes[bytes[i]], PSI_WEIGHT_MAX_BYTES);
		length += weights->lengths[bytes[i]];
	}
	return length;
}

size_t psi_weigh_roughly(const struct psi_weights *weights, unsigned char *out, size_t room,
			 struct psort_slice text)
{
	if (weights->widest && text.length < PTRDIFF_MAX / PSI_WEIGHT_MAX_BYTES) {
		const size_t most = weights->widest * text.length + PSI_WEIGHT_MAX_BYTES;
		const size_t length = most > room ? most : weigh_by_table(weights, out, text);

		if (length != SIZE_MAX)
			return length;
	}
	return weigh_by_strxfrm(out, room, text.data);
}

/* Whether the table gives what strxfrm gives. */
static bool agrees(const struct psi_weights *weights, const unsigned char *probe, size_t count)
{
	unsigned char wanted[PROBE_ROOM_BYTES], found[PROBE_MAX_CHARACTERS * PSI_WEIGHT_MAX_BYTES];
	const size_t length = weigh_by_table(weights, found, (struct psort_slice){ probe, count });

	return length == weigh_by_strxfrm(wanted, sizeof wanted, (const char *)probe) &&
	       memcmp(found, wanted, length) == 0;
}

/* In Czech "ch" is one letter, and in Danish "aa". The table forgets what can start such a pair. */
static void check_pair(struct psi_weights *weights, unsigned char first, unsigned char second)
{
	if (weights->lengths[first] != UNKNOWN && weights->lengths[second] != UNKNOWN &&
	    !agrees(weights, (const unsigned char[]){ first, second, 0 }, 2))
		weights->lengths[first] = UNKNOWN;
}

/* One probe sets the character before and after itself and each later one. */
static void check_neighbours(struct psi_weights *weights, unsigned char own)
{
	unsigned char probe[PROBE_MAX_CHARACTERS];
	size_t count = 0;

	probe[count++] = own;
	for (unsigned char other = own; other <= (unsigned char)LAST_ASCII; other++)
		if (weights->lengths[other] != UNKNOWN) {
			probe[count++] = other;
			probe[count++] = own;
		}
	probe[count] = 0;
	if (agrees(weights, probe, count))
		return;
	for (unsigned char other = own; other <= (unsigned char)LAST_ASCII; other++) {
		check_pair(weights, own, other);
		check_pair(weights, other, own);
	}
}

void psi_weights_learn(struct psi_weights *weights)
{
	*weights = (struct psi_weights){ 0 };
	memset(weights->lengths, UNKNOWN, sizeof weights->lengths);
	for (unsigned char byte = 1; byte <= (unsigned char)LAST_ASCII; byte++) {
		unsigned char own[64];
		const size_t length =
			weigh_by_strxfrm(own, sizeof own, (const char[]){ (char)byte, 0 });

		if (length > PSI_WEIGHT_MAX_BYTES)
			continue;
		memcpy(weights->bytes[byte], own, length);
		weights->lengths[byte] = (unsigned char)length;
		weights->widest = psi_max(weights->widest, length);
	}
	for (unsigned char byte = 1; byte <= (unsigned char)LAST_ASCII; byte++)
		if (weights->lengths[byte] != UNKNOWN)
			check_neighbours(weights, byte);
}

size_t psi_weigh_fully(unsigned char *out, size_t room, struct psort_slice text)
{
	const char *const parts = text.data;
	size_t used = 0;

	for (size_t at = 0; at <= text.length; at += strlen(parts + at) + 1)
		used += 1 + (used < room ? strxfrm((char *)out + used, parts + at, room - used) :
					   strxfrm(NULL, parts + at, 0));
	return used > room ? used : used - 1;
}

/* The sign of the first rough weights that differ, or 0 if the table cannot tell. */
static int compare_by_table(const struct psi_weights *weights, struct psort_slice a,
			    struct psort_slice b)
{
	const unsigned char *const lengths = weights->lengths, *x = a.data, *y = b.data;
	const unsigned char *const x_end = x + a.length, *const y_end = y + b.length;

	/* The NUL that follows a text is unknown, and so ends this loop. */
	for (;; x++, y++) {
		while (!lengths[*x])
			x++;
		while (!lengths[*y])
			y++;
		if (lengths[*x] == UNKNOWN || lengths[*y] == UNKNOWN)
			return 0;
		if (psi_load32(weights->bytes[*x]) != psi_load32(weights->bytes[*y]))
			break;
	}
	/* An unknown character may join the one before it. */
	if ((x + 1 < x_end && lengths[x[1]] == UNKNOWN) ||
	    (y + 1 < y_end && lengths[y[1]] == UNKNOWN))
		return 0;
	for (size_t i = 0; i < psi_min(lengths[*x], lengths[*y]); i++)
		if (weights->bytes[*x][i] != weights->bytes[*y][i])
			return weights->bytes[*x][i] - weights->bytes[*y][i];
	return 0;
}

int psi_collate(const struct psi_weights *weights, struct psort_slice a, struct psort_slice b)
{
	const char *const x = a.data, *const y = b.data;
	size_t i = 0, j = 0;

	if (a.length == b.length && memcmp(x, y, a.length) == 0)
		return 0;

	const int rough = weights && weights->widest ? compare_by_table(weights, a, b) : 0;

	if (rough)
		return rough;
	for (; i <= a.length && j <= b.length; i += strlen(x + i) + 1, j += strlen(y + j) + 1) {
		const int sign = strcoll(x + i, y + j);

		if (sign)
			return sign;
	}
	return (i <= a.length) - (j <= b.length);
}
