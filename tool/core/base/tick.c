// SPDX-License-Identifier: GPL-2.0
#include "base/tick.h"

static sigset_t caught;
static signal_fn *on_signal;

/* The signals stay blocked in every thread, and are taken only between ticks. */
void catch_signals(const sigset_t *signals, signal_fn *handler)
{
	caught = *signals;
	on_signal = handler;
	sigprocmask(SIG_BLOCK, &caught, NULL);
}

void catch_stop_signals(void)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP };
	struct sigaction action;
	sigset_t stop_signals = {};

	/* Under nohup, a hang-up is not meant to stop anything. */
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		if (signals[i] != SIGHUP ||
		    (!sigaction(SIGHUP, NULL, &action) && action.sa_handler != SIG_IGN))
			sigaddset(&stop_signals, signals[i]);
	catch_signals(&stop_signals, NULL);
}

/* Ticks stay on one grid. Those missed while the process was stopped are skipped. */
bool sleep_until_tick(uint64_t origin_ns, uint64_t step_ns)
{
	uint64_t now_ns = monotonic_ns();
	uint64_t due_ns = origin_ns + ((now_ns - origin_ns) / step_ns + 1) * step_ns;

	for (; now_ns < due_ns; now_ns = monotonic_ns()) {
		struct timespec left = timespec_of(due_ns - now_ns);
		siginfo_t info;

		if (sigtimedwait(&caught, &info, &left) > 0 && (!on_signal || on_signal(&info)))
			return false;
	}
	return true;
}
