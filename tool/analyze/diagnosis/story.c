// SPDX-License-Identifier: GPL-2.0
#include "analysis/ranking.h"
#include "diagnosis/blame.h"
#include "store/db.h"

/* The sentences leave out smaller shares and further victims. JSON has them all. */
#define LEAST_SHARE 0.05
#define MAX_VICTIMS 3

#define BY_DEVICE (BIT(CAUSE_DEVICE) | BIT(CAUSE_MEMBER))
#define BY_LOAD (BIT(CAUSE_NEIGHBOUR) | BIT(CAUSE_OVERLOAD) | BIT(CAUSE_REBUILD))
/* A holdup has these sentences in place of those of its cause. */
#define HOLDUP BIT(NR_CAUSES)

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
	{ HOLDUP,
	  { "{workload} {happened}. It read {own:refaults}, of pages that reclaim had taken from it.",
	    "{mount} {happened}." } },
	{ HOLDUP,
	  { "Most of the added dirty pages came from {process} in {writer}.",
	    "Most of the added dirty pages came from {writer}." } },
	{ BY_LOAD | HOLDUP, { "Its parent was {starter}." } },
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
		enum unit unit; /* the rest is only for a figure */
		double value;
		const struct disk *disk;
		const char *subject;
	} at[48];
};

struct story {
	const struct inquiry *inquiry;
	struct finding *finding;
	const struct disk *disk; /* at which the time was spent; for a holdup, any of its host */
	enum iolat_op op; /* of that disk, at which most of it was */
	struct terms now, usual;
};

/* What people call a cgroup or another subject. It may be NULL. */
static const char *name_of(struct finding *finding, const char *workload)
{
	if (is_root_cgroup(workload))
		return "the root cgroup";
	return workload ? keep(finding, cgroup_short_name(workload)) : NULL;
}

/* The name of a figure of an op, such as "read.mean". */
static const char *figure_of(struct finding *finding, enum iolat_op op, const char *figure)
{
	return *say(&finding->kept, "%s.%s", op_table[op].name, figure);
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
	const struct share *culprit = &story->finding->culprit;
	const struct disk *disk = story->disk, *job = culprit->job;
	struct finding *finding = story->finding;
	const char *subject = culprit->subject;
	bool is_cgroup = subject && subject == culprit->cgroup;
	bool lost_cache = culprit->cause == CAUSE_CACHE;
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
	double stopped_ns = (double)sample->state.ns, sync = NAN;
	const char *action = job ? sync_action(in, job, &sync) : NULL;

	return (struct terms){ {
		{ "disk", disk->label },
		{ "ops", op_table[story->op].plural },
		{ "how", mechanism_table[culprit->mechanism].words },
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
		{ "mount", finding->mount ?: "A filesystem" },
		{ "happened", wait_rules[inquiry->episode->wait].sentence },
		{ "writer", culprit->cgroup && !lost_cache ? name_of(finding, subject) : NULL },
		{ "own:refaults", NULL, UNIT_BYTES_PER_S,
		  lost_cache ? cgroup_bytes(inquiry, window, cgroup, WHO_REFAULT_BYTES) : NAN, NULL,
		  cgroup },
		{ "rate", NULL, UNIT_IOPS, data.iops, disk },
		{ "bandwidth", NULL, UNIT_BYTES_PER_S, data.bandwidth, disk },
		{ "op.mean", NULL, UNIT_NS, time_in(inquiry, window, disk, story->op, STAT_MEAN),
		  disk },
		{ "op.disk", NULL, UNIT_NS, ratio(op.service_ns, issued), disk },
		{ "peers_mean", NULL, UNIT_NS, peers.nr_peers ? (double)peers.peers_ns : NAN,
		  disk },
		{ "stopped", NULL, UNIT_NS, stopped_ns >= HANG_NS ? stopped_ns : NAN, disk },
		{ "longest_wait", NULL, UNIT_NS, longest_ns(inquiry, disk, BLOCK_OPS), disk },
		{ "errors", NULL, UNIT_COUNT, all.errors, disk },
		{ "limited_mean", NULL, UNIT_NS, ratio(all.limited_ns, all.count), disk },
		{ "sync", NULL, UNIT_SHARE, sync, job },
		{ "discard.rate", NULL, UNIT_IOPS, trims.iops, disk },
		{ "discard.mean", NULL, UNIT_NS,
		  ratio(trims.felt_ns, trims.count * (culprit->mechanism == MECHANISM_DISCARD)),
		  disk },
		{ "own:rate", NULL, UNIT_IOPS, cgroup_rate(in, disk, cgroup, WHO_IO_COUNTS), disk,
		  cgroup },
		{ "own:bandwidth", NULL, UNIT_BYTES_PER_S,
		  window != DURING || read + written ? read + written : NAN, disk, cgroup },
		{ "own:limited_per_s", NULL, UNIT_NS,
		  all.limited_ns ? cgroup_rate(in, disk, cgroup, BIT(WHO_LIMITED_NS)) : NAN, disk,
		  cgroup },
		{ "own:admit_per_s", NULL, UNIT_NS,
		  cgroup_rate(in, disk, cgroup, BIT(WHO_ADMIT_NS)), disk, cgroup },
		{ "memory_pressure", NULL, UNIT_SHARE,
		  if_risen(host_rate(in, disk, MEMORY_SERIES), window) },
		{ "swap", NULL, UNIT_BYTES_PER_S, if_risen(swap_rate(in, disk), window) },
		{ "cpu_pressure", NULL, UNIT_SHARE,
		  if_risen(host_rate(in, disk, CPU_SERIES), window) },
		{ "cpu_stolen", NULL, UNIT_SHARE, if_risen(stolen_share(in, disk), window) },
	} };
}

