// SPDX-License-Identifier: GPL-2.0
/* Who was hurt, by the workloads' own clocks, and whether the findings name what hurt them. */
#include "simulator.h"

/* Fewer I/Os than these can double a mean or a p99 by chance. */
#define FEWEST_FOR_MEAN 20
#define FEWEST_IN_TAIL 5
/* Any backlog is gone this many seconds after a fault. */
#define RECOVERY 8

struct usual {
	double mean, p99;
};

static struct usual usual_before(const struct felt *list, size_t count, double end)
{
	size_t counts[IOLAT_TIME_BUCKETS] = {}, all = 0, above = 0;
	unsigned int bucket = IOLAT_TIME_BUCKETS - 1;
	double sum = 0;

	for_each(io, list, count) {
		if (io->sent + io->time >= end)
			continue;
		counts[iolat_time_bucket((int64_t)(io->time * 1e9))]++;
		sum += io->time;
		all++;
	}
	while (bucket && (above += counts[bucket]) <= all / 100)
		bucket--;
	return (struct usual){ all ? sum / all : INFINITY,
			       all ? iolat_bucket_last_ns(bucket) / 1e9 : INFINITY };
}

/* Did an I/O between two times fail, or did their mean or p99 double? One slow I/O is no mean. */
static bool is_hurt(const struct felt *list, size_t count, double from, double to,
		    struct usual usual)
{
	size_t all = 0, in_tail = 0;
	double sum = 0, worst = 0;

	for_each(io, list, count) {
		if (io->sent + io->time < from || io->sent >= to)
			continue;
		if (io->failed)
			return true;
		all++;
		sum += io->time;
		worst = MAX(worst, io->time);
		in_tail += io->time >= 2 * usual.p99;
	}
	return (in_tail >= FEWEST_IN_TAIL && in_tail * 100 > all) ||
	       (all >= FEWEST_FOR_MEAN && sum - worst >= 2 * usual.mean * (all - 1)) ||
	       (worst >= 1 && sum >= 2 * usual.mean * all);
}

/* Was a steady workload on a device hurt between two times, compared with before any fault? */
static bool is_felt(const struct record *record, int device, double from, double to)
{
	const struct scenario *scenario = record->scenario;
	double first =
		MIN(scenario->faults[0].start, scenario->faults[scenario->nr_faults - 1].start);

	for (int i = 0; i < scenario->nr_workloads; i++)
		if (scenario->workloads[i].device == device &&
		    is_hurt(record->felt[i], record->nr_felt[i], from, to,
			    usual_before(record->felt[i], record->nr_felt[i], first)))
			return true;
	return false;
}

/* A bystander that still hurts after the recovery is a true culprit, so its case proves nothing. */
static bool has_harmful_bystander(const struct record *record)
{
	const struct fault *faults = record->scenario->faults;

	return record->scenario->bystander &&
	       is_felt(record, faults->top, MAX(faults[0].end, faults[1].end) + RECOVERY, INFINITY);
}

/* An hour is healthy if no workload was hurt in any 10 s or in any minute. */
static bool is_healthy(const struct record *record)
{
	for (int i = 0; i < record->scenario->nr_workloads; i++) {
		const struct felt *list = record->felt[i];
		size_t count = record->nr_felt[i];
		struct usual usual = usual_before(list, count, INFINITY);

		for (int length = 10; length <= 60; length += 50) {
			for (size_t first = 0, end = 0; first < count; first = end) {
				while (end < count && list[end].sent < list[first].sent + length)
					end++;
				if (is_hurt(&list[first], end - first, 0, INFINITY, usual))
					return false;
			}
		}
	}
	return true;
}

/* What an incident says of a fault, whatever its time. `member` and `device` say the same. */
static enum outcome compare(const struct finding *finding, const struct fault *fault)
{
	enum cause cause = finding->culprit.cause == CAUSE_MEMBER ? CAUSE_DEVICE :
								    finding->culprit.cause;
	const char *culprit = finding->culprit.subject;

	if (cause == CAUSE_UNKNOWN || (!culprit && cause != CAUSE_HOST))
		return UNKNOWN;
	if (!culprit || finding->disk->host_index)
		return WRONG;
	if (starts_with(culprit, "db00:"))
		culprit += strlen("db00:");
	if (!strcmp(culprit, fault->culprit))
		return cause == kind_table[fault->kind].cause ? RIGHT : HALF_RIGHT;
	return fault->kind == SHORT_JOBS && starts_with(culprit, fault->culprit) ? HALF_RIGHT :
										   WRONG;
}

/* The best that the incidents at a fault's time say of it. */
static enum outcome find(const struct scenario *scenario, const struct findings *findings,
			 const struct fault *fault, struct judgement *judgement)
{
	const char *mechanism = kind_table[fault->kind].mechanism;
	int last = fault->top + scenario->devices[fault->top].members;
	enum outcome best = MISSED;
	bool seen = false;

	for_each(finding, findings->list, findings->count) {
		enum outcome outcome = compare(finding, fault);
		int disk = (int)finding->disk->index;

		if (finding->notice || finding->start_ns >= wall_ns(fault->end) ||
		    finding->end_ns <= wall_ns(fault->start) ||
		    (outcome > HALF_RIGHT && (disk < fault->top || disk > last)))
			continue;
		seen = true;
		best = MIN(best, outcome);
		if (outcome == RIGHT && mechanism) {
			judgement->expects_mechanism = true;
			judgement->has_mechanism |= !strcmp(
				mechanism, mechanism_table[finding->culprit.mechanism].name ?: "");
		}
	}
	judgement->hides_outage |= fault->kind == OUTAGE && !seen;
	return best;
}

struct judgement judge(const struct record *record, const struct findings *findings)
{
	const struct scenario *scenario = record->scenario;
	bool either = scenario->kind == ONE_DISK;
	struct judgement judgement = { either ? MISSED : RIGHT };

	if (has_harmful_bystander(record))
		return (struct judgement){ UNKNOWN };
	judgement.scored = scenario->kind == HEALTHY && is_healthy(record);
	for_each(fault, scenario->faults, scenario->nr_faults) {
		bool felt = is_felt(record, fault->top, fault->start, fault->end);
		enum outcome outcome;

		judgement.scored |= felt;
		if (!felt && !either)
			continue;
		outcome = find(scenario, findings, fault, &judgement);
		judgement.outcome = either ? MIN(judgement.outcome, outcome) :
					     MAX(judgement.outcome, outcome);
	}
	/* Any incident that names none of the true culprits spoils the verdict. */
	for_each(finding, findings->list, findings->count) {
		enum outcome best = WRONG;

		for_each(fault, scenario->faults, scenario->nr_faults)
			best = MIN(best, compare(finding, fault));
		if (!finding->notice && best == WRONG)
			judgement.outcome = WRONG;
	}
	return judgement;
}
