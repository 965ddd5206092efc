/* The calling thread's error message. */
#include "os/error.h"

#include <psort/error.h>

#include <errno.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[PSI_MESSAGE_SIZE];

const char *psort_last_error(void)
{
	return message;
}

/* Messages quote paths and other programs' output, and must stay one harmless line. */
__attribute__((format(printf, 1, 0))) static void set_message(const char *format, va_list arguments)
{
	char text[PSI_MESSAGE_SIZE];
	size_t i;

	vsnprintf(text, sizeof text, format, arguments);
	for (i = 0; text[i]; i++) {
		message[i] = text[i];
		if ((unsigned char)text[i] < ' ' || text[i] == 0x7f)
			message[i] = strchr("\t\r\n", text[i]) ? ' ' : '?';
	}
	message[i] = '\0';
}

void psi_explain(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	set_message(format, arguments);
	va_end(arguments);
}

void psi_explain_errno(int error, const char *format, va_list arguments)
{
	set_message(format, arguments);
	psi_explain("%s: %s", message, strerror(-error));
}

int psi_fail_errno(const char *format, ...)
{
	const int error = -errno;
	va_list arguments;

	va_start(arguments, format);
	psi_explain_errno(error, format, arguments);
	va_end(arguments);
	return error;
}

void psi_result_save(struct psi_result *result, int error)
{
	result->error = error;
	if (error)
		memcpy(result->message, message, sizeof message);
}

int psi_result_restore(const struct psi_result *result)
{
	if (result->error)
		memcpy(message, result->message, sizeof message);
	return result->error;
}
