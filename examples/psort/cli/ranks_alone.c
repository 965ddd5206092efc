/* ranks.h for psort, which is the only rank. */
#include "cli/ranks.h"

struct ranks ranks = { .program = "psort", .count = 1 };

void ranks_start(void)
{
}

void ranks_end(void)
{
}

void ranks_meet(void)
{
}

void ranks_meet_to_commit(void)
{
}

void *ranks_gather(const void *own, size_t bytes)
{
	return memcpy(resize(NULL, 1, bytes), own, bytes);
}

void ranks_broadcast(struct bytes *bytes, unsigned from)
{
	(void)bytes, (void)from;
}

/* There is no other rank to name. */
void ranks_send(unsigned to, const void *data, size_t bytes)
{
	(void)to, (void)data, (void)bytes;
	abort();
}

void ranks_receive(unsigned from, struct bytes *bytes)
{
	(void)from, (void)bytes;
	abort();
}
