// SPDX-License-Identifier: GPL-2.0
#include "analysis/owners.h"
#include "base/when.h"
#include "diagnosis/blame.h"
#include "store/db.h"

/* The sentences leave out smaller shares. JSON has them all. */
#define LEAST_SHARE 0.05

#define BY_DEVICE (BIT(CAUSE_DEVICE) | BIT(CAUSE_MEMBER))
#define BY_LOAD (BIT(CAUSE_NEIGHBOUR) | BIT(CAUSE_OVERLOAD) | BIT(CAUSE_REBUILD))

/*
 * The sentences about each cause. Of a row's choices, the first is said whose terms are all known.
 * A figure is followed by its baseline, unless its name ends with "!".
 */
static const struct {
	unsigned int causes;
	const char *choices[5];
} sentences[] = {
	{ BY_DEVICE,
	  { "{disk} was slower than its peers {always}.",
	    "{disk} {how}. It served {rate}, and {bandwidth}." } },
	{ BY_DEVICE,
	  { "The other members of {parent} took {peers_mean}.",
	    "The other disks of its kind took {peers_mean}." } },
	{ BY_DEVICE, { "Look at what the members of {together} have in common." } },
	{ BIT(CAUSE_OUTAGE),
	  { "{disk} was {state} for at least {stopped!}.",
	    "{disk} was {state}, and held I/O for up to {longest_wait!}.",
	    "{disk} stopped answering, and held I/O for up to {longest_wait!}." } },
	{ BIT(CAUSE_ERRORS), { "The number of I/Os that failed on {disk} was {errors!}." } },
	{ BIT(CAUSE_ERRORS), { "{recovered} above it recovered them." } },
	{ BIT(CAUSE_LIMIT),
	  { "On {disk}, io.max held {workload} to {own:rate!}. In each second, its I/Os waited {own:limited_per_s!} in all.",
	    "{disk} had room, but a controller such as io.cost or io.latency held {workload} to {own:rate!}. In each second, its I/Os waited {own:admit_per_s!} in all.",
	    "On {disk}, the mean wait for io.max was {limited_mean!}. Only a recorder that runs as root, with the io controller on, knows whose it was." } },
	{ BIT(CAUSE_LIMIT),
	  { "Every {fsync} waits for the journal, which waits for those writes." } },
	{ BY_LOAD,
	  { "{job} was {action} for {sync!} of the time. {disk} carried {bandwidth}.",
	    "The snapshot {snapshot} has each chunk copied before its first write. {disk} carried {bandwidth}.",
	    "On {disk}, {workload} sent {discard.rate!} of discards, which took {discard.mean!} each.",
	    "On {disk}, {workload} {verb} {own:bandwidth}, in {own:rate!}.",
	    "On {disk}, {workload} raised the load to {rate}, and to {bandwidth}." } },
	{ BY_LOAD, { "Most of that came from {process}.", "It ran in {home}." } },
	{ BY_LOAD, { "Its parent was {starter}." } },
	{ BIT(CAUSE_HOST), { "The pressure on memory was {memory_pressure}." } },
	{ BIT(CAUSE_HOST), { "The host swapped {swap}." } },
	{ BIT(CAUSE_HOST), { "The pressure on the CPUs was {cpu_pressure}." } },
	{ BIT(CAUSE_HOST), { "The hypervisor took {cpu_stolen} of the CPUs' time." } },
	{ BIT(CAUSE_UNKNOWN), { "{doubt}", "Nothing accounts for most of the added time." } },
	{ BIT(CAUSE_UNKNOWN), { "Most of the added load came from {suspect}." } },
	{ BIT(CAUSE_UNKNOWN), { "{disk} served {rate}, and {bandwidth}." } },
};

/* The evidence names a figure by its key, without "own:" and with the op's name for "op". */
struct terms {
	struct term {
		const char *key;
		const char *text; /* NULL in a figure, and in a text that does not apply */
		struct figure figure;
	} at[40];
};

struct story {
	const struct inquiry *inquiry;
	struct finding *finding;
	struct share culprit; /* zeroed if there is none */
	const struct disk *disk; /* at which the time was spent */
	enum iolat_op op; /* of that disk, at which most of it was */
};

