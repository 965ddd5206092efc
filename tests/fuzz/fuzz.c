/* The entry point of every target. Frames are written and read here without the library's help. */
#include "fuzz/fuzz.h"

/* A worker's item takes 24 bytes, for a row that is stated by as little as one. */
enum { BYTES_PER_INPUT_BYTE = 24, BYTES_FREE = 64 };

static size_t allowance;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	size = psi_min(size, INPUT_MAX);
	allowance = BYTES_PER_INPUT_BYTE * size + BYTES_FREE;
	fuzz((struct psort_slice){ data, size });
	return 0;
}

__typeof__(psi_buffer_reserve) __real_psi_buffer_reserve, __wrap_psi_buffer_reserve;
__typeof__(psi_buffer_extend) __real_psi_buffer_extend, __wrap_psi_buffer_extend;

int __wrap_psi_buffer_reserve(struct psi_buffer *buffer, const struct psi_allocator *allocator,
			      size_t count, size_t item_size)
{
	require(count <= allowance / item_size);
	return __real_psi_buffer_reserve(buffer, allocator, count, item_size);
}

int __wrap_psi_buffer_extend(struct psi_buffer *buffer, const struct psi_allocator *allocator,
			     size_t used, size_t size)
{
	require(size <= allowance);
	return __real_psi_buffer_extend(buffer, allocator, used, size);
}

struct psort_slice take_bytes(struct psort_slice *input, size_t bytes)
{
	const struct psort_slice front = { input->data, psi_min(bytes, input->length) };

	input->data = (const uint8_t *)input->data + front.length;
	input->length -= front.length;
	return front;
}

uint8_t take_byte(struct psort_slice *input)
{
	return input->length ? *(const uint8_t *)take_bytes(input, 1).data : 0;
}

void *exact_copy(struct psort_slice bytes)
{
	void *const copy = malloc(bytes.length);

	require(copy);
	return memcpy(copy, bytes.data, bytes.length);
}

void open_link(struct psi_link *link, size_t io_bytes, const struct psort_transport *transport)
{
	psi_link_init(link, io_bytes, PSI_NEVER);
	link->transport = transport;
	require(posix_memalign(&link->base.buffer, 64, link->base.capacity) == 0);
}

uint8_t take_frame(struct psort_slice *input, struct psort_link *link, struct psi_frame *frame)
{
	const uint8_t type = take_byte(input), flags = take_byte(input), value = take_byte(input);
	const size_t length = psi_min(take_byte(input), link->capacity - PSI_FRAME_OVERHEAD);
	const struct psort_slice payload = take_bytes(input, length);

	/* The last 64 values stand for the powers of two. */
	*frame = (struct psi_frame){ .type = (enum psi_frame_type)type,
				     .first = flags & 1,
				     .last = flags & 2,
				     .bytes = payload.length,
				     .value = value < 192 ? value : UINT64_C(1) << (value - 192) };
	memcpy((uint8_t *)link->buffer + PSI_FRAME_HEADER, payload.data, payload.length);
	return flags;
}

size_t wrap_frame(struct psort_link *link, struct psi_frame frame)
{
	uint8_t header[PSI_FRAME_HEADER] = {
		'P', 'S', 'R', 'T', (uint8_t)frame.type, (uint8_t)(frame.first | frame.last << 1)
	};

	for (unsigned i = 0; i < 4; i++)
		header[8 + i] = (uint8_t)(frame.bytes >> 8 * i);
	for (unsigned i = 0; i < 8; i++)
		header[16 + i] = (uint8_t)(frame.value >> 8 * i);
	memcpy(link->buffer, header, sizeof header);
	((uint8_t *)link->buffer)[sizeof header + frame.bytes] = '\n';
	return frame.bytes + PSI_FRAME_OVERHEAD;
}

struct psi_frame peek_frame(const unsigned char *header)
{
	struct psi_frame frame = { .type = (enum psi_frame_type)header[4],
				   .first = header[5] & 1,
				   .last = header[5] & 2 };

	for (unsigned i = 0; i < 4; i++)
		frame.bytes |= (size_t)header[8 + i] << 8 * i;
	for (unsigned i = 0; i < 8; i++)
		frame.value |= (uint64_t)header[16 + i] << 8 * i;
	return frame;
}
