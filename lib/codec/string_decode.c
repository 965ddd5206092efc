/*
 * The string codec's reader. A state machine takes any input a byte at a time, and alone decides
 * what is an error. Whole, plain lines take a short cut past it, and are not copied.
 */
#include "codec/string.h"

#include <errno.h>
#include <inttypes.h>

enum state {
	FILE_START,
	MARK_1, /* so many bytes into a byte-order mark */
	MARK_2,
	LINE_START,
	BLANK,	  /* after blanks, which are all that such a line may have */
	EMPTY_CR, /* after a CR on an empty line */
	SIGN,
	ID,
	KEY,
	ESCAPE,
	KEY_CR,
	COMPLETE
};

static int refuse(const struct psort_decoder *decoder, const char *cause)
{
	return psi_fail(-EBADMSG, "line %" PRIu64 ": %s", decoder->done + 1, cause);
}

static int refuse_cr(const struct psort_decoder *decoder)
{
	return refuse(decoder,
		      "a CR is not followed by LF; save the file with LF or CRLF line ends");
}

static int refuse_escape(const struct psort_decoder *decoder)
{
	return refuse(decoder, "DLE (0x10) is not followed by J, M, D or P");
}

/* byte is EOT at the end of the input. */
static int refuse_id(const struct psort_decoder *decoder, unsigned char byte)
{
	if (!byte || (decoder->state == FILE_START && byte >= 0xfe))
		return refuse(decoder, "this looks like UTF-16 or binary data; save it as UTF-8");
	if (decoder->state == ID && byte != PSI_DLE && psi_needs_escape(byte))
		return refuse(decoder, "'|' is missing after the id");
	if (decoder->state == ID)
		return refuse(decoder, "the id is not followed by '|'; a record is id|key");
	if (byte == '|')
		return refuse(decoder, "the id is missing before '|'");
	return refuse(decoder, decoder->done ?
				       "it does not start with a decimal id; a record is id|key" :
				       "it does not start with a decimal id; a record is id|key, "
				       "and a header line must be removed");
}

static int take_id_byte(struct psort_decoder *decoder, unsigned char byte)
{
	if (byte == '|' && decoder->state == ID) {
		decoder->state = KEY;
		return 0;
	}
	if (byte < '0' || byte > '9')
		return refuse_id(decoder, byte);
	decoder->state = ID;
	decoder->id = 10 * decoder->id + (byte - '0');
	if (decoder->id > (int64_t)INT32_MAX + decoder->negative)
		return refuse(decoder, "the id is outside int32, -2147483648 to 2147483647");
	return 0;
}

static int start_line(struct psort_decoder *decoder, unsigned char byte)
{
	decoder->id = 0;
	decoder->held_bytes = 0;
	decoder->negative = byte == '-';
	if (byte == '\n') {
		decoder->done++;
		decoder->state = LINE_START;
	} else if (byte == '\r') {
		decoder->state = EMPTY_CR;
	} else if (byte == ' ' || byte == '\t') {
		decoder->state = BLANK;
	} else if (byte == PSORT_EOT) {
		decoder->met_eot = true;
	} else if (decoder->state == BLANK) {
		return refuse_id(decoder, byte);
	} else if (byte == '-') {
		decoder->state = SIGN;
	} else if (byte == 0xef && decoder->state == FILE_START) {
		decoder->state = MARK_1;
	} else {
		return take_id_byte(decoder, byte);
	}
	return 0;
}

static int add_to_key(struct psort_decoder *decoder, const unsigned char *bytes, size_t count)
{
	if (count > decoder->key_max - decoder->held_bytes)
		return psi_fail(-EMSGSIZE, "line %" PRIu64 ": the key is longer than %zu bytes",
				decoder->done + 1, decoder->key_max);
	return psi_decoder_hold(decoder, bytes, count);
}

/* In a key, only the bytes that need an escape come here. */
static int take_byte(struct psort_decoder *decoder, unsigned char byte)
{
	switch (decoder->state) {
	case FILE_START:
	case LINE_START:
	case BLANK:
		return start_line(decoder, byte);
	case MARK_1:
	case MARK_2:
		if (byte != (decoder->state == MARK_1 ? 0xbb : 0xbf))
			return refuse_id(decoder, byte);
		decoder->state++;
		return 0;
	case EMPTY_CR:
		return byte == '\n' ? start_line(decoder, byte) : refuse_cr(decoder);
	case KEY:
		decoder->met_eot = byte == PSORT_EOT;
		decoder->state = byte == '\r' ? KEY_CR : byte == PSI_DLE ? ESCAPE : COMPLETE;
		return 0;
	case ESCAPE:
		byte ^= PSI_ESCAPE_FLIP;
		decoder->state = KEY;
		return psi_needs_escape(byte) ? add_to_key(decoder, &byte, 1) :
						refuse_escape(decoder);
	case KEY_CR:
		decoder->state = COMPLETE;
		return byte == '\n' ? 0 : refuse_cr(decoder);
	default:
		return take_id_byte(decoder, byte);
	}
}

