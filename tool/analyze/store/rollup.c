// SPDX-License-Identifier: GPL-2.0
/* Merging intervals into minutes, hours and days, and deleting detail that is past --keep. */
#include "store/facts.h"
#include "store/writer.h"

/* How long each level is kept, as a multiple of --keep. Days are kept for ever. */
static const unsigned int lifetimes[NR_LEVELS - 1] = { 1, 6, 60 };

/* A backlog, as after --keep was lowered, is deleted in steps so that commits stay frequent. */
#define MAX_EXPIRED_AT_ONCE 60

struct sums {
	struct period whole; /* its span is 0 until it has a part */
	struct stored_samples samples;
	size_t next; /* where to search first, as devices come in the same order each time */
};

static void add_to_sums(struct sums *sums, struct stored_sample *stored)
{
	struct stored_samples *samples = &sums->samples;

	for (size_t n = 0; n < samples->count; n++) {
		struct stored_sample *sum = &samples->list[sums->next++ % samples->count];

		if (sum->device == stored->device) {
			sections_add(&sum->sections, &stored->sections);
			return;
		}
	}
	*APPEND(samples->list, samples->count) = *stored;
	stored->sections = (struct sections){};
}

static void write_sums(const struct db *db, struct sums *sums)
{
	/* Processes come and go, so a day would otherwise name millions of them. */
	for (size_t i = 0; i < sums->samples.count; i++)
		if (sums->samples.list[i].device == HOST_DEVICE)
			sections_keep_busiest(&sums->samples.list[i].sections, MERGED_PROCESSES);
	if (sums->whole.span_ns)
		db_write_samples(db, &sums->whole, &sums->samples);
	stored_samples_free(&sums->samples);
	*sums = (struct sums){};
}

/* A damaged part leaves a gap in the level above. A reader then finds the part and names it. */
static void merge(const struct db *db, const struct period *parts, size_t count,
		  struct losses *losses)
{
	struct sums sums = {};

	for (const struct period *part = parts; part < parts + count; part++) {
		struct stored_samples samples = {};

		if (db_read_samples(db, part, &samples) == ROWS_WHOLE) {
			if (!sums.whole.span_ns)
				sums.whole = (struct period){ part->level + 1, part->start_ns };
			sums.whole.end_ns = part->end_ns;
			sums.whole.span_ns += part->span_ns;
			for (size_t i = 0; i < samples.count; i++)
				add_to_sums(&sums, &samples.list[i]);
		} else {
			losses_add(losses, LOSS_DAMAGED, part->start_ns, part->end_ns);
			write_sums(db, &sums);
		}
		stored_samples_free(&samples);
	}
	write_sums(db, &sums);
}

/* A run of parts ends with its minute, hour or day, or at a gap. So every level keeps the gaps. */
bool fill_level(const struct db *db, unsigned int level, uint64_t from_ns, uint64_t to_ns,
		struct losses *losses)
{
	size_t count, first = 0;
	struct period *parts = db_intervals(db, level - 1, from_ns, to_ns, &count);
	bool covered = count && parts->start_ns == from_ns;

	for (size_t i = 1; i < count; i++) {
		if (parts[i].start_ns == parts[i - 1].end_ns &&
		    interval_middle(&parts[i]) / level_ns[level] ==
			    interval_middle(&parts[first]) / level_ns[level])
			continue;
		merge(db, &parts[first], i - first, losses);
		first = i;
	}
	if (count && to_ns != UINT64_MAX)
		merge(db, &parts[first], count - first, losses);
	free(parts);
	return covered;
}

/*
 * Delete the oldest rows of a level. All parts of a merged interval are deleted together, and only
 * after their own parts in the level below.
 */
static void expire(const struct db *db, unsigned int level, uint64_t before_ns)
{
	uint64_t below_ns = level ? db_level_start(db, level - 1) : before_ns;
	uint64_t end_ns = db_run(
		db,
		"SELECT max(end_ns) FROM (SELECT end_ns FROM interval WHERE level = ? AND start_ns >= ? ORDER BY start_ns LIMIT ?) WHERE end_ns <= min(?, ?)",
		VALUES(level + 1, db_level_start(db, level), MAX_EXPIRED_AT_ONCE, before_ns,
		       below_ns));

	db_run(db, "DELETE FROM sample WHERE level = ? AND start_ns < ?", VALUES(level, end_ns));
	db_run(db, "DELETE FROM interval WHERE level = ? AND start_ns < ?", VALUES(level, end_ns));
	if (!level)
		db_run(db, "DELETE FROM outlier WHERE time_ns < ?", VALUES(end_ns));
	facts_expire(db, level, end_ns);
}

/* Subtract the rows' spans from @left_ns, latest first. Returns when @left_ns runs out, or 0. */
static uint64_t go_back(const struct db *db, unsigned int level, uint64_t from_ns, uint64_t to_ns,
			uint64_t *left_ns)
{
	__autofree struct period *rows = NULL;
	const struct period *row;
	size_t count;

	rows = db_intervals(db, level, from_ns, to_ns, &count);
	while (count && rows[count - 1].span_ns < *left_ns)
		*left_ns -= rows[--count].span_ns;
	if (!count)
		return 0;
	row = &rows[count - 1];
	return (level ? go_back(db, level - 1, row->start_ns, row->end_ns, left_ns) : 0) ?:
		       row->start_ns;
}

/*
 * Returns the moment since which @age_ns have been recorded, or 0. Spans are measured on the
 * monotonic clock, so setting the wall clock ages nothing, within a boot or between two.
 */
static uint64_t moment_of_age(const struct db *db, uint64_t age_ns)
{
	uint64_t moment_ns = 0;

	for (unsigned int level = 0; !moment_ns && level < NR_LEVELS; level++)
		moment_ns = go_back(db, level, db_level_end(db, level + 1), UINT64_MAX, &age_ns);
	return moment_ns;
}

void rollup(const struct db *db, uint64_t keep_ns, struct losses *losses)
{
	for (unsigned int level = 1; level < NR_LEVELS; level++)
		fill_level(db, level, db_level_end(db, level), UINT64_MAX, losses);
	for (unsigned int level = 0; keep_ns && level < NR_LEVELS - 1; level++)
		if (keep_ns < LAST_TIME_NS / lifetimes[level])
			expire(db, level, moment_of_age(db, keep_ns * lifetimes[level]));
}
