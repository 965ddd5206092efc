/* Failing with a message. Each thread has its own, which psort_last_error returns. */
#ifndef PSI_OS_ERROR_H
#define PSI_OS_ERROR_H

#include <stdarg.h>

enum { PSI_MESSAGE_SIZE = 768 };

#define PSI_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))

/* Sets the message. Arguments may point into the previous one. */
void psi_explain(const char *format, ...) PSI_PRINTF(1);
/* The same, followed by the meaning of error (-errno). */
void psi_explain_errno(int error, const char *format, va_list arguments)
	__attribute__((format(printf, 2, 0)));

/* Sets the message and yields error. A macro, so that analysers see the value. */
#define psi_fail(error, ...) (psi_explain(__VA_ARGS__), (error))
/* Sets the message, followed by the meaning of errno, and returns -errno. */
int psi_fail_errno(const char *format, ...) PSI_PRINTF(1);

/* A result with its message, on its way from one thread to another. */
struct psi_result {
	int error;
	char message[PSI_MESSAGE_SIZE];
};

void psi_result_save(struct psi_result *result, int error);
int psi_result_restore(const struct psi_result *result);

#endif
