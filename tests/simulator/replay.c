// SPDX-License-Identifier: GPL-2.0
/*
 * A source that offers a record as a recording would. It gets a longer past by repeating the
 * record's first minute, which is healthy, and the other hosts repeat that minute throughout.
 */
#include "model/merge.h"
#include "model/who.h"
#include "simulator.h"
#include "store/codec.h"
#include "view/results.h"

#define NR_HOSTS 50

static const int past_minutes[NR_VARIANTS] = { [MINUTES] = 10, [LONG_RANGE] = 180, [HOSTS] = 5 };

struct playback {
	struct source source;
	struct record *record;
	enum variant variant;
	struct catalog hosts;
};

/* A sum of intervals, which borrows the first one for as long as that is the only one. */
struct window {
	struct interval sum;
	int parts;
};

static const struct interval *minute_of(struct record *record, int minute)
{
	struct interval *sum = &record->minutes[minute];
	struct who_set all;

	if (sum->end_ns)
		return sum;
	for (int i = 60 * minute; i < MIN(60 * minute + 60, record->scenario->seconds); i++)
		interval_add(sum, &record->seconds[i]);
	all = sum->who;
	sum->who = busiest_of(&all, MERGED_PROCESSES);
	who_set_free(&all);
	return sum;
}

/* Add the second or the minute that begins at @at, or else its like in the first minute. */
static void extend(struct window *window, struct record *record, int at, int length, bool healthy,
		   bool who)
{
	int second = at < 0 || healthy ? (at % 60 + 60) % 60 : at;
	struct interval part = length > 1 ? *minute_of(record, second / 60) :
					    record->seconds[second];
	struct interval first = window->sum;

	part.start_ns = wall_ns(at);
	part.end_ns = wall_ns(at + length);
	if (!who)
		part.who = (struct who_set){};
	if (!window->parts++) {
		window->sum = part;
		return;
	}
	if (window->parts == 2) {
		window->sum = (struct interval){};
		interval_add(&window->sum, &first);
	}
	interval_add(&window->sum, &part);
}

/* Pass on the first host's interval together with those of the others, which are all alike. */
static void pass_hosts(const struct playback *playback, const struct interval *first,
		       const struct interval *others, const struct visit *visit)
{
	static struct sample samples[NR_HOSTS * MAX_DEVICES];
	struct host_cpus cpus[NR_HOSTS];
	struct who_cover covers[NR_HOSTS];
	struct interval all = { first->start_ns, first->end_ns, first->span_ns, samples };
	size_t each = first->nr_samples, from = visit->host ? visit->host->host_index : 0;
	size_t count = visit->host ? 1 : NR_HOSTS;

	for (size_t host = from; host < from + count; host++) {
		const struct interval *own = host ? others : first;
		const char *name = playback->hosts.disks[host * each]->host;

		for_each(sample, own->samples, each) {
			samples[all.nr_samples] = *sample;
			samples[all.nr_samples].disk =
				playback->hosts.disks[from * each + all.nr_samples];
			all.nr_samples++;
		}
		for_each(series, own->series.list, own->series.count) {
			*APPEND(all.series.list, all.series.count) = *series;
			all.series.list[all.series.count - 1].name =
				xformat("%s:%s", name, series->name);
		}
		cpus[host] = *own->cpus.hosts;
		covers[host] = visit->who ? *own->who.covers : (struct who_cover){};
		cpus[host].host = covers[host].host = name;
	}
	for (size_t i = 0; i < NR_WHO_KINDS * count; i++) {
		const struct who_set *own = from + i % count ? &others->who : &first->who;
		struct disk **disks = &playback->hosts.disks[(from + i % count) * each];

		for_each(who, own->list, own->count) {
			struct who copy = *who;

			copy.host = disks[0]->host;
			copy.disk = who->disk ? disks[who->disk->index] : NULL;
			if (who->kind == i / count)
				*APPEND(all.who.list, all.who.count) = copy;
		}
	}
	all.cpus = (struct cpu_set){ cpus + from, count };
	all.who.covers = covers + from;
	all.who.nr_covers = visit->who ? count : 0;
	visit->on_interval(&all, visit->data);
	series_free(&all.series);
	free(all.who.list);
}