const char *name_of(struct finding *finding, const char *workload)
{
	if (is_root_cgroup(workload))
		return "the root cgroup";
	return workload ? keep(finding, cgroup_short_name(workload)) : NULL;
}

static const char *recovered_by(const struct story *story)
{
	for_each_disk(upper, &node_of(story->inquiry->topology, story->disk)->upper)
		if (!work_in(story->inquiry, DURING, upper, BLOCK_OPS).errors)
			return upper->label;
	return NULL;
}

/* A figure of the host's is worth a sentence only if it rose. */
static double if_risen(double value, enum window window)
{
	return window != DURING || value >= LEAST_SHARE ? value : NAN;
}

static struct terms terms_in(const struct story *story, enum window window)
{
	const struct inquiry *inquiry = story->inquiry;
	const struct interval *in = &inquiry->in[window];
	const struct share *culprit = &story->culprit;
	const struct disk *disk = story->disk, *job = culprit->job;
	struct finding *finding = story->finding;
	const char *subject = culprit->subject;
	bool is_cgroup = subject && subject == culprit->cgroup;
	const char *cgroup = is_cgroup ? subject : NULL;
	const struct sample *sample = sample_in(in, disk);
	struct work all = work_of(in, disk, BLOCK_OPS), data = work_of(in, disk, DATA_OPS);
	struct work trims = work_of(in, disk, BIT(IOLAT_OP_DISCARD));
	struct work op = work_of(in, disk, BIT(story->op));
	struct peer_verdict peers = peers_of(inquiry, window, disk, story->op);
	double read = cgroup_rate(in, disk, cgroup, BIT(WHO_READ_BYTES));
	double written = cgroup_rate(in, disk, cgroup, BIT(WHO_WRITE_BYTES));
	double issued = disk->phases & BIT(IOLAT_PHASE_DISK) ?
				(double)hist_of(sample, story->op, IOLAT_PHASE_DISK)->count :
				0;
	double sync = NAN;
	const char *action = job ? sync_action(in, job, &sync) : NULL;

#define FIGURE(key, unit, value, ...)                       \
	{                                                   \
		key, NULL,                                  \
		{                                           \
			NULL, unit, value, NAN, __VA_ARGS__ \
		}                                           \
	}
	return (struct terms){ {
		{ "disk", disk->label },
		{ "ops", op_table[story->op].plural },
		{ "how", mechanism_table[finding->mechanism].words },
		{ "always", finding->all_along ? "all along" : NULL },
		{ "parent", peers.parent ? peers.parent->label : NULL },
		{ "together", subject != disk->label ? subject : NULL },
		{ "state", sample->state.kind ? state_table[sample->state.kind].words : NULL },
		{ "recovered", recovered_by(story) },
		{ "fsync", finding->op == IOLAT_OP_FSYNC ? "fsync" : NULL },
		{ "job", job ? job->label : NULL },
		{ "action", action },
		{ "snapshot", job ? subject : NULL },
		{ "workload", name_of(finding, subject) ?: "a workload of unknown name" },
		{ "process", is_cgroup ? culprit->process : NULL },
		{ "starter", culprit->parent },
		{ "home", is_cgroup ? NULL : name_of(finding, culprit->cgroup) },
		{ "verb", read > 9 * written ? "read" :
			  written > 9 * read ? "wrote" :
					       "read and wrote" },
		{ "doubt", finding->doubt },
		{ "suspect", name_of(finding, finding->suspect) },
		FIGURE("rate", UNIT_IOPS, ratio(data.count, data.seconds), disk),
		FIGURE("bandwidth", UNIT_BYTES_PER_S, ratio(data.bytes, data.seconds), disk),
		FIGURE("op.mean", UNIT_NS, time_in(inquiry, window, disk, story->op, STAT_MEAN),
		       disk),
		FIGURE("op.disk", UNIT_NS, ratio(op.service_ns, issued), disk),
		FIGURE("peers_mean", UNIT_NS, peers.nr_peers ? (double)peers.peers_ns : NAN, disk),
		FIGURE("stopped", UNIT_NS, sample->state.ns >= HANG_NS ? sample->state.ns : NAN,
		       disk),
		FIGURE("longest_wait", UNIT_NS, longest_ns(inquiry, disk, BLOCK_OPS), disk),
		FIGURE("errors", UNIT_COUNT, all.errors, disk),
		FIGURE("limited_mean", UNIT_NS, ratio(all.limited_ns, all.count), disk),
		FIGURE("sync", UNIT_SHARE, sync, job),
		FIGURE("discard.rate", UNIT_IOPS, ratio(trims.count, trims.seconds), disk),
		FIGURE("discard.mean", UNIT_NS,
		       ratio(trims.felt_ns,
			     trims.count * (finding->mechanism == MECHANISM_DISCARD)),
		       disk),
		FIGURE("own:rate", UNIT_IOPS, cgroup_rate(in, disk, cgroup, WHO_IO_COUNTS), disk,
		       cgroup),
		FIGURE("own:bandwidth", UNIT_BYTES_PER_S,
		       window != DURING || read + written ? read + written : NAN, disk, cgroup),
		FIGURE("own:limited_per_s", UNIT_NS,
		       all.limited_ns ? cgroup_rate(in, disk, cgroup, BIT(WHO_LIMITED_NS)) : NAN,
		       disk, cgroup),
		FIGURE("own:admit_per_s", UNIT_NS, cgroup_rate(in, disk, cgroup, BIT(WHO_ADMIT_NS)),
		       disk, cgroup),
		FIGURE("memory_pressure", UNIT_SHARE,
		       if_risen(host_rate(in, disk, MEMORY_SERIES), window)),
		FIGURE("swap", UNIT_BYTES_PER_S, if_risen(swap_rate(in, disk), window)),
		FIGURE("cpu_pressure", UNIT_SHARE,
		       if_risen(host_rate(in, disk, CPU_SERIES), window)),
		FIGURE("cpu_stolen", UNIT_SHARE, if_risen(stolen_share(in, disk), window)),
	} };
}

