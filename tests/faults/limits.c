/* Hosts that are short of something: disk, descriptors, CPUs or rights. */
#include "faults/harness.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum { NOBODY = 65534 };

static const char *variable(const char *name)
{
	const char *const value = getenv(name);

	return value ? value : "";
}

/* Returns the limit that was in force. The C libraries give resource types of different signs. */
static rlim_t set_limit(unsigned char resource, rlim_t value)
{
	struct rlimit limit;

	getrlimit(resource, &limit);
	assert_int_equal(setrlimit(resource, &(struct rlimit){ value, limit.rlim_max }), 0);
	return limit.rlim_cur;
}

static void assert_job_fails(struct psort_driver *driver, int error, const char *words)
{
	const struct sample sample = new_sample(MANY_ROWS);

	assert_int_equal(sort_sample(driver, &sample), error);
	assert_message(words);
	assert_null(strstr(psort_last_error(), "3 times"));
	assert_no_row_lost(&sample);
	free_sample(&sample);
}

/* SIGXFSZ is at its default, which ends the process. */
static void a_low_limit_on_file_size(void)
{
	const rlim_t usual = set_limit(RLIMIT_FSIZE, 16 << 10);

	if (medium == SHM) {
		assert_refused(options_for(2), -EFBIG, "bytes of shared memory");
	} else {
		struct psort_driver *const driver = start_driver(options_for(2));

		assert_job_fails(driver, -EFBIG, "cannot write the temporary file");
		assert_sorts(driver, FEW_ROWS);
		psort_driver_free(driver);
	}
	set_limit(RLIMIT_FSIZE, usual);
}

/* The first that is enough ends it. */
static void every_low_limit_on_descriptors(void)
{
	const struct psort_options options = options_for(1);
	const struct census census = take_census();
	struct psort_driver *driver = NULL;

	for (rlim_t limit = 3; !driver; limit++) {
		const rlim_t usual = set_limit(RLIMIT_NOFILE, limit);
		const int err = psort_driver_new(&driver, &options);

		if (!err)
			assert_sorts(driver, FEW_ROWS);
		set_limit(RLIMIT_NOFILE, usual);
		if (err) {
			assert_message(strerror(EMFILE));
			assert_int_equal(err, -EMFILE);
			assert_census(census);
		}
	}
	psort_driver_free(driver);
}

/* The first thread runs the submitted job, or the workers. The others only help. */
static void every_low_limit_on_threads(void)
{
	for (unsigned threads = 0; threads < 4; threads++) {
		struct sample sample = new_sample(MANY_ROWS);

		inject((struct plan){
			.at = (long)threads + 1, .lasting = true, .only = "pthread_create" });
		if (medium == THREADS || threads) {
			struct psort_driver *const driver = start_driver(options_for(4));
			struct psort_job *const job = submit_sample(driver, &sample);

			assert_true(is_readable(psort_job_fd(job), threads ? -1 : 0));
			assert_ok(psort_job_wait(job));
			assert_sorted(&sample);
			assert_sorts(driver, MANY_ROWS);
			psort_job_free(job);
			psort_driver_free(driver);
		} else {
			assert_refused(options_for(4), -EAGAIN, "cannot start a thread");
		}
		free_sample(&sample);
	}
}

static void free_the_job(const struct psort_event *event, void *context)
{
	struct psort_job **const job = context;

	(void)event;
	psort_job_free(*job);
	*job = NULL;
}

static void a_job_without_a_thread_may_free_itself(void)
{
	const struct sample sample = new_sample(MANY_ROWS);
	const struct psort_request request = { sizeof request, sample.rows, sample.count,
					       &record_order };
	struct psort_options options = options_for(2);
	struct psort_job *job;

	options.observe = free_the_job;
	options.observe_context = &job;
	inject((struct plan){ .at = 1, .lasting = true, .only = "pthread_create" });

	struct psort_driver *const driver = start_driver(options);

	assert_ok(psort_driver_submit(driver, &request, &job));
	assert_null(job);
	assert_no_row_lost(&sample);
	psort_driver_free(driver);
	free_sample(&sample);
}