/* Add a sentence to @text. If one of its terms is unknown, it adds nothing and returns false. */
static bool fill_in(const struct story *story, const char *form, char **text)
{
	__autofree char *filled = xstrdup("");
	struct finding *finding = story->finding;
	size_t nr_cited = finding->nr_evidence;

	for (const char *key; (key = strchr(form, '{')); form = strchr(key, '}') + 1) {
		const struct term *term = story->now.at, *usual = story->usual.at;
		size_t length = strcspn(++key, "!}");
		struct figure figure;

		for (; strncmp(term->key, key, length) || term->key[length]; term++)
			usual++;
		if (!term->text && !(term->unit && isfinite(term->value))) {
			finding->nr_evidence = nr_cited;
			return false;
		}
		figure = (struct figure){ term->key,   term->unit,
					  term->value, key[length] == '!' ? NAN : usual->value,
					  term->disk,  term->subject };
		if (starts_with(key, "op."))
			figure.name = figure_of(finding, story->op, term->key + strlen("op."));
		else if (starts_with(key, "own:"))
			figure.name += strlen("own:");
		text_append(&filled, "%.*s%s", (int)(key - form - 1), form,
			    term->text ?: cite(finding, figure));
	}
	text_append(text, " %s%s", filled, form);
	return true;
}

static void tell_cause(const struct story *story)
{
	enum cause cause = story->finding->culprit.cause;
	unsigned int kind = story->inquiry->episode->symptom == SYMPTOM_BLOCKED ? HOLDUP :
										  BIT(cause);
	char **text = say(&story->finding->details, "Cause: %s.", cause_table[cause].words);

	for_each_item(row, sentences, ARRAY_SIZE(sentences))
		for_each_item(form, row->choices, ARRAY_SIZE(row->choices))
			if (!(row->causes & kind) || !*form || fill_in(story, *form, text))
				break;
}

/* The shares, and the times at the layer where the delay arose. */
static void tell_shares(const struct story *story)
{
	struct finding *finding = story->finding;
	enum cause cause = finding->culprit.cause;
	char **text = say(&finding->details, "Added time:");

	for_each_item(share, finding->shares, finding->nr_shares) {
		bool first = share == finding->shares;

		if (!first && share->share < LEAST_SHARE)
			break;
		text_append(text, "%s %s %s", first ? "" : ",",
			    format_percent(llround(100 * share->share)).text,
			    part_name(share->part));
		if (share->subject && !first && are_same(share->subject, share[-1].subject))
			text_append(text, " (the same)");
		else if (share->subject)
			text_append(text, " (%s)", name_of(finding, share->subject));
	}
	text_append(text, ".");
	if (story->inquiry->felt && cause != CAUSE_OUTAGE && cause != CAUSE_LIMIT)
		fill_in(story, "On {disk}, {ops} took {op.mean}. The device itself took {op.disk}.",
			text);
}