static void pass_on(const struct playback *playback, struct window *windows,
		    const struct visit *visit)
{
	if (windows[1].parts)
		pass_hosts(playback, &windows[0].sum, &windows[1].sum, visit);
	else if (windows[0].parts)
		visit->on_interval(&windows[0].sum, visit->data);
	for_each(window, windows, 2) {
		if (window->parts > 1)
			interval_free(&window->sum);
		window->parts = 0;
	}
}

/* As in a recording, steps of a minute or more begin at round times. */
static uint64_t step_of(const struct visit *visit, uint64_t ns)
{
	uint64_t step_ns = visit->step_ns;

	return step_ns ?
		       (ns - (step_ns < NSEC_PER_MINUTE ? visit->from_ns % step_ns : 0)) / step_ns :
		       0;
}

static void pass_intervals(const struct playback *playback, const struct visit *visit)
{
	int end = playback->record->scenario->seconds;
	struct window windows[2] = {};
	uint64_t step = 0;

	for (int at = -60 * past_minutes[playback->variant], length; at < end; at += length) {
		uint64_t first_ns = wall_ns(at), last_ns;

		length = at % 60 ? 1 : MIN(60, end - at);
		last_ns = wall_ns(at + length) - 1;
		if (last_ns < visit->from_ns || first_ns >= visit->to_ns)
			continue;
		/* A minute is taken whole if it lies in one step, or if its seconds are gone. */
		if (playback->variant != MINUTES &&
		    (length < 60 || first_ns < visit->from_ns || last_ns >= visit->to_ns ||
		     step_of(visit, first_ns) != step_of(visit, last_ns)))
			length = 1;
		first_ns = wall_ns(at + length / 2.0);
		if (playback->variant != MINUTES &&
		    (first_ns < visit->from_ns || first_ns >= visit->to_ns))
			continue;
		if (step_of(visit, first_ns) != step)
			pass_on(playback, windows, visit);
		step = step_of(visit, first_ns);
		for (int i = 0; i <= (playback->variant == HOSTS); i++)
			extend(&windows[i], playback->record, at, length, i, visit->who);
	}
	pass_on(playback, windows, visit);
}

static void revisit(struct source *source, const struct visit *visit)
{
	const struct playback *playback = (struct playback *)source;
	const struct record *record = playback->record;
	struct io_list list = {};

	if (visit->on_interval)
		pass_intervals(playback, visit);
	if (!visit->on_ios || playback->variant == MINUTES)
		return;
	for_each(io, record->outliers.ios, record->outliers.count) {
		struct io *copy;

		if (io->time_ns < visit->from_ns || io->time_ns >= visit->to_ns)
			continue;
		copy = APPEND(list.ios, list.count);
		*copy = io_copy(io);
		for (size_t i = 0; i < record->catalog.count; i++)
			if (record->catalog.disks[i]->name == io->disk)
				copy->disk = copy->label = source->catalog->disks[i]->name;
	}
	if (list.count)
		visit->on_ios(&list, visit->data);
	io_list_free(&list);
}

static bool selects(const struct source *source, const struct disk *disk)
{
	return true;
}

struct judgement replay(struct record *record, enum variant variant, bool show)
{
	static const struct source_ops ops = { .selects = selects, .revisit = revisit };
	const struct scenario *scenario = record->scenario;
	int past = past_minutes[variant];
	struct messages messages = {};
	struct playback playback = {
		{ &ops, diagnosis_query, &messages, &record->catalog,
		  .module_version = IOLAT_VERSION, .sampled_ns = NSEC_PER_SEC,
		  .start_ns = wall_ns(past ? -60 * past : scenario->from),
		  .end_ns = wall_ns(past ? scenario->seconds : scenario->to) },
		record,
		variant,
	};
	struct judgement judgement;
	struct findings findings;

	for (int i = 0; variant == HOSTS && i < NR_HOSTS; i++) {
		__autofree char *name = xformat("db%02d", i);

		catalog_add_host(&playback.hosts, scenario, name);
		playback.source.catalog = &playback.hosts;
	}
	findings = diagnose(&playback.source);
	if (messages.error)
		fail("%s", messages.error);
	judgement = judge(record, &findings);
	if (show) {
		struct view view = view_for(stdout, (struct style){});

		view_findings(&view, &findings);
	}
	findings_free(&findings);
	messages_free(&messages);
	catalog_free(&playback.hosts);
	return judgement;
}
