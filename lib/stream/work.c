/* A stage that is not awaited goes to a helper, unless the stream needs its result first. */
#include "stream/work.h"

static int run_within_budget(struct psi_work *work)
{
	struct psi_setting setting = { work->lease.context, &work->workspace };
	const struct psi_tuning tuning = psi_budget_tuning(work->budget, &setting.context.lanes);

	/* A failure raises the flag too, and is what the stream then repeats. */
	setting.context.stop = &work->cancelled;
	setting.tuning = &tuning;
	return work->stage.run(work->stage.context, setting);
}

static void claim(void *argument)
{
	struct psi_work *const work = argument;

	if (atomic_exchange(&work->unclaimed, false))
		psi_result_save(&work->result, run_within_budget(work));
}

/* A locale of the thread's own may be freed once the push returns, so it is copied. */
int psi_work_start(struct psi_work *work, struct psi_stage stage, bool awaited)
{
	const int err = psi_lease_check(&work->lease);

	work->stage = stage;
	if (err || awaited || !work->lease.context.pool)
		return err ? err : run_within_budget(work);
	psi_lease_help(&work->lease, &work->help, 1, claim, work);
	if (work->help.locale != LC_GLOBAL_LOCALE &&
	    !(work->help.locale = duplocale(work->help.locale)))
		return psi_fail_errno("cannot copy the thread's locale");
	work->offered = work->unclaimed = true;
	psi_help_offer(&work->help, 1);
	return 0;
}

static void end_help(struct psi_work *work)
{
	work->offered = false;
	psi_help_end(&work->help);
	if (work->help.locale != LC_GLOBAL_LOCALE)
		freelocale(work->help.locale);
}

int psi_work_finish(struct psi_work *work)
{
	const int err = work->offered ? psi_lease_check(&work->lease) : 0;

	if (err || !work->offered)
		return err;

	const locale_t own = uselocale(work->help.locale);

	claim(work);
	uselocale(own);
	end_help(work);
	return psi_result_restore(&work->result);
}

void psi_work_cancel(struct psi_work *work)
{
	work->cancelled = true;
	psi_lease_wake(&work->lease);
}

void psi_work_free(struct psi_work *work)
{
	psi_work_cancel(work);
	if (work->offered && !psi_lease_check(&work->lease))
		end_help(work);
	psi_workspace_free(&work->workspace);
	psi_lease_end(&work->lease);
}

void psi_work_report(const struct psi_setting *setting, struct psort_event event)
{
	event.chunk = PSORT_NO_CHUNK;
	psi_observe(setting->context.observer, &event, 1, NULL);
}
