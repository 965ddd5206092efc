/* Starts and stops worker processes, side by side. */
#include "driver/crew.h"

#include "os/fd.h"
#include "os/thread.h"
#include "protocol/frame.h"
#include "protocol/handshake.h"

#include <psort/error.h>

#include <errno.h>

/* After a goodbye, time for a launcher to close its session before it is killed. */
enum { GOODBYE_MS = 1000 };

/* Workers that start at once on one machine. By default, sshd drops callers from 10 on. */
enum { STARTING_MAX = 8 };

static int spawn(struct psi_worker *worker)
{
	const struct psi_config *const config = worker->crew->config;
	char **const argv = psi_allocate(config->allocator, config->argc + 1, sizeof *argv);

	if (!argv)
		return -ENOMEM;
	for (size_t i = 0; i < config->argc; i++)
		argv[i] = strcmp(config->argv[i], PSI_HOST_ARGUMENT) == 0 ?
				  config->hosts[worker->host] :
				  config->argv[i];

	const int err = psi_process_start(&worker->process, config->program, argv,
					  worker->link.base.worker_fd);

	psi_release(argv);
	return err;
}

static int start_now(struct psi_worker *worker)
{
	const struct psi_config *const config = worker->crew->config;
	struct psi_link *const link = &worker->link;

	psi_link_init(link, config->io_bytes, config->timeout_ms);
	link->transport = &config->transport;
	link->allocator = config->allocator;
	link->outlives_thread = config->lender.submit;
	link->cancelled = worker->crew->cancelled;
	link->base.shared = worker->crew->shared;
	link->base.is_remote = config->host_count;

	int err = config->transport.prepare ? config->transport.prepare(&link->base) : 0;
	const bool gives_fd = link->base.worker_fd >= 0;

	if (!err && gives_fd && config->host_count)
		err = psi_fail(-EINVAL,
			       "the %s transport shares a descriptor with its worker, which hosts "
			       "cannot; use pipe, or socket with a TCP address",
			       config->transport.name);
	if (!err)
		err = spawn(worker);
	psi_fd_close(&link->base.worker_fd);
	if (!err) {
		link->base.input_fd = worker->process.stdout_fd;
		link->base.output_fd = worker->process.stdin_fd;
		link->stderr_fd = worker->process.stderr_fd;
		err = psi_handshake_lead(link, gives_fd);
	}
	if (err)
		return psi_worker_discard(worker, err);
	link->said_bytes = 0;
	return 0;
}

/* The host's name, without any user@. */
static const char *machine_of(const char *host)
{
	return strrchr(host, '@') ? strrchr(host, '@') + 1 : host;
}

/* A launcher without hosts may well go to one machine. */
static unsigned *starting_beside(const struct psi_worker *worker)
{
	char *const *const hosts = worker->crew->config->hosts;
	size_t first = 0;

	while (first < worker->host &&
	       strcmp(machine_of(hosts[first]), machine_of(hosts[worker->host])) != 0)
		first++;
	return &worker->crew->starting[first % PSI_LANES_MAX];
}

/* A cancel ends the starts that this one waits for. */
int psi_worker_start(struct psi_worker *worker)
{
	struct psi_crew *const crew = worker->crew;
	unsigned *const starting = starting_beside(worker);

	pthread_mutex_lock(&crew->start_lock);
	while (crew->config->has_launcher && *starting >= STARTING_MAX)
		pthread_cond_wait(&crew->start_ended, &crew->start_lock);
	++*starting;
	pthread_mutex_unlock(&crew->start_lock);

	const int err = psi_is_raised(crew->cancelled) ?
				psi_fail(-ECANCELED, "the job was cancelled") :
				start_now(worker);

	pthread_mutex_lock(&crew->start_lock);
	--*starting;
	pthread_cond_broadcast(&crew->start_ended);
	pthread_mutex_unlock(&crew->start_lock);
	return err;
}

int psi_worker_discard(struct psi_worker *worker, int err)
{
	const struct psi_config *const config = worker->crew->config;

	if (worker->process.pid && err != -ECANCELED) {
		const char *const words = psi_link_last_words(&worker->link, err == -EPIPE);

		psi_explain("worker %u (%s%s%s): %s%s%s", worker->lane, config->argv[0],
			    config->host_count ? ", host " : "",
			    config->host_count ? config->hosts[worker->host] : "",
			    psort_last_error(), *words ? "; its stderr: " : "", words);
	}
	psi_process_stop(&worker->process, 0);
	psi_link_close(&worker->link);
	return err;
}

struct start {
	struct psi_crew *crew;
	atomic_bool failed; /* cancels the other lanes' starts */
	struct psi_result result;
};

static void start_task(void *context, unsigned lane, size_t task)
{
	struct start *const start = context;
	const size_t host_count = start->crew->config->host_count;
	struct psi_worker *const worker = &start->crew->workers[task];
	struct psi_shield shield;

	(void)lane;
	worker->crew = start->crew;
	worker->lane = (unsigned)task;
	worker->host = host_count ? task % host_count : 0;
	psi_shield_raise(&shield);

	const int err = psi_worker_start(worker);

	psi_shield_lower(&shield);
	if (err && !atomic_exchange(&start->failed, true))
		psi_result_save(&start->result, err);
}

int psi_crew_start(struct psi_crew *crew, const struct psi_config *config,
		   const struct psi_context *context)
{
	struct start start = { .crew = crew };
	const int err =
		config->transport.open ? config->transport.open(&crew->shared, config->address) : 0;

	crew->config = config;
	pthread_mutex_init(&crew->series_lock, NULL);
	pthread_mutex_init(&crew->start_lock, NULL);
	pthread_cond_init(&crew->start_ended, NULL);
	if (err)
		return err;
	crew->opened = config->transport.open;
	crew->workers = psi_allocate(config->allocator, config->workers, sizeof *crew->workers);
	if (!crew->workers)
		return -ENOMEM;
	crew->cancelled = &start.failed;
	psi_run(context, config->workers, start_task, &start);
	crew->cancelled = NULL;
	return psi_result_restore(&start.result);
}

static void stop_task(void *context, unsigned lane, size_t task)
{
	static const atomic_bool impatient = true;
	struct psi_worker *const worker = &((struct psi_crew *)context)->workers[task];
	struct psi_shield shield;

	(void)lane;
	if (worker->process.pid) {
		psi_shield_raise(&shield);
		worker->link.cancelled = &impatient;

		const int err = psi_frame_send(&worker->link,
					       (struct psi_frame){ .type = PSI_FRAME_GOODBYE });

		psi_shield_lower(&shield);
		psi_process_stop(&worker->process, err ? 0 : GOODBYE_MS);
		psi_link_close(&worker->link);
	}
	psi_keys_free(&worker->keys);
	psi_buffer_free(&worker->spill);
}

void psi_crew_stop(struct psi_crew *crew, const struct psi_context *context)
{
	if (crew->workers)
		psi_run(context, crew->config->workers, stop_task, crew);
	psi_release(crew->workers);
	pthread_mutex_destroy(&crew->series_lock);
	pthread_mutex_destroy(&crew->start_lock);
	pthread_cond_destroy(&crew->start_ended);
	if (crew->opened && crew->config->transport.release)
		crew->config->transport.release(crew->shared);
}