/* Fill in a sentence, or with no @text only see whether all its terms are known. */
static bool expand(const struct story *story, const struct terms *in, const char *form, char **text)
{
	for (const char *key; (key = strchr(form, '{')); form = strchr(key, '}') + 1) {
		__autofree char *name = NULL;
		size_t length = strcspn(++key, "!}"), i = 0;
		struct term term;

		while (strncmp(in->at[i].key, key, length) || in->at[i].key[length])
			i++;
		term = in[DURING].at[i];
		if (!term.text && !(term.figure.unit && isfinite(term.figure.value)))
			return false;
		if (!text)
			continue;
		name = starts_with(key, "op.") ?
			       xformat("%s%s", op_table[story->op].name, term.key + 2) :
			       xstrdup(term.key + (term.figure.subject ? 4 : 0));
		term.figure.name = name;
		if (key[length] != '!')
			term.figure.baseline = in[BASELINE].at[i].figure.value;
		text_append(text, "%.*s%s", (int)(key - form - 1), form,
			    term.text ?: cite(story->finding, term.figure));
	}
	if (text)
		text_append(text, "%s", form);
	return true;
}

static void tell_cause(const struct story *story, const struct terms *in)
{
	enum cause cause = story->finding->cause;
	__autofree char *text = xformat("Cause: %s.", cause_table[cause].words);

	for (size_t row = 0; row < ARRAY_SIZE(sentences); row++) {
		for (size_t i = 0;
		     sentences[row].causes & BIT(cause) && i < ARRAY_SIZE(sentences->choices);
		     i++) {
			const char *form = sentences[row].choices[i];

			if (form && expand(story, in, form, NULL)) {
				text_append(&text, " ");
				expand(story, in, form, &text);
				break;
			}
		}
	}
	say(&story->finding->details, "%s", text);
}