static struct psort_item complete_item(struct psort_decoder *decoder)
{
	decoder->state = LINE_START;
	decoder->done++;
	return (struct psort_item){ (int32_t)(decoder->negative ? -decoder->id : decoder->id),
				    { decoder->held_bytes ? decoder->held.data : "",
				      decoder->held_bytes } };
}

/* Reads 1 to 7 digits and a '|' from 8 bytes, all at once. Returns the number of digits, or 0. */
static inline size_t read_short_id(const unsigned char *line, uint64_t *id)
{
	const uint64_t ones = UINT64_MAX / 0xff;
	uint64_t value = psi_little64(psi_load64(line)) ^ '0' * ones;
	/* A carry can spoil only the bytes after the first that is no digit. */
	const uint64_t others = ((value + (0x80 - 10) * ones) | value) & 0x80 * ones;
	const size_t digits = (size_t)__builtin_ctzll(others | UINT64_C(1) << 63) / 8;

	value <<= (64 - 8 * digits) & 63;
	value = (value * 10 + (value >> 8)) & UINT64_C(0x00ff00ff00ff00ff);
	value = (value * 100 + (value >> 16)) & UINT64_C(0x0000ffff0000ffff);
	*id = (value * 10000 + (value >> 32)) & UINT32_MAX;
	return line[digits] == '|' ? digits : 0;
}

/* The same for up to 10 digits. The line has an end, which is no digit. */
static size_t read_id(const unsigned char *line, uint64_t *id)
{
	size_t digits = 0;

	for (*id = 0; digits < 10 && line[digits] >= '0' && line[digits] <= '9'; digits++)
		*id = 10 * *id + line[digits] - '0';
	return line[digits] == '|' && *id <= INT32_MAX ? digits : 0;
}

/* Takes lines that end within the input, have no escape and no sign. Returns how many. */
static size_t take_plain_lines(const struct psort_decoder *decoder, struct psort_slice *input,
			       struct psort_item *items, size_t capacity)
{
	const unsigned char *line = input->data, *const end = line + input->length;
	const size_t key_max = decoder->key_max;
	size_t count = 0;

	for (; count < capacity && end - line >= 8; count++) {
		const unsigned char *const stop = psi_find_special(line, end);
		uint64_t id;

		if (end - stop < 2 || (*stop != '\n' && (*stop != '\r' || stop[1] != '\n')))
			break;

		const unsigned char *bar = line + read_short_id(line, &id);

		if (bar == line)
			bar += read_id(line, &id);
		if (bar == line || (size_t)(stop - bar - 1) > key_max)
			break;
		items[count] =
			(struct psort_item){ (int32_t)id, { bar + 1, (size_t)(stop - bar - 1) } };
		line = stop + 1;
		if (__builtin_expect(*stop == '\r', 0))
			line++;
	}
	*input = (struct psort_slice){ line, (size_t)(end - line) };
	return count;
}

/* Runs the state machine to the end of a line or of the input. */
static int take_slowly(struct psort_decoder *decoder, struct psort_slice *input)
{
	const unsigned char *at = input->data, *const end = at + input->length;
	int err = 0;

	while (at < end && !err && !decoder->met_eot) {
		if (decoder->state == KEY && !psi_needs_escape(*at)) {
			const unsigned char *const stop = psi_find_special(at, end);

			err = add_to_key(decoder, at, (size_t)(stop - at));
			at = stop;
		} else {
			err = take_byte(decoder, *at++);
		}
		if (decoder->state == LINE_START || decoder->state == COMPLETE)
			break;
	}
	*input = (struct psort_slice){ at, (size_t)(end - at) };
	return err;
}

int psi_string_decode(struct psort_decoder *decoder, struct psort_slice *input,
		      struct psort_item *items, size_t capacity, size_t *count)
{
	int err = 0;

	while (input->length && !err && !decoder->met_eot) {
		if (decoder->state == LINE_START) {
			const size_t taken =
				take_plain_lines(decoder, input, items + *count, capacity - *count);

			decoder->done += taken;
			*count += taken;
		}
		if (*count == capacity)
			break;
		err = take_slowly(decoder, input);
		if (!err && decoder->state == COMPLETE) {
			/* The next such line would overwrite its key. */
			items[(*count)++] = complete_item(decoder);
			break;
		}
	}
	return err;
}

int psi_string_finish(struct psort_decoder *decoder, struct psort_item *item, size_t *count)
{
	switch (decoder->state) {
	case FILE_START:
	case LINE_START:
	case BLANK:
		return 0;
	case KEY:
		*item = complete_item(decoder);
		*count = 1;
		return 0;
	case EMPTY_CR:
	case KEY_CR:
		return refuse_cr(decoder);
	case ESCAPE:
		return refuse_escape(decoder);
	default:
		return refuse_id(decoder, PSORT_EOT);
	}
}
