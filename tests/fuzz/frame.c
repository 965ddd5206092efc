/*
 * The frame reader accepts every sound frame and nothing else, and never reads past its buffer.
 * Input: io_bytes less 1, the most that one read gives (0: all), the peer's bytes.
 */
#include "fuzz/fuzz.h"

#include <errno.h>

static struct psort_slice stream;
static size_t step;

static int receive_part(struct psort_link *link, size_t *filled)
{
	require(*filled < link->capacity);

	const struct psort_slice part =
		take_bytes(&stream, psi_min(step, link->capacity - *filled));

	memcpy((uint8_t *)link->buffer + *filled, part.data, part.length);
	*filled += part.length;
	return part.length ? 0 : psort_link_fail(-EPIPE, "the input ended");
}

static bool is_one_frame(const uint8_t *bytes, size_t size, size_t io_bytes)
{
	return size >= 33 && size - 33 <= io_bytes && memcmp(bytes, "PSRT", 4) == 0 &&
	       peek_frame(bytes).bytes == size - 33 && bytes[size - 1] == '\n';
}

void fuzz(struct psort_slice input)
{
	static const struct psort_transport transport = { .receive = receive_part };
	const size_t io_bytes = (size_t)take_byte(&input) + 1;
	struct psi_frame frame;
	struct psi_link link;

	step = take_byte(&input);
	step = step ? step : SIZE_MAX;
	stream = input;
	open_link(&link, io_bytes, &transport);

	const int err = psi_frame_receive(&link, &frame);
	const size_t taken = input.length - stream.length;

	require(!err == is_one_frame(input.data, taken, io_bytes));
	if (err) {
		require(err == -EPROTO || err == -EPIPE);
		require(!is_one_frame(input.data, input.length, io_bytes));
	} else {
		const struct psi_frame right = peek_frame(input.data);

		require(frame.type == right.type && frame.first == right.first &&
			frame.last == right.last && frame.bytes == right.bytes &&
			frame.value == right.value);
		require(memcmp(link.base.buffer, input.data, taken) == 0);
	}
	free(link.base.buffer);
}
