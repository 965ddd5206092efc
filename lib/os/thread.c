/* Starts threads, and keeps the signals of failed writes from the host. */
#include "os/thread.h"

#include "os/base.h"

/* Comparators run on these threads, and musl's default is only 128 KiB. */
enum { STACK_MIN_BYTES = 2 << 20 };

static const int write_signals[] = { SIGPIPE, SIGXFSZ };

bool psi_thread_start(pthread_t *thread, void *(*run)(void *), void *context)
{
	static const int faults[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS };
	pthread_attr_t attributes;
	sigset_t blocked, saved;
	size_t stack_bytes;

	sigfillset(&blocked);
	for (size_t i = 0; i < PSI_COUNT(faults); i++)
		sigdelset(&blocked, faults[i]);

	if (pthread_attr_init(&attributes))
		return false;
	pthread_attr_getstacksize(&attributes, &stack_bytes);
	pthread_attr_setstacksize(&attributes, psi_max(stack_bytes, STACK_MIN_BYTES));
	pthread_sigmask(SIG_SETMASK, &blocked, &saved);

	const bool started = pthread_create(thread, &attributes, run, context) == 0;

	pthread_sigmask(SIG_SETMASK, &saved, NULL);
	pthread_attr_destroy(&attributes);
	return started;
}

void psi_shield_raise(struct psi_shield *shield)
{
	sigset_t blocked;

	sigemptyset(&blocked);
	for (size_t i = 0; i < PSI_COUNT(write_signals); i++)
		sigaddset(&blocked, write_signals[i]);
	pthread_sigmask(SIG_BLOCK, &blocked, &shield->mask);
	sigpending(&shield->pending);
}

static void discard(int number)
{
	sigset_t one;

	sigemptyset(&one);
	sigaddset(&one, number);
#ifdef __APPLE__ /* which has no sigtimedwait */
	sigwait(&one, &number);
#else
	sigtimedwait(&one, NULL, &(struct timespec){ 0 });
#endif
}

void psi_shield_lower(const struct psi_shield *shield)
{
	sigset_t pending;

	sigpending(&pending);
	for (size_t i = 0; i < PSI_COUNT(write_signals); i++)
		if (sigismember(&pending, write_signals[i]) &&
		    !sigismember(&shield->pending, write_signals[i]))
			discard(write_signals[i]);
	pthread_sigmask(SIG_SETMASK, &shield->mask, NULL);
}
