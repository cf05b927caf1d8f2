// SPDX-License-Identifier: GPL-2.0
#include "view/results.h"

/* A lack of incidents must not be taken for the health of everything. */
#define UNSEEN \
	"iolat sees block I/O and fsync, but not waits for the page cache, a filesystem's locks, a freeze or NFS."
#define UNSEEN_BY_SAMPLES \
	"iolat sees block I/O, fsync and blocked tasks, but not interruptible waits, such as most of FUSE's."

void json_add_real(json_object *object, const char *key, int decimals, double value)
{
	__autofree char *text = xformat("%.*f", decimals, value);

	if (isfinite(value))
		json_add(object, key, json_object_new_double_s(value, text));
	else
		json_add_text(object, key, NULL);
}

static void add_evidence(json_object *object, const struct finding *finding)
{
	json_object *list = json_add(object, "evidence", json_object_new_array());

	for_each_item(figure, finding->evidence, finding->nr_evidence) {
		json_object *item = json_add(list, NULL, json_object_new_object());
		int decimals = figure->unit == UNIT_IOPS || figure->unit == UNIT_SHARE ? 3 : 0;

		json_add_text(item, "figure", figure->name);
		json_add_text(item, "subject", figure->subject);
		json_add_text(item, "device", figure->disk ? figure->disk->label : NULL);
		json_add_text(item, "unit", unit_names[figure->unit]);
		json_add_real(item, "value", decimals, figure->value);
		json_add_real(item, "baseline", decimals, figure->baseline);
	}
}

static void add_shares(json_object *object, const struct finding *finding)
{
	json_object *list = json_add(object, "shares", json_object_new_array());
	double left = 1;

	for (size_t i = 0; i < finding->nr_shares && left > 0.0005; i++) {
		const struct share *share = &finding->shares[i];
		json_object *item = json_add(list, NULL, json_object_new_object());
		/* Each is rounded up, and the last takes what is left, so that they sum to 1. */
		double rounded = fmin(ceil(1000 * share->share - 1e-6) / 1000, left);

		json_add_text(item, "part", part_name(share->part));
		json_add_text(item, "subject", share->subject);
		json_add_text(item, "device", share->disk ? share->disk->label : NULL);
		json_add_real(item, "share", 3, rounded);
		json_add_container(item, share->cgroup);
		left -= rounded;
	}
}

static void add_victims(json_object *object, const struct finding *finding)
{
	json_object *list = json_add(object, "victims", json_object_new_array());

	for_each_item(victim, finding->victims, finding->nr_victims) {
		const struct blocked_time *blocked = &victim->blocked;
		json_object *item = json_add(list, NULL, json_object_new_object());

		json_add_text(item, "workload", victim->workload);
		json_add_text(item, "device", victim->disk ? victim->disk->label : NULL);
		json_add_text(item, "op", op_table[victim->op].name);
		json_add_text(item, "figure", victim->figure);
		json_add_bool(item, "own", victim->own);
		json_add_real(item, "time_ns", 0, victim->ns);
		json_add_real(item, "baseline_ns", 0, victim->baseline_ns);
		json_add_real(item, "blocked_ns", 0, blocked->samples ? blocked->ns : NAN);
		json_add_real(item, "blocked_baseline_ns", 0,
			      blocked->samples ? blocked->baseline_ns : NAN);
		json_add_real(item, "samples", 0, blocked->samples ?: NAN);
		json_add_text(item, "wait",
			      blocked->samples ? wait_table[blocked->wait].name : NULL);
		json_add_text(item, "comm", blocked->comm);
		json_add_text(item, "role", blocked->role);
		json_add_text(item, "file", blocked->file);
		json_add_container(item, victim->workload);
	}
}

/* Sentences are for people, so the names in them are made printable as on a terminal. */
static void add_sentence(json_object *parent, const char *key, const char *sentence)
{
	__autofree char *text = text_printable(sentence);

	json_add_text(parent, key, text);
}

static void add_sentences(json_object *object, const char *key, const struct sentences *sentences)
{
	json_object *list = json_add(object, key, json_object_new_array());

	for (size_t i = 0; i < sentences->count; i++)
		add_sentence(list, NULL, sentences->list[i]);
}

static json_object *add_times(json_object *object, uint64_t start_ns, uint64_t end_ns)
{
	json_add_time(object, "from", start_ns);
	json_add_time(object, "to", end_ns);
	return object;
}

void json_add_message(json_object *list, const struct fact *message)
{
	json_object *item = json_add(list, NULL, json_object_new_object());

	add_times(item, message->first_ns, message->last_ns);
	json_add_text(item, "device", message->disk ? message->disk->label : NULL);
	json_add_text(item, "text", message->text);
	json_add_number(item, "count", message->count);
}

