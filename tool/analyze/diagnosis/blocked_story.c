// SPDX-License-Identifier: GPL-2.0
#include "diagnosis/blame.h"
#include "diagnosis/holdups.h"

/* "postgres in db.service was blocked for 930ms in each second (up from 12ms)" and so on. */
static void append_blocked(char **text, struct finding *finding, const struct victim *victim)
{
	const struct blocked_time *time = &victim->blocked;
	const char *cgroup = is_root_cgroup(victim->workload) ? NULL :
								name_of(finding, victim->workload);
	const char *process = keep(finding, process_title(time->comm, time->role));

	text_append(text, "%s%s%s was blocked for %s", process, cgroup ? " in " : "", cgroup ?: "",
		    cite(finding,
			 (struct figure){ "blocked_per_s", UNIT_NS_PER_S, time->ns,
					  time->baseline_ns, NULL, victim->workload ?: process }));
}

void tell_blocked(struct finding *finding)
{
	size_t told = 0;

	for_each_item(victim, finding->victims, finding->nr_victims) {
		__autofree char *text = NULL;
		const struct blocked_time *time = &victim->blocked;

		if (!time->samples || told++ >= MAX_VICTIMS)
			continue;
		text_append(&text, "%s: ", strcmp(victim->figure, "blocked") ? "Blocked" : "Hurt");
		append_blocked(&text, finding, victim);
		text_append(&text, ", by %s samples. It waited most %s%s%s.",
			    format_integer(integer_of(time->samples)).text,
			    wait_table[time->wait].words, time->file ? ", on " : "",
			    time->file ?: "");
		say(&finding->details, "%s", text);
	}
	if (told > MAX_VICTIMS && !strcmp(finding->victims->figure, "blocked"))
		say(&finding->details, "%zu more workloads were hurt.", told - MAX_VICTIMS);
	if (finding->culprit_file && finding->culprit && !finding->notice &&
	    finding->cause != CAUSE_OVERLOAD)
		say(&finding->details, "%s itself waited most on %s.",
		    name_of(finding, finding->culprit), finding->culprit_file);
}

static void tell_cause(const struct inquiry *inquiry, enum wait wait)
{
	struct finding *finding = inquiry->finding;
	const struct share *culprit = finding->shares;
	__autofree char *text = xformat("Cause: %s. ", cause_table[finding->cause].words);

	while (culprit->part != PART_BLOCKED + wait)
		culprit++;
	if (finding->cause == CAUSE_CACHE)
		text_append(&text, "%s %s. It read %s, of pages that reclaim had taken from it.",
			    name_of(finding, culprit->subject), wait_rules[wait].sentence,
			    cite(finding,
				 (struct figure){ "refaults", UNIT_BYTES_PER_S,
						  refault_rate(inquiry, DURING, culprit->cgroup),
						  refault_rate(inquiry, BASELINE, culprit->cgroup),
						  NULL, culprit->cgroup }));
	else
		text_append(&text, "%s %s.", finding->mount ?: "A filesystem",
			    wait_rules[wait].sentence);
	if (culprit->cgroup && finding->cause != CAUSE_CACHE)
		text_append(&text, " Most of the added dirty pages came from %s%s%s.",
			    culprit->process != culprit->subject ? culprit->process ?: "" : "",
			    culprit->process && culprit->process != culprit->subject ? " in " : "",
			    name_of(finding, culprit->subject));
	if (culprit->parent)
		text_append(&text, " Its parent was %s.", culprit->parent);
	say(&finding->details, "%s", text);
}

void tell_holdup(const struct inquiry *inquiry, enum wait wait)
{
	struct finding *finding = inquiry->finding;
	const char *host = host_prefix(finding->host);
	__autofree char *place = finding->disk ? place_in_words(finding, finding->mount) : NULL;
	__autofree char *shares = shares_in_words(finding);
	char *text = NULL, *command = xstrdup("iolat top --by wait -v");

	if (place || finding->mount || host)
		text = xformat("%s: ", place ?: finding->mount ? finding->culprit : host);
	append_blocked(&text, finding, &finding->felt);
	text_append(&text, ".");
	finding->summary = keep(finding, text);
	tell_cause(inquiry, wait);
	say(&finding->details, "%s", shares);
	tell_blocked(finding);
	tell_advice(finding);
	append_source(&command, inquiry);
	finding->command = keep(finding, command);
}
