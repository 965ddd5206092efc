/* Makes a value in up to two steps: its text, and then the natural or collated form of that. */
#include "order/made.h"

#include "executor/context.h"
#include "order/collate.h"
#include "order/natural.h"
#include "os/error.h"

#include <errno.h>
#include <limits.h>

struct psort_key psort_computed_key(const struct psort_computed *how, unsigned flags)
{
	_Static_assert(sizeof(size_t) >= sizeof(uintptr_t), "an offset can hold a pointer");

	return (struct psort_key){ PSORT_COMPUTED, flags, (uintptr_t)how, 0 };
}

int psi_computed_failed(ptrdiff_t result)
{
	errno = result < -INT_MAX ? EINVAL : (int)-result;
	return psi_fail_errno("a computed key's function failed");
}

void psi_made_init(struct psi_made *made)
{
	for (size_t i = 0; i < PSI_COUNT(made->scratch); i++) {
		struct psi_scratch *const scratch = &made->scratch[i];

		scratch->bytes = scratch->near;
		scratch->room = sizeof scratch->near;
		scratch->far = (struct psi_buffer){ 0 };
	}
}

void psi_made_free(struct psi_made *made)
{
	for (size_t i = 0; i < PSI_COUNT(made->scratch); i++)
		if (made->scratch[i].far.data)
			psi_buffer_free(&made->scratch[i].far);
}

/* Growing loses the contents. */
static int reserve(struct psi_scratch *scratch, size_t bytes)
{
	if (bytes <= scratch->room)
		return 0;

	const int err = psi_buffer_reserve(&scratch->far, psi_used_allocator(), bytes, 1);

	scratch->bytes = scratch->far.data;
	scratch->room = err ? 0 : bytes;
	return err;
}

static int compute(struct psi_made *made, const struct psort_computed *how, const void *row)
{
	struct psi_scratch *const scratch = &made->scratch[0];
	int err = 0;

	while (!err) {
		const ptrdiff_t length =
			how->write(scratch->bytes, scratch->room - 1, row, how->context);

		if (length < 0)
			return psi_computed_failed(length);
		if ((size_t)length < scratch->room) {
			scratch->bytes[length] = 0;
			made->text = (struct psort_slice){ scratch->bytes, (size_t)length };
			break;
		}
		err = reserve(scratch, (size_t)length + 1);
	}
	return err;
}

/* A text that is to be collated is followed by a NUL. */
static int find_text(struct psi_made *made, const struct psi_field *field, uintptr_t item)
{
	struct psi_scratch *const scratch = &made->scratch[0];

	if (field->type == PSORT_COMPUTED)
		return compute(made, psi_how_of(field), (const void *)item);
	made->text = psi_slice_read(field, item);
	if (!(field->flags & PSORT_COLLATE) || field->type == PSORT_CHAR_POINTER)
		return 0;

	const int err = reserve(scratch, made->text.length + 1);

	if (err)
		return err;
	made->text.data = memcpy(scratch->bytes, made->text.data, made->text.length);
	scratch->bytes[made->text.length] = 0;
	return 0;
}

static int make_natural(struct psi_made *made, bool fold)
{
	struct psi_scratch *const scratch = &made->scratch[1];
	const int err = reserve(scratch, psi_natural_room(made->text.length));

	if (!err)
		made->text =
			(struct psort_slice){ scratch->bytes,
					      psi_natural_write(scratch->bytes, made->text, fold) };
	return err;
}

static int make_weights(struct psi_made *made)
{
	struct psi_scratch *const scratch = &made->scratch[1];
	size_t length;

	while ((length = psi_weigh_fully(scratch->bytes, scratch->room, made->text)) >
	       scratch->room) {
		const int err = reserve(scratch, length);

		if (err)
			return err;
	}
	made->text = (struct psort_slice){ scratch->bytes, length };
	return 0;
}

static int make_folded(struct psi_made *made)
{
	struct psi_scratch *const scratch = &made->scratch[1];
	const unsigned char *const bytes = made->text.data;
	const int err = reserve(scratch, made->text.length);

	for (size_t i = 0; i < made->text.length && !err; i++)
		scratch->bytes[i] = (unsigned char)psi_fold(bytes[i]);
	made->text.data = scratch->bytes;
	return err;
}

int psi_make_bytes(struct psi_made *made, const struct psi_field *field, uintptr_t item)
{
	const int err = find_text(made, field, item);

	if (err)
		return err;
	if (field->flags & PSORT_NATURAL)
		return make_natural(made, field->flags & PSORT_FOLD_CASE);
	if (field->flags & PSORT_FOLD_CASE)
		return make_folded(made);
	return field->flags & PSORT_COLLATE ? make_weights(made) : 0;
}

static int compare_slices(struct psort_slice a, struct psort_slice b)
{
	const int sign = memcmp(a.data, b.data, psi_min(a.length, b.length));

	return sign ? sign : (a.length > b.length) - (a.length < b.length);
}

int psi_compare_made(const struct psi_field *field, uintptr_t a, uintptr_t b, int *err)
{
	const bool collated = field->flags & PSORT_COLLATE;
	const bool descending = field->flags & PSORT_DESCENDING;
	const uintptr_t items[] = { a, b };
	struct psi_made made[2];
	bool failed[2];
	int sign;

	if (psi_is_null(field, a) || psi_is_null(field, b))
		return psi_marker(field, psi_is_null(field, a)) -
		       psi_marker(field, psi_is_null(field, b));
	for (size_t i = 0; i < 2; i++) {
		psi_made_init(&made[i]);

		const int result =
			(collated ? find_text : psi_make_bytes)(&made[i], field, items[i]);

		failed[i] = result;
		if (result && err)
			*err = result;
	}
	if (failed[0] || failed[1])
		sign = failed[0] - failed[1];
	else
		sign = collated ? psi_collate(NULL, made[descending].text, made[!descending].text) :
				  compare_slices(made[descending].text, made[!descending].text);
	psi_made_free(&made[0]);
	psi_made_free(&made[1]);
	return sign;
}