static void add_finding(json_object *list, const struct finding *finding)
{
	json_object *object = json_add(list, NULL, json_object_new_object()), *items;

	json_add_text(object, "cause", cause_table[finding->culprit.cause].name);
	json_add_text(object, "device", finding->disk ? finding->disk->label : NULL);
	items = json_add(object, "devices", json_object_new_array());
	for_each_disk(disk, &finding->touched)
		json_add_text(items, NULL, disk->label);
	json_add_text(object, "op", op_table[finding->op].name);
	add_times(object, finding->start_ns, finding->end_ns);
	if (finding->baseline_end_ns)
		add_times(json_add(object, "baseline", json_object_new_object()),
			  finding->baseline_start_ns, finding->baseline_end_ns);
	else
		json_add_text(object, "baseline", NULL);
	json_add_text(object, "culprit", finding->culprit.subject);
	add_sentence(object, "summary", finding->summary);
	add_sentences(object, "details", &finding->details);
	add_sentence(object, "command", finding->command);
	add_evidence(object, finding);
	json_add_text(object, "severity", finding->notice ? "notice" : "incident");
	json_add_text(object, "mechanism", mechanism_table[finding->culprit.mechanism].name);
	add_shares(object, finding);
	add_victims(object, finding);
	json_add_text(object, "advice", finding->advice);
	json_add_text(object, "culprit_file", finding->culprit_file);
	json_add_container(object, finding->culprit.subject ? finding->culprit.cgroup : NULL);
	json_add_mounts(object, finding->disk, finding->start_ns, finding->end_ns);
	json_add_text(object, "kernel_messages", NULL);
	if (!finding->log_was_read)
		return;
	items = json_add(object, "kernel_messages", json_object_new_array());
	for_each_item(message, finding->messages.list, finding->messages.count)
		json_add_message(items, message);
}

json_object *json_of_findings(const struct findings *findings)
{
	json_object *root = must(json_object_new_object());
	json_object *list = json_add(root, "findings", json_object_new_array());

	for (size_t i = 0; i < findings->count; i++)
		add_finding(list, &findings->list[i]);
	add_sentences(root, "remarks", &findings->remarks);
	return add_times(root, findings->start_ns, findings->end_ns);
}

static bool are_on_one_day(uint64_t a_ns, uint64_t b_ns)
{
	return !strcmp(format_when("%F", a_ns).text, format_when("%F", b_ns).text);
}

/* A time has its date unless the line of the range has given that. */
static struct number time_of(const struct findings *findings, uint64_t ns)
{
	bool known = are_on_one_day(findings->start_ns, findings->end_ns) &&
		     are_on_one_day(findings->start_ns, ns);

	return format_clock(known ? "%T" : "%F %T", ns);
}

static void print_messages(const struct view *view, const struct findings *findings,
			   const struct facts *messages)
{
	for_each_item(message, messages->list, MIN(messages->count, QUOTED_MESSAGES)) {
		__autofree char *more =
			xformat(", and %" PRIu64 " more like it", message->count - 1);

		print_safely(view->out, "  Kernel, %s%s: %s",
			     time_of(findings, message->first_ns).text,
			     message->count > 1 ? more : "", message->text);
	}
	if (messages->count > QUOTED_MESSAGES)
		fprintf(view->out, "  Kernel: -j has all %zu messages.\n", messages->count);
}

static void print_finding(const struct view *view, const struct findings *findings,
			  const struct finding *finding)
{
	__autofree char *summary = text_printable(finding->summary);

	fprintf(view->out, "\n%s%s to %s  %s%s%s\n", view->colour ? "\033[1m" : "",
		time_of(findings, finding->start_ns).text,
		time_of(findings, finding->end_ns + NSEC_PER_SEC / 2).text,
		finding->notice ? "Notice: " : "", summary, view->colour ? "\033[0m" : "");
	for (size_t i = 0; i < finding->details.count; i++)
		print_safely(view->out, "  %s", finding->details.list[i]);
	print_messages(view, findings, &finding->messages);
	if (finding->advice)
		print_safely(view->out, "  Advice: %s", finding->advice);
	print_safely(view->out, "  See: %s", finding->command);
}

void view_findings(const struct view *view, const struct findings *findings)
{
	struct interval range = { findings->start_ns, findings->end_ns,
				  findings->end_ns - findings->start_ns };
	__autofree char *lead = NULL;

	if (view->style.json) {
		json_print(json_of_findings(findings), view->out);
		return;
	}
	lead = xformat("%s incident%s among %zu device%s in use, from",
		       findings->nr_incidents ? format_integer(findings->nr_incidents).text : "No",
		       findings->nr_incidents > 1 ? "s" : "", findings->nr_disks,
		       findings->nr_disks == 1 ? "" : "s");
	view_range(view, lead, &range);
	if (!findings->nr_incidents)
		print_safely(view->out, "%s", findings->sampled ? UNSEEN_BY_SAMPLES : UNSEEN);
	for (size_t i = 0; i < findings->count; i++)
		print_finding(view, findings, &findings->list[i]);
	if (findings->remarks.count)
		fputc('\n', view->out);
	for_each_item(remark, findings->remarks.list, findings->remarks.count)
		print_safely(view->out, "%s", *remark);
}
