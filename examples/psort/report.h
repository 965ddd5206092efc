/* All that goes to stderr: errors, warnings and the progress bar. Any thread may call these. */
#ifndef COMMAND_REPORT_H
#define COMMAND_REPORT_H

#include <stddef.h>

/* As sort(1) has it. */
enum { EXIT_TROUBLE = 2 };

/* Starts the clock that decides whether the work is long enough for a bar. */
void report_start(void);
void report_progress(const char *step, size_t done, size_t total);
/* Takes the bar off the screen. */
void report_clear(void);

void report_warning(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Prints the message and ends the process through quick_exit. */
_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