static void no_descriptor_above_2(void)
{
	const int saved = dup(STDIN_FILENO);
	const rlim_t usual = set_limit(RLIMIT_NOFILE, 3);

	close(STDIN_FILENO);

	const int adopted = psort_link_adopt_fd(open("/dev/null", O_RDONLY | O_CLOEXEC));
	const int error = errno;

	set_limit(RLIMIT_NOFILE, usual);
	dup2(saved, STDIN_FILENO);
	close(saved);
	assert_int_equal(adopted, -1);
	assert_int_equal(error, EMFILE);
}

/* In a mount namespace that ends with this test. */
static bool mount_temporary_directory(unsigned long flags)
{
	if (unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 &&
	    mount("tmpfs", variable("TMPDIR"), "tmpfs", flags, "size=16k") == 0)
		return true;
	left_out("this user may not mount; a wrapped call stands in for the file system");
	return false;
}

static void a_full_temporary_directory(void)
{
	const bool real = mount_temporary_directory(0);
	struct psort_options options = options_for(2);
	char directory[PATH_MAX];

	/* Otherwise TSan would fill it, with a file of its own for each worker. */
	snprintf(directory, sizeof directory, "%s", variable("TMPDIR"));
	unsetenv("TMPDIR");
	options.address = directory;

	struct psort_driver *const driver = start_driver(options);

	inject((struct plan){ .at = !real, .lasting = true, .only = "pwrite" });
	assert_job_fails(driver, -ENOSPC, "cannot write the temporary file in /");
	inject_switch(false);
	assert_sorts(driver, FEW_ROWS);
	psort_driver_free(driver);
}

static void a_read_only_temporary_directory(void)
{
	if (!mount_temporary_directory(MS_RDONLY))
		inject((struct plan){ .at = 1, .lasting = true, .only = "open", .error = EROFS });
	assert_refused(options_for(2), -EROFS, "cannot make a temporary file in /");
	inject_switch(false);
}

static void a_missing_temporary_directory(void)
{
	setenv("TMPDIR", "/nonexistent", 1);
	assert_refused(options_for(2), -ENOENT, "cannot use the directory \"/nonexistent\"");
}

/* The directory can be removed, so it is empty even while the files are in use. */
static void a_file_system_without_o_tmpfile(void)
{
	inject((struct plan){ .at = 1, .lasting = true, .only = "open", .error = EOPNOTSUPP });

	struct psort_driver *const driver = start_driver(options_for(2));

	inject_switch(false);
	assert_non_null(injected());
	assert_sorts(driver, MANY_ROWS);
	assert_int_equal(rmdir(variable("TMPDIR")), 0);
	assert_int_equal(mkdir(variable("TMPDIR"), 0700), 0);
	psort_driver_free(driver);
}

static size_t default_workers(void)
{
	struct psort_driver *const driver = start_driver(options_for(0));
	const size_t workers = list_children(NULL);

	assert_sorts(driver, MANY_ROWS);
	psort_driver_free(driver);
	return workers;
}

static void the_default_workers_fit_the_limit_on_descriptors(void)
{
	/* Room for one worker's start, and not for two workers. */
	const rlim_t usual = set_limit(RLIMIT_NOFILE, take_census().descriptors + 10);

	assert_int_equal(default_workers(), 1);
	set_limit(RLIMIT_NOFILE, usual);
}

static void cpu_affinity(void)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET((size_t)sched_getcpu(), &one);
	assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
	assert_int_equal(default_workers(), 1);
}

static bool put(const char *directory, const char *name, const char *text)
{
	char path[2 * PATH_MAX];

	snprintf(path, sizeof path, "%s/%s", directory, name);

	const int fd = open(path, O_WRONLY | O_CLOEXEC);

	if (fd < 0)
		return false;

	const bool written = write(fd, text, strlen(text)) > 0;

	close(fd);
	return written;
}

