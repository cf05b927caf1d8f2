// SPDX-License-Identifier: GPL-2.0
/* What the kernel logged about a finding's disks. */
#include "diagnosis/inquiry.h"

#define MAX_QUOTED 30
/* A path can fail just before the I/O on it waits, and a timeout is logged when the wait ends. */
#define MESSAGES_AROUND_NS (5 * NSEC_PER_SEC)

static bool concerns(const struct finding *finding, const struct topology *topology,
		     const struct disk *disk)
{
	if (!disk)
		return finding->culprit.cause == CAUSE_REMOTE;
	for_each_disk(own, &finding->touched)
		if (own == disk || is_beneath(topology, disk, own) ||
		    is_beneath(topology, own, disk))
			return true;
	return false;
}

/* The same words can come again after a pause. With another disk, they are one message twice. */
static void quote(struct finding *finding, struct fact fact)
{
	struct facts *quoted = &finding->messages;

	for_each_item(other, quoted->list, quoted->count) {
		if (!strcmp(other->text, fact.text)) {
			if (other->disk == fact.disk || !strcmp(fact.text, MESSAGES_LEFT_OUT))
				other->count += fact.count;
			other->last_ns = MAX(other->last_ns, fact.last_ns);
			return;
		}
	}
	if (quoted->count >= MAX_QUOTED && strcmp(fact.text, MESSAGES_LEFT_OUT)) {
		quote(finding, (struct fact){ NULL, MESSAGES_LEFT_OUT, fact.first_ns, fact.last_ns,
					      fact.count });
		return;
	}
	fact.text = (char *)keep(finding, xstrdup(fact.text));
	*APPEND(quoted->list, quoted->count) = fact;
}

void quote_kernel(struct finding *finding, const struct topology *topology,
		  const struct facts *messages)
{
	for_each_item(fact, messages->list, messages->count) {
		if (fact->host_index != finding->host->host_index ||
		    fact->last_ns + MESSAGES_AROUND_NS < finding->start_ns ||
		    fact->first_ns > finding->end_ns + MESSAGES_AROUND_NS)
			continue;
		finding->log_was_read = true;
		if (fact->count && concerns(finding, topology, fact->disk))
			quote(finding, *fact);
	}
}
