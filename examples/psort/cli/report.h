/* All that goes to stderr: errors, warnings and the progress bar. Any thread may call these. */
#ifndef COMMAND_REPORT_H
#define COMMAND_REPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* As sort(1) has it. */
enum { EXIT_DISORDER = 1, EXIT_TROUBLE = 2 };

/* Of a message that is diverted. */
enum { REPORT_MAX_BYTES = 8192 };

/* Starts the clock that decides whether the work is long enough for a bar. */
void report_start(const char *program);
/* With a total of 0, done is shown as a number of bytes. */
void report_progress(const char *step, uint64_t done, uint64_t total);
/* Takes the bar off the screen. */
void report_clear(void);

/* While all ranks would give the same warnings, all but one are mute. */
void report_mute(bool is_mute);
void report_warning(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Starts a last message, which the caller ends. No other thread prints after it. */
void report_begin(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Has die call this before the process ends. */
void report_on_death(void (*clean_up)(void));
/* Makes that call. */
void report_clean_up(void);
/* Has die leave all its work to a function that does not return. Takes NULL. */
void report_divert(void (*fail)(const char *message));
/* Prints the message and ends the process. */
_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