char *shares_in_words(struct finding *finding)
{
	char *text = NULL;

	for (size_t i = 0;
	     i < finding->nr_shares && (!i || finding->shares[i].share >= LEAST_SHARE); i++) {
		const struct share *share = &finding->shares[i];

		text_append(&text, "%s %s %s", i ? "," : "Added time:",
			    format_percent(llround(100 * share->share)).text,
			    part_name(share->part));
		if (share->subject && i && !strcmp(share->subject, share[-1].subject ?: ""))
			text_append(&text, " (the same)");
		else if (share->subject)
			text_append(&text, " (%s)", name_of(finding, share->subject));
	}
	text_append(&text, ".");
	return text;
}

/* The shares, and the times at the layer where the delay arose. */
static void tell_shares(const struct story *story, const struct terms *in)
{
	const char *layer = "On {disk}, {ops} took {op.mean}. The device itself took {op.disk}.";
	struct finding *finding = story->finding;
	__autofree char *text = shares_in_words(finding);

	if (finding->cause != CAUSE_OUTAGE && finding->cause != CAUSE_LIMIT &&
	    expand(story, in, layer, NULL)) {
		text_append(&text, " ");
		expand(story, in, layer, &text);
	}
	say(&finding->details, "%s", text);
}

/* "reads took 13.0ms, up from 1.40ms", or the like for the victim's figure. */
static void append_time(char **text, struct finding *finding, const struct victim *victim)
{
	__autofree char *name = xformat("%s.%s", op_table[victim->op].name, victim->figure);
	bool longest = !strcmp(victim->figure, "max");

	text_append(text, "%s%s %s %s", strcmp(victim->figure, "p99") ? "" : "the slowest 1% of ",
		    op_table[victim->op].plural, longest ? "took up to" : "took",
		    cite(finding,
			 (struct figure){ name, UNIT_NS, victim->ns,
					  longest ? NAN : victim->baseline_ns, victim->disk,
					  victim->own ? victim->workload : NULL }));
	if (longest && !isnan(victim->baseline_ns))
		text_append(text, ", where the usual mean is %s",
			    format_span(integer_of(victim->baseline_ns)).text);
}

static void tell_victims(struct finding *finding)
{
	__autofree char *text = NULL;

	for (size_t i = 0; i < finding->nr_victims && i < MAX_VICTIMS; i++) {
		const struct victim *victim = &finding->victims[i];

		if (!victim->workload || !strcmp(victim->figure, "blocked"))
			continue;
		text_append(&text, "%s%s (on %s, %s", text ? "; " : "",
			    name_of(finding, victim->workload), victim->disk->label,
			    victim->own ? "its " : "");
		append_time(&text, finding, victim);
		text_append(&text, ")");
	}
	if (text && finding->nr_victims > MAX_VICTIMS)
		text_append(&text, "; and %zu more", finding->nr_victims - MAX_VICTIMS);
	if (text)
		say(&finding->details, "Hurt: %s.", text);
}

static void tell_summary(struct finding *finding, const struct inquiry *inquiry)
{
	const struct disk *disk = finding->disk;
	struct work work = work_in(inquiry, DURING, disk, ALL_OPS);
	struct victim time = time_of(inquiry, inquiry->felt);
	__autofree char *name = xformat("%s.p99", op_table[time.op].name);
	struct figure p99 = { name, UNIT_NS,
			      time_in(inquiry, DURING, disk, time.op, STAT_PERCENTILE),
			      time_in(inquiry, BASELINE, disk, time.op, STAT_PERCENTILE), disk };
	struct figure longest = { "longest", UNIT_NS, longest_ns(inquiry, disk, BIT(time.op)), NAN,
				  disk };
	char *text = place_in_words(finding, NULL);

	text_append(&text, ": ");
	if (inquiry->episode->symptom == SYMPTOM_FAILED) {
		text_append(&text, "%s of its I/Os failed",
			    cite(finding,
				 (struct figure){ "failed", UNIT_COUNT, work.errors, NAN, disk }));
	} else if (!strcmp(time.figure, "max") && time.ns > work.worst_ns) {
		text_append(&text, "I/O was stuck for at least %s",
			    cite(finding,
				 (struct figure){ "oldest", UNIT_NS, time.ns, NAN, disk }));
	} else if (!work.count) {
		text_append(&text, "the device was not running");
	} else {
		append_time(&text, finding, &time);
		if (!strcmp(time.figure, "mean") && !isnan(p99.value))
			text_append(&text, " (p99 %s)", cite(finding, p99));
	}
	if (strcmp(time.figure, "max") && longest.value >= fmax(HANG_NS, 2 * p99.value))
		text_append(&text, ". The slowest took %s", cite(finding, longest));
	text_append(&text, ".");
	finding->summary = keep(finding, text);
}

