/* A figure from the system that is costly to ask for, and rarely changes. */
#ifndef PSI_OS_MEMO_H
#define PSI_OS_MEMO_H

#include "os/base.h"

enum { PSI_MEMO_SECONDS = 10 };

/* Starts zeroed. */
struct psi_memo {
	atomic_size_t value;
	atomic_uint until_s;
};

/* Threads that find it stale at the same time all ask. */
static inline size_t psi_recall(struct psi_memo *memo, size_t (*ask)(void))
{
	const unsigned now_s = (unsigned)(psi_now_ns() / 1000000000);

	if (now_s >= memo->until_s) {
		memo->value = ask();
		memo->until_s = now_s + PSI_MEMO_SECONDS;
	}
	return memo->value;
}

#endif
