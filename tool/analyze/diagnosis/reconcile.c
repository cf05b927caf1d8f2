// SPDX-License-Identifier: GPL-2.0
/* One trouble can show several times and in several places. This leaves one finding for it. */
#include "diagnosis/inquiry.h"

/* Trouble of one cause that returns within this time is one finding. */
#define RECURRENCE_NS NSEC_PER_MINUTE

static bool overlap(const struct finding *a, const struct finding *b, uint64_t slack_ns)
{
	return a->start_ns <= b->end_ns + slack_ns && b->start_ns <= a->end_ns + slack_ns;
}

static void drop(struct findings *findings, size_t i)
{
	finding_free(&findings->list[i]);
	memmove(&findings->list[i], &findings->list[i + 1],
		(--findings->count - i) * sizeof(*findings->list));
}

/* Did a finding of the block layer happen beneath a holdup, or may it have? */
static bool is_beneath_holdup(const struct topology *topology, const struct finding *lower,
			      const struct finding *holdup, uint64_t slack_ns)
{
	return lower->symptom != SYMPTOM_BLOCKED && lower->host == holdup->host &&
	       overlap(lower, holdup, slack_ns) &&
	       (!holdup->disk ||
		disk_list_has(node_of(topology, holdup->disk)->stack, lower->disk));
}

static bool has_other_victims(const struct finding *finding, const struct finding *holdup)
{
	for_each_item(victim, finding->victims, finding->nr_victims) {
		bool shared = !victim->workload || are_same(victim->workload, "/") ||
			      are_same(victim->workload, holdup->culprit.subject);

		for_each_item(other, holdup->victims, holdup->nr_victims)
			shared |= are_same(victim->workload, other->workload);
		if (!shared)
			return true;
	}
	return false;
}

/* @part may be a mere effect of @whole if it lies within @whole and the backlog that follows. */
static bool lies_within(const struct finding *part, const struct finding *whole)
{
	return !whole->notice && whole->start_ns <= part->start_ns + (uint64_t)BURST_NS &&
	       part->end_ns <= whole->end_ns + 2 * (uint64_t)BURST_NS &&
	       !has_other_victims(part, whole);
}

bool prevails(struct findings *findings, const struct topology *topology,
	      const struct finding *holdup)
{
	enum wait wait = holdup->felt.blocked.wait;
	const struct wait_rule *rule = &wait_rules[wait];

	for_each_item(other, findings->list, findings->count) {
		if (is_beneath_holdup(topology, other, holdup, 0) && !other->all_along &&
		    rule->yields_to & BIT(other->culprit.cause) &&
		    (!other->notice || holdup->culprit.cause != CAUSE_NEIGHBOUR))
			return false;
		/* Each of its victims, and each of its measures, has proposed the same holdup. */
		if (other->felt.blocked.wait == wait && other->host == holdup->host &&
		    overlap(other, holdup, 0) && other->notice <= holdup->notice &&
		    !has_other_victims(holdup, other))
			return false;
	}
	for (size_t i = findings->count; i--;) {
		const struct finding *other = &findings->list[i];

		if (is_beneath_holdup(topology, other, holdup, BURST_NS) &&
		    (rule->explains & BIT(other->culprit.cause) ||
		     (other->notice &&
		      are_same(other->culprit.subject, holdup->culprit.subject))) &&
		    lies_within(other, holdup))
			drop(findings, i);
	}
	return true;
}

static bool is_part_of(const struct finding *part, const struct finding *whole)
{
	const struct share *own = &part->culprit, *other = &whole->culprit;
	bool together = overlap(part, whole, NSEC_PER_SEC) &&
			disk_list_has(&whole->touched, part->disk);

	/* I/O fails when an outage ends badly, and a device that fails I/O is slow to retry it. */
	if (together && other->cause == CAUSE_OUTAGE && own->cause == CAUSE_ERRORS)
		return !whole->notice;
	if (together && other->cause == CAUSE_ERRORS && own->cause <= CAUSE_OUTAGE)
		return own->cause != CAUSE_OUTAGE || part->notice;
	/*
	 * A commit waits for the pages that a neighbour has dirtied. If the disk was busy before,
	 * its writes cannot double, so the journal's finding does not name that neighbour.
	 */
	if (together && other->cause == CAUSE_NEIGHBOUR &&
	    other->mechanism == MECHANISM_DIRTY_THROTTLE && own->cause == CAUSE_FILESYSTEM &&
	    own->mechanism == MECHANISM_JOURNAL)
		return lies_within(part, whole);
	/* Tasks that wait for the pages of a slow or stopped disk count as waiting for memory. */
	if (together && part->symptom == SYMPTOM_PAGING && !whole->all_along &&
	    (whole->symptom == SYMPTOM_SLOW || whole->symptom == SYMPTOM_STOPPED))
		return lies_within(part, whole);
	/* One cause can trouble several stacks at once, and can come back. */
	return (own->subject || own->cause == CAUSE_HOST || whole->disk == part->disk) &&
	       own->cause == other->cause && are_same(own->subject, other->subject) &&
	       whole->host == part->host &&
	       (own->cause != CAUSE_FILESYSTEM || own->mechanism == other->mechanism) &&
	       overlap(part, whole, RECURRENCE_NS) && (together || whole->notice == part->notice);
}

/* Those that were there all along come after the other incidents. */
static int compare_findings(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	return COMPARE(a->notice, b->notice)		   ?:
		       COMPARE(a->all_along, b->all_along) ?:
		       COMPARE(b->harm, a->harm)	   ?:
		       COMPARE(a->start_ns, b->start_ns)   ?:
		       COMPARE((a->disk ?: a->host)->index, (b->disk ?: b->host)->index);
}

void merge_all(struct findings *findings)
{
	struct finding *list = findings->list;

	if (!list)
		return;
	qsort(list, findings->count, sizeof(*list), compare_findings);
	for (size_t i = 0; i < findings->count; i++) {
		const struct finding worst = list[i];

		for (size_t n = i + 1; n < findings->count; n++) {
			struct finding part = list[n];

			if (!is_part_of(&part, &list[i]) && !is_part_of(&list[i], &part))
				continue;
			if (!is_part_of(&part, &list[i])) {
				part = list[i];
				list[i] = list[n];
			}
			if (!overlap(&part, &worst, 0))
				list[i].times += part.times;
			if (part.notice == list[i].notice && !part.all_along) {
				list[i].start_ns = MIN(list[i].start_ns, part.start_ns);
				list[i].end_ns = MAX(list[i].end_ns, part.end_ns);
			}
			for_each_disk(disk, &part.touched)
				disk_list_add(&list[i].touched, disk);
			list[n] = part;
			drop(findings, n);
			/* The longer finding may now reach one that it has passed. */
			n = i;
		}
		tell_extent(&list[i]);
		findings->nr_incidents += !list[i].notice;
	}
}