void append_source(char **command, const struct inquiry *inquiry)
{
	const struct query *query = &inquiry->timeline->source->query;

	for (size_t i = 0; i < query->nr_files; i++) {
		if (!strcmp(query->files[i], DEFAULT_RECORDING) && query->nr_files == 1)
			break;
		command_append(command, "-f");
		command_append(command, query->files[i]);
	}
	if (query->nr_files)
		text_append(command, " --from %s --to %s", format_argument(inquiry->from_ns).text,
			    format_argument(inquiry->to_ns).text);
}

void tell_advice(struct finding *finding)
{
	if (!finding->notice)
		finding->advice = mechanism_table[finding->mechanism].advice ?:
					  cause_table[finding->cause].advice;
}

static void tell_command(struct finding *finding, const struct inquiry *inquiry,
			 const struct disk *layer)
{
	const struct query *query = &inquiry->timeline->source->query;
	char *text = xstrdup(cause_table[finding->cause].command);
	bool of_workloads = strstr(text, "top");
	struct work work = work_in(inquiry, DURING, finding->disk, BIT(finding->op));

	if (!of_workloads && work.felt_ns > 1.001 * work.total_ns && !work.limited_ns)
		text_append(&text, " --phase full");
	append_source(&text, inquiry);
	if (finding->disk->label[0] == '-' || layer->label[0] == '-')
		command_append(&text, "--");
	command_append(&text, finding->disk->label);
	/* Unlike a tree, a list of workloads leaves out the layers that are not named. */
	if (of_workloads && layer != finding->disk)
		command_append(&text, layer->label);
	if (!query->nr_files)
		command_append(&text, "1");
	finding->command = keep(finding, text);
}

/* The op that was slow at a layer. A layer need not pass an op down as it is. */
static enum iolat_op op_at(const struct inquiry *inquiry, const struct disk *disk)
{
	enum iolat_op op = inquiry->felt->op == IOLAT_OP_FSYNC ? IOLAT_OP_WRITE : inquiry->felt->op;
	const struct effect *best = NULL;

	if (inquiry->finding->mechanism == MECHANISM_FLUSH)
		return IOLAT_OP_FLUSH;
	for_each_effect(effect, inquiry->episode)
		if (effect->disk == disk && effect->op != IOLAT_OP_FSYNC &&
		    (!best || effect->op == op))
			best = effect;
	return best ? best->op : op;
}

void tell_story(const struct inquiry *inquiry, const struct share *culprit)
{
	struct finding *finding = inquiry->finding;
	const struct disk *disk = (culprit ?: finding->shares)->disk ?: finding->disk;
	struct story story = { inquiry, finding, culprit ? *culprit : (struct share){}, disk,
			       op_at(inquiry, disk) };
	struct terms in[] = { terms_in(&story, DURING), terms_in(&story, BASELINE) };

	tell_summary(finding, inquiry);
	tell_cause(&story, in);
	if (inquiry->episode->symptom == SYMPTOM_SLOW)
		tell_shares(&story, in);
	tell_victims(finding);
	tell_advice(finding);
	tell_command(finding, inquiry, disk);
}

void tell_extent(struct finding *finding)
{
	__autofree char *others = NULL;

	for (size_t i = 1; i < finding->touched.count; i++)
		text_append(&others, "%s%s", others ? ", " : "", finding->touched.disks[i]->label);
	if (others)
		say(&finding->details, "It also showed on %s.", others);
	if (finding->times > 1)
		say(&finding->details,
		    "It came in %s parts. These figures and the command are of the worst.",
		    cite(finding, (struct figure){ "times", UNIT_COUNT, (double)finding->times, NAN,
						   finding->disk }));
}
