/* Messages and the progress bar share stderr, so a message takes the bar away first. */
#include "cli/report.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { FIRST_DRAW_MS = 500, REDRAW_MS = 100 };

/* The text is what surrounds the bar: "spilling [" and "] 100%". */
enum { BAR_COLUMNS = 40, TEXT_COLUMNS = 16 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const char *name = "psort";
static void (*_Atomic last_act)(void);
static void (*diversion)(const char *message);
static bool mute;
static bool on_terminal;
static const char *drawn_step;
static int64_t next_draw_ms;
static int drawn_columns;

static int64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void report_start(const char *program)
{
	name = program;
	on_terminal = isatty(STDERR_FILENO);
	next_draw_ms = now_ms() + FIRST_DRAW_MS;
}

/* Only CR and spaces move the cursor, so any terminal will do. */
static void draw(const char *step, uint64_t done, uint64_t total)
{
	const double share = done < total ? (double)done / (double)total : 1;
	static const char marks[BAR_COLUMNS + 1] = "########################################";
	const pid_t foreground = tcgetpgrp(STDERR_FILENO);
	struct winsize window;
	int width = BAR_COLUMNS;

	if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col &&
	    window.ws_col <= TEXT_COLUMNS + width)
		width = window.ws_col - TEXT_COLUMNS - 1;
	/* A background job would draw over the prompt. */
	if (width < 1 || (foreground > 0 && foreground != getpgrp()))
		return;
	if (total)
		fprintf(stderr, "\r%-8s [%-*.*s] %3d%%", step, width, (int)(share * width), marks,
			(int)(share * 100));
	else
		fprintf(stderr, "\r%-8s %*.0f MB", step, width + 4, (double)done / 1e6);
	drawn_step = step;
	drawn_columns = TEXT_COLUMNS + width;
}

static void erase(void)
{
	if (drawn_columns)
		fprintf(stderr, "\r%*s\r", drawn_columns, "");
	drawn_columns = 0;
}

void report_progress(const char *step, uint64_t done, uint64_t total)
{
	if (!on_terminal)
		return;
	pthread_mutex_lock(&lock);
	if (now_ms() >= next_draw_ms || (drawn_step && strcmp(step, drawn_step) != 0)) {
		draw(step, done, total);
		next_draw_ms = now_ms() + REDRAW_MS;
	}
	pthread_mutex_unlock(&lock);
}

void report_clear(void)
{
	pthread_mutex_lock(&lock);
	erase();
	pthread_mutex_unlock(&lock);
}

__attribute__((format(printf, 1, 0))) static void print(const char *format, va_list arguments)
{
	erase();
	fprintf(stderr, "%s: ", name);
	vfprintf(stderr, format, arguments);
}

void report_mute(bool is_mute)
{
	mute = is_mute;
}

void report_warning(const char *format, ...)
{
	va_list arguments;

	if (mute)
		return;
	pthread_mutex_lock(&lock);
	va_start(arguments, format);
	print(format, arguments);
	va_end(arguments);
	fputc('\n', stderr);
	pthread_mutex_unlock(&lock);
}

void report_begin(const char *format, ...)
{
	va_list arguments;

	pthread_mutex_lock(&lock);
	va_start(arguments, format);
	print(format, arguments);
	va_end(arguments);
}

void report_on_death(void (*clean_up)(void))
{
	last_act = clean_up;
}

void report_clean_up(void)
{
	if (last_act)
		last_act();
}

void report_divert(void (*fail)(const char *message))
{
	diversion = fail;
}

void die(const char *format, ...)
{
	va_list arguments;

	/* Never unlocked: of several threads that fail, one speaks and exits. */
	pthread_mutex_lock(&lock);
	va_start(arguments, format);
	if (diversion) {
		static char message[REPORT_MAX_BYTES];

		erase();
		vsnprintf(message, sizeof message, format, arguments);
		diversion(message);
	}
	print(format, arguments);
	va_end(arguments);
	fputc('\n', stderr);
	report_clean_up();
	_exit(EXIT_TROUBLE);
}