/* Version 1 comes first in the file, so it wins where both are mounted. */
static bool find_own_group(char directory[PATH_MAX])
{
	FILE *const groups = fopen("/proc/self/cgroup", "re");
	char line[PATH_MAX / 2];
	bool found = false;

	while (groups && !found && fgets(line, sizeof line, groups)) {
		const bool version1 = strstr(line, ":cpu:") || strstr(line, ":cpu,");

		found = version1 || strncmp(line, "0::", 3) == 0;
		line[strcspn(line, "\n")] = '\0';
		snprintf(directory, PATH_MAX, "/sys/fs/cgroup%s%s", version1 ? "/cpu" : "",
			 strrchr(line, ':') + 1);
	}
	if (groups)
		fclose(groups);
	return found;
}

/* The new group lies inside this process's own, so every limit on that still holds. */
static void a_cgroup_quota(void)
{
	char own[PATH_MAX], inner[PATH_MAX + 32];
	const bool found = find_own_group(own);
	int status = 0;

	snprintf(inner, sizeof inner, "%s/psort-test-%ld", found ? own : "", (long)getpid());
	if (!found || mkdir(inner, 0700) < 0) {
		left_out("this user may not make a cgroup");
		return;
	}

	const pid_t pid = fork();

	if (!pid) {
		if ((put(inner, "cpu.cfs_quota_us", "100000") || put(inner, "cpu.max", "100000")) &&
		    put(inner, "cgroup.procs", "0"))
			assert_int_equal(default_workers(), 1);
		else
			left_out("the new cgroup takes no CPU quota");
		fflush(stdout);
		_exit(0);
	}
	waitpid(pid, &status, 0);
	assert_int_equal(rmdir(inner), 0);
	assert_int_equal(status, 0);
}

/* Only the effective and real ids change, so that the test can clean up as root. */
static void a_user_who_is_not_root(void)
{
	const uid_t user = getuid();
	/* The build directory may be closed to that user. */
	const int program = open(variable("PSORT_WORKER"), O_RDONLY | O_CLOEXEC);
	const int high = fcntl(program, F_DUPFD_CLOEXEC, 10);
	char path[32];

	snprintf(path, sizeof path, "/proc/self/fd/%d", high);
	setenv("PSORT_WORKER", path, 1);
	if (!user && (chmod(variable("TMPDIR"), 0777) < 0 || setresuid(NOBODY, NOBODY, 0) < 0))
		left_out("there is no other user to become");
	prctl(PR_SET_DUMPABLE, 1);

	struct psort_driver *const driver = start_driver(options_for(2));

	kill_children();
	assert_sorts(driver, MANY_ROWS);
	psort_driver_free(driver);
	assert_int_equal(setresuid(user, user, user), 0);
	close(program);
	close(high);
}

int main(int argc, char **argv)
{
	static const struct test tests[] = {
		TEST(a_low_limit_on_file_size, TEMPORARY_FILE | SHM),
		TEST(every_low_limit_on_descriptors, ALL),
		TEST(every_low_limit_on_threads, THREADS | PIPE),
		TEST(a_job_without_a_thread_may_free_itself, THREADS),
		TEST(no_descriptor_above_2, THREADS),
		TEST(a_full_temporary_directory, TEMPORARY_FILE),
		TEST(a_read_only_temporary_directory, TEMPORARY_FILE),
		TEST(a_missing_temporary_directory, TEMPORARY_FILE),
		TEST(a_file_system_without_o_tmpfile, ON_LINUX(TEMPORARY_FILE)),
		TEST(the_default_workers_fit_the_limit_on_descriptors, PROCESSES),
		TEST(cpu_affinity, ON_LINUX(PIPE)),
		TEST(a_cgroup_quota, ON_LINUX(PIPE)),
		TEST(a_user_who_is_not_root, ALL),
	};

	(void)argc;
	return run_isolated(tests, COUNT(tests), argv);
}
