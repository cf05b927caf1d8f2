// SPDX-License-Identifier: GPL-2.0
/* Merging intervals into minutes, hours and days, and deleting detail that is past --keep. */
#include "model/keyed.h"
#include "store/writer.h"

/* How long each level is kept, as a multiple of --keep. Days are kept for ever. */
static const unsigned int lifetimes[NR_LEVELS - 1] = { 1, 6, 60 };

/* A backlog, as after --keep was lowered, is deleted in steps so that commits stay frequent. */
#define MAX_EXPIRED_AT_ONCE 60

/* Write the sums of @whole, unless it has had no part, and clear both. */
static void write_sums(const struct db *db, struct period *whole, struct stored_samples *sums)
{
	struct stored_sample *host = FIND_ID(HOST_DEVICE, sums->list, sums->count);

	/* Processes come and go, so a day would otherwise name millions of them. */
	if (host)
		sections_keep_busiest(&host->sections, MERGED_PROCESSES);
	if (whole->span_ns)
		db_write_samples(db, whole, sums);
	stored_samples_free(sums);
	*whole = (struct period){};
}

/* A run of parts ends with its minute, hour or day, or at a gap. So every level keeps the gaps. */
static bool begins_run(const struct periods *parts, const struct period *part)
{
	uint64_t unit_ns = level_ns[part->level + 1];

	return part == parts->list || part->start_ns != part[-1].end_ns ||
	       interval_middle(part) / unit_ns != interval_middle(part - 1) / unit_ns;
}

/* A damaged part leaves a gap in the level above. A reader then finds the part and names it. */
bool fill_level(const struct db *db, unsigned int level, uint64_t from_ns, uint64_t to_ns,
		struct losses *losses)
{
	__autofree struct periods parts = db_intervals(db, level - 1, from_ns, to_ns);
	bool reaches_back = parts.count && parts.list->start_ns == from_ns;
	struct stored_samples sums = {};
	struct period whole = {};

	for (bool may_grow = to_ns == UINT64_MAX; may_grow && parts.count;)
		may_grow = !begins_run(&parts, &parts.list[--parts.count]);
	for_each_item(part, parts.list, parts.count) {
		struct stored_samples samples = {};
		bool damaged = db_read_samples(db, part, &samples) != ROWS_WHOLE;

		if (damaged || begins_run(&parts, part))
			write_sums(db, &whole, &sums);
		if (damaged) {
			losses_add(losses, LOSS_DAMAGED, part->start_ns, part->end_ns);
		} else {
			whole = (struct period){ level,
						 whole.span_ns ? whole.start_ns : part->start_ns,
						 part->end_ns, whole.span_ns + part->span_ns };
			for_each_item(one, samples.list, samples.count)
				sections_add(&GET_ID(one->id, sums.list, sums.count)->sections,
					     &one->sections);
		}
		stored_samples_free(&samples);
	}
	write_sums(db, &whole, &sums);
	return reaches_back;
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

	/* Outliers last as long as the intervals do, messages as the minutes, other facts as the hours. */
	if (end_ns)
		db_run(db,
		       "DELETE FROM sample WHERE level = ?1 AND start_ns < ?2;"
		       "DELETE FROM interval WHERE level = ?1 AND start_ns < ?2;"
		       "DELETE FROM outlier WHERE ?1 = 0 AND time_ns < ?2;"
		       "DELETE FROM fact WHERE ?1 > 0 AND last_ns < ?2 AND (kind = ?3 OR ?1 > 1)",
		       VALUES(level, end_ns, FACT_MESSAGE));
}

/* Subtract the rows' spans from @left_ns, latest first. Returns when @left_ns runs out, or 0. */
static uint64_t go_back(const struct db *db, unsigned int level, uint64_t from_ns, uint64_t to_ns,
			uint64_t *left_ns)
{
	__autofree struct periods rows = db_intervals(db, level, from_ns, to_ns);

	while (rows.count) {
		const struct period *row = &rows.list[--rows.count];

		if (row->span_ns >= *left_ns)
			return (level ? go_back(db, level - 1, row->start_ns, row->end_ns, left_ns) : 0) ?:
				       row->start_ns;
		*left_ns -= row->span_ns;
	}
	return 0;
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