/* "reads took 13.0ms, up from 1.40ms", or the like for the victim's figure. */
static const char *time_in_words(struct finding *finding, const struct victim *victim)
{
	bool longest = !strcmp(victim->figure, "max");
	char *text = xformat("%s%s %s %s",
			     strcmp(victim->figure, "p99") ? "" : "the slowest 1% of ",
			     op_table[victim->op].plural, longest ? "took up to" : "took",
			     CITE(finding, figure_of(finding, victim->op, victim->figure), UNIT_NS,
				  victim->ns, longest ? NAN : victim->baseline_ns, victim->disk,
				  victim->own ? victim->workload : NULL));

	if (longest && !isnan(victim->baseline_ns))
		text_append(&text, ", where the usual mean is %s",
			    format_span(integer_of(victim->baseline_ns)).text);
	return keep(finding, text);
}

/* "postgres in db.service was blocked for 930ms in each second, up from 12ms". */
static const char *blocked_in_words(struct finding *finding, const struct victim *victim)
{
	const struct blocked_time *time = &victim->blocked;
	const char *process = keep(finding, process_title(time->comm, time->role));
	const char *home = is_root_cgroup(victim->workload) ? NULL :
							      name_of(finding, victim->workload);

	return *say(&finding->kept, "%s%s%s was blocked for %s", process, home ? " in " : "",
		    home ?: "",
		    CITE(finding, "blocked_per_s", UNIT_NS_PER_S, time->ns, time->baseline_ns, NULL,
			 victim->workload ?: process));
}

/* A victim has the time of its I/O, the time for which its tasks were blocked, or both. */
static void tell_victims(struct finding *finding)
{
	for_each_item(victim, finding->victims, MIN(finding->nr_victims, MAX_VICTIMS)) {
		const struct blocked_time *time = &victim->blocked;
		bool timed = strcmp(victim->figure, "blocked") != 0;

		if (timed && victim->workload)
			say(&finding->details, "Hurt: %s (on %s, %s%s).",
			    name_of(finding, victim->workload), victim->disk->label,
			    victim->own ? "its " : "", time_in_words(finding, victim));
		if (time->samples)
			say(&finding->details, "%s: %s, by %s samples. It waited most %s%s%s.",
			    timed ? "Blocked" : "Hurt", blocked_in_words(finding, victim),
			    format_integer(integer_of(time->samples)).text,
			    wait_table[time->wait].words, time->file ? ", on " : "",
			    time->file ?: "");
	}
	if (finding->nr_victims > MAX_VICTIMS)
		say(&finding->details, "%zu more workloads were hurt.",
		    finding->nr_victims - MAX_VICTIMS);
	if (finding->culprit_file && finding->culprit.subject && !finding->notice &&
	    finding->culprit.cause != CAUSE_OVERLOAD)
		say(&finding->details, "%s itself waited most on %s.",
		    name_of(finding, finding->culprit.subject), finding->culprit_file);
}

/* What an episode of the block layer did to the disk at which it was felt. */
static void append_effect(char **text, const struct inquiry *inquiry)
{
	struct finding *finding = inquiry->finding;
	const struct disk *disk = finding->disk;
	struct work work = work_in(inquiry, DURING, disk, ALL_OPS);
	struct victim time = time_of(inquiry, inquiry->felt);
	struct figure p99 = { figure_of(finding, time.op, "p99"), UNIT_NS,
			      time_in(inquiry, DURING, disk, time.op, STAT_PERCENTILE),
			      time_in(inquiry, BASELINE, disk, time.op, STAT_PERCENTILE), disk };
	double slowest_ns = longest_ns(inquiry, disk, BIT(time.op));

	if (inquiry->episode->symptom == SYMPTOM_FAILED) {
		text_append(text, "%s of its I/Os failed",
			    CITE(finding, "failed", UNIT_COUNT, work.errors, NAN, disk));
	} else if (!strcmp(time.figure, "max") && time.ns > work.worst_ns) {
		text_append(text, "I/O was stuck for at least %s",
			    CITE(finding, "oldest", UNIT_NS, time.ns, NAN, disk));
	} else if (!work.count) {
		text_append(text, "the device was not running");
	} else {
		text_append(text, "%s", time_in_words(finding, &time));
		if (!strcmp(time.figure, "mean") && !isnan(p99.value))
			text_append(text, " (p99 %s)", cite(finding, p99));
	}
	if (strcmp(time.figure, "max") && slowest_ns >= fmax(HANG_NS, 2 * p99.value))
		text_append(text, ". The slowest took %s",
			    CITE(finding, "longest", UNIT_NS, slowest_ns, NAN, disk));
}

