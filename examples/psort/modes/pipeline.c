/* A thread starts only when there has been a task for it, so a small input needs none. */
#include "modes/pipeline.h"

#include <pthread.h>
#include <stdint.h>

/* The library's calls run on these threads, and musl's default is only 128 KiB. */
enum { STACK_BYTES = 2 << 20 };

struct crew {
	const struct pipeline *pipeline;
	pthread_mutex_t taking;
	uint64_t taken;
	bool exhausted;
	unsigned started;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	uint64_t finished;
};

struct turn {
	struct crew *crew;
	unsigned thread;
	uint64_t task;
	pthread_t handle;
};

void turn_await(struct turn *turn)
{
	struct crew *const crew = turn->crew;

	pthread_mutex_lock(&crew->lock);
	while (crew->finished != turn->task)
		pthread_cond_wait(&crew->changed, &crew->lock);
	pthread_mutex_unlock(&crew->lock);
}

static void *serve(void *context);

/* If it cannot start, the others do its share. */
static void start_thread(struct crew *crew, struct turn *turn)
{
	pthread_attr_t attributes;

	*turn = (struct turn){ .crew = crew, .thread = crew->started };
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	crew->started += pthread_create(&turn->handle, &attributes, serve, turn) == 0;
	pthread_attr_destroy(&attributes);
}

static bool take(struct turn *turn)
{
	struct crew *const crew = turn->crew;
	const struct pipeline *const pipeline = crew->pipeline;

	pthread_mutex_lock(&crew->taking);

	const bool found = !crew->exhausted && pipeline->take(pipeline->context, turn->thread);

	crew->exhausted = !found;
	turn->task = crew->taken++;
	if (found && turn->task > 1 && crew->started < pipeline->threads)
		start_thread(crew, turn - turn->thread + crew->started);
	pthread_mutex_unlock(&crew->taking);
	return found;
}

static void *serve(void *context)
{
	struct turn *const turn = context;
	struct crew *const crew = turn->crew;

	while (take(turn)) {
		crew->pipeline->work(crew->pipeline->context, turn->thread, turn);
		turn_await(turn);
		pthread_mutex_lock(&crew->lock);
		crew->finished++;
		pthread_cond_broadcast(&crew->changed);
		pthread_mutex_unlock(&crew->lock);
	}
	return NULL;
}

void pipeline_run(const struct pipeline *pipeline)
{
	struct crew crew = { .pipeline = pipeline,
			     .taking = PTHREAD_MUTEX_INITIALIZER,
			     .started = 1,
			     .lock = PTHREAD_MUTEX_INITIALIZER,
			     .changed = PTHREAD_COND_INITIALIZER };
	struct turn turns[PIPELINE_MAX_THREADS] = { { .crew = &crew } };

	serve(turns);
	while (--crew.started)
		pthread_join(turns[crew.started].handle, NULL);
}
