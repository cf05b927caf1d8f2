// SPDX-License-Identifier: GPL-2.0
/* The facts of recordings. */
#include "model/containers.h"
#include "source/recording.h"
#include "store/facts.h"

struct reading_facts {
	struct library *library;
	const struct recording *recording;
};

static void add_fact(unsigned int kind, uint64_t device, const struct fact *fact, void *data)
{
	const struct reading_facts *reading = data;
	const struct device_row *entry = recording_entry(reading->recording, device);
	struct facts *facts = reading->library->catalog.facts;

	if (kind == FACT_CONTAINER)
		containers_learn("%s", fact->text);
	else if (kind >= NR_FACT_KINDS)
		reading->recording->losses->skipped = true;
	else if (entry || device == HOST_DEVICE)
		*APPEND(facts[kind].list, facts[kind].count) =
			(struct fact){ entry ? entry->disk : NULL,
				       xstrdup(fact->text),
				       fact->first_ns,
				       fact->last_ns,
				       fact->count,
				       reading->recording->host_index };
}

void library_read_facts(struct library *library, uint64_t from_ns, uint64_t to_ns)
{
	for_each_item(recording, library->recordings, library->count)
		if (!facts_read(&recording->db, from_ns, to_ns, add_fact,
				&(struct reading_facts){ library, recording }))
			add_notice(
				library->messages,
				"%s is damaged, so names and the kernel's messages may be missing",
				recording->db.path);
}
