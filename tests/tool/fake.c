// SPDX-License-Identifier: GPL-2.0
#include <sys/sysmacros.h>

#include "base/tick.h"
#include "fake.h"

#define PAST_STEP_NS (10 * NSEC_PER_SEC)
#define PAST_END_NS (FAKE_NOW_NS + 3 * PAST_STEP_NS)

struct fake fake;
void (*fake_extension)(const struct query *query, struct interval *interval);

struct fake_source {
	struct source source;
	struct pace pace;
	uint64_t now_ns;
	unsigned int calls;
	unsigned int gave_ios; /* a host that changes passes its I/Os on only once */
};

#define fake_of(source) ((struct fake_source *)(source))

void fake_reset(void)
{
	interval_free(&fake.counts);
	catalog_free(&fake.catalog);
	fake = (struct fake){};
}

struct sample *fake_disk(const char *name)
{
	struct disk *disk = catalog_add(&fake.catalog);
	struct sample *sample = interval_sample(&fake.counts, disk);

	disk->name = xstrdup(name);
	disk->label = xstrdup(name);
	disk->host = xstrdup("db1");
	disk->phases = REQUEST_PHASES;
	*sample = idle_sample(disk);
	sample->figures = HAS_WAITS | HAS_LIMITS | HAS_STATE;
	return sample;
}

static struct disk *find_disk(const char *name)
{
	for (size_t i = 0; i < fake.catalog.count; i++)
		if (!strcmp(fake.catalog.disks[i]->name, name))
			return fake.catalog.disks[i];
	return NULL;
}

struct sample *fake_sample(const char *name)
{
	return interval_sample(&fake.counts, find_disk(name));
}

void fake_stack(const char *upper, const char *lower)
{
	find_disk(upper)->phases = TOTAL_PHASE;
	disk_add_lower(find_disk(upper), lower);
}

void fake_volume(void)
{
	struct disk *disk;

	fake_disk("dm-0");
	fake_stack("dm-0", "sda");
	add_io(fake_sample("dm-0"), IOLAT_OP_READ, 250000, 1000);
	add_io(fake_disk("sda"), IOLAT_OP_READ, 200000, 1000);
	add_io(fake_sample("sda"), IOLAT_OP_WRITE, NSEC_PER_SEC, 1);
	fake_disk("sdb");

	disk = fake.catalog.disks[0];
	free(disk->label);
	disk->label = xstrdup("vg0-\"data\"");
	disk = fake.catalog.disks[1];
	disk->devt = makedev(8, 0);
	disk->wwid = xstrdup("naa.5000");
	disk->identity = (struct identity){ xstrdup("scsi"), xstrdup("Model A"), xstrdup("S1") };
	disk->stuck_threshold_ns = NSEC_PER_SEC;
}

static bool may_succeed(struct source *source)
{
	return !fake.error || fake_of(source)->calls++ < fake.good_calls ||
	       set_error(source->messages, "%s", fake.error);
}

static bool give(struct source *source, struct interval *interval, enum interval_kind kind,
		 uint64_t start_ns, uint64_t span_ns)
{
	if (!may_succeed(source))
		return false;

	if (fake.before_interval)
		fake.before_interval();
	source->module_version = fake.unloaded ? NULL : fake.version ?: "fake";
	source->untracked = fake.untracked;
	*interval = (struct interval){ start_ns, start_ns + span_ns, span_ns, .kind = kind,
				       .uncounted = fake.unloaded || fake.switched_off };
	for (size_t i = 0; i < fake.counts.nr_samples; i++)
		sample_copy(interval_sample(interval, fake.counts.samples[i].disk),
			    &fake.counts.samples[i]);
	if (fake_extension)
		fake_extension(&source->query, interval);
	return true;
}

static bool fake_total(struct source *source, struct interval *interval)
{
	return give(source, interval, fake.past ? INTERVAL_PAST : INTERVAL_CUMULATIVE, FAKE_NOW_NS,
		    source->end_ns - source->start_ns);
}

static uint64_t fake_start(struct source *source, const struct pace *pace)
{
	struct pace *own = &fake_of(source)->pace;

	*own = *pace;
	own->total_first &= !fake.past;
	if (!own->step_ns && fake.past)
		own->step_ns = pace->columns ? PAST_STEP_NS : source->end_ns - source->start_ns;
	own->step_ns = own->step_ns ?: NSEC_PER_SEC;
	return own->step_ns;
}

static bool fake_next(struct source *source, struct interval *interval)
{
	struct fake_source *own = fake_of(source);
	uint64_t start_ns = own->now_ns;

	if (own->pace.total_first) {
		own->pace.total_first = false;
		return fake_total(source, interval);
	}
	if (fake.past && start_ns >= source->end_ns)
		return false;

	own->now_ns += own->pace.step_ns;
	return give(source, interval, fake.past ? INTERVAL_PAST : INTERVAL_LATEST, start_ns,
		    own->pace.step_ns);
}

static bool fake_wait(struct source *source)
{
	return sleep_until_tick(monotonic_ns(), fake_of(source)->pace.step_ns);
}

static bool fake_selects(const struct source *source, const struct disk *disk)
{
	for (int i = 0; i < source->query.nr_names; i++)
		if (!strcmp(source->query.names[i], disk->name))
			return true;
	return !source->named;
}

static void fake_ios(struct source *source, ios_fn *on_ios, void *data)
{
	struct io_list list = { .unknown = fake.ios.unknown, .nr_unknown = fake.ios.nr_unknown };

	for (size_t i = 0; i < fake.ios.count; i++)
		if (source->query.rings & BIT(fake.ios.ios[i].ring))
			*APPEND(list.ios, list.count) = fake.ios.ios[i];
	if (may_succeed(source) && !(fake.before_interval && fake_of(source)->gave_ios++))
		on_ios(&list, data);
	free(list.ios);
}

/* The notice lets a test see what was asked for. */
static void fake_change(struct source *source, const struct change *change)
{
	for (size_t i = 0; i < fake.catalog.count; i++)
		if (source_selects(source, fake.catalog.disks[i]) && may_succeed(source))
			add_notice(source->messages, "%s: change %d to %llu for ops %#x",
				   fake.catalog.disks[i]->name, change->what,
				   (unsigned long long)change->value, change->ops);
}

static void fake_close(struct source *source)
{
	free(source);
}

struct source *fake_open(const struct query *query, struct messages *messages)
{
	static struct source_ops ops = { fake_total,   fake_start, fake_next,
					 fake_selects, fake_ios,   fake_close };
	struct fake_source *own = must(calloc(1, sizeof(*own)));

	ops.wait = fake.before_interval ? fake_wait : NULL;
	ops.stuck = fake.past ? NULL : fake_ios;
	ops.change = fake.past ? NULL : fake_change;
	own->now_ns = FAKE_NOW_NS;
	own->source = (struct source){ &ops,
				       *query,
				       messages,
				       &fake.catalog,
				       .named = query->nr_names,
				       .privileged = fake.privileged,
				       .can_lease = !fake.past,
				       .module_version = "fake" };
	if (fake.past) {
		own->source.start_ns = FAKE_NOW_NS;
		own->source.end_ns = PAST_END_NS;
		own->source.sampled_ns = PAST_STEP_NS;
	}
	if (query->fsync == FSYNC_ASKED_FOR)
		add_notice(messages, "fsync is leased");
	if (fake.notice)
		add_notice(messages, "%s", fake.notice);
	if (may_succeed(&own->source))
		return &own->source;

	free(own);
	return NULL;
}