/* It begins with a place such as "/var/lib/postgresql (vg0-data)". A holdup has only its own mount. */
static void tell_summary(const struct inquiry *inquiry)
{
	struct finding *finding = inquiry->finding;
	const char *mount = finding->mount, *host = host_prefix(finding->host);
	__autofree char *volume = mount ? volume_at(mount) : NULL;
	char *text = NULL;

	if (finding->disk) {
		text = mount ? xformat("%s%s", volume ? "volume " : "", volume ?: mount) :
			       mounts_in_words(finding->disk, finding->start_ns, finding->end_ns);
		text_append(&text, text ? " (%s): " : "%s: ", finding->disk->label);
	} else if (mount || host) {
		text = xformat("%s: ", mount ? finding->culprit.subject : host);
	}
	if (inquiry->felt)
		append_effect(&text, inquiry);
	else
		text_append(&text, "%s", blocked_in_words(finding, &finding->felt));
	text_append(&text, ".");
	finding->summary = keep(finding, text);
}

/* The command that shows the figures. @layer is where the time was spent, unless it is a holdup. */
static char *command_of(const struct inquiry *inquiry, const struct disk *layer)
{
	const struct query *query = &inquiry->timeline->source->query;
	const struct finding *finding = inquiry->finding;
	char *text = xstrdup(inquiry->felt ? cause_table[finding->culprit.cause].command :
					     "iolat top --by wait -v");
	bool of_workloads = strstr(text, "top");
	struct work work = inquiry->felt ?
				   work_in(inquiry, DURING, finding->disk, BIT(finding->op)) :
				   (struct work){};

	if (!of_workloads && work.felt_ns > 1.001 * work.total_ns && !work.limited_ns)
		text_append(&text, " --phase full");
	for (size_t i = 0; i < query->nr_files; i++) {
		if (!strcmp(query->files[i], DEFAULT_RECORDING) && query->nr_files == 1)
			break;
		command_append(&text, "-f");
		command_append(&text, query->files[i]);
	}
	if (query->nr_files)
		text_append(&text, " --from %s --to %s",
			    format_argument(finding->figures_start_ns).text,
			    format_argument(finding->figures_end_ns).text);
	if (!inquiry->felt)
		return text;
	if (finding->disk->label[0] == '-' || layer->label[0] == '-')
		command_append(&text, "--");
	command_append(&text, finding->disk->label);
	/* Unlike a tree, a list of workloads leaves out the layers that are not named. */
	if (of_workloads && layer != finding->disk)
		command_append(&text, layer->label);
	if (!query->nr_files)
		command_append(&text, "1");
	return text;
}

/* The op that was slow at a layer. A layer need not pass an op down as it is. */
static enum iolat_op op_at(const struct inquiry *inquiry, const struct disk *disk)
{
	const struct finding *finding = inquiry->finding;
	enum iolat_op op = finding->op == IOLAT_OP_FSYNC ? IOLAT_OP_WRITE : finding->op;
	const struct effect *best = NULL;

	if (finding->culprit.mechanism == MECHANISM_FLUSH)
		return IOLAT_OP_FLUSH;
	for_each_effect(effect, inquiry->episode)
		if (effect->disk == disk && effect->op != IOLAT_OP_FSYNC &&
		    (!best || effect->op == op))
			best = effect;
	return best ? best->op : op;
}

void tell_story(const struct inquiry *inquiry)
{
	struct finding *finding = inquiry->finding;
	const struct share *culprit = &finding->culprit;
	const struct disk *disk = (culprit->cause ? culprit : finding->shares)->disk ?:
										       finding->disk;
	struct story story = { inquiry, finding, disk ?: finding->host, op_at(inquiry, disk) };

	story.now = terms_in(&story, DURING);
	story.usual = terms_in(&story, BASELINE);
	tell_summary(inquiry);
	tell_cause(&story);
	if (BIT(inquiry->episode->symptom) & (BIT(SYMPTOM_SLOW) | BIT(SYMPTOM_BLOCKED)))
		tell_shares(&story);
	tell_victims(finding);
	if (!finding->notice)
		finding->advice = mechanism_table[culprit->mechanism].advice ?:
					  cause_table[culprit->cause].advice;
	finding->command = keep(finding, command_of(inquiry, story.disk));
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
		    CITE(finding, "times", UNIT_COUNT, (double)finding->times, NAN, finding->disk));
}
