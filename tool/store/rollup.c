// SPDX-License-Identifier: GPL-2.0
/* The levels above the first, and the ageing of detail. */
#include <stdlib.h>

#include "store/writer.h"
#include "util.h"

/* How many times --keep each level lasts. The days stay. */
static const unsigned int lifetimes[NR_LEVELS - 1] = { 1, 6, 60 };

/* Far behind, as after a smaller --keep, it catches up in steps, so that commits stay frequent. */
#define MAX_EXPIRED_AT_ONCE 60

struct sum {
	uint64_t device;
	struct sample sample;
};

struct sums {
	struct sum *sums;
	size_t count;
	size_t next; /* devices come in the same order each time */
};

static void add_to_sums(uint64_t device, struct sample *sample, void *data)
{
	struct sums *sums = data;

	for (size_t n = 0; n < sums->count; n++) {
		struct sum *sum = &sums->sums[sums->next++ % sums->count];

		if (sum->device == device) {
			sample_add(&sum->sample, sample);
			return;
		}
	}
	*APPEND(sums->sums, sums->count) = (struct sum){ device, *sample };
	*sample = (struct sample){};
}

static void merge(const struct db *db, const struct interval *parts, size_t count)
{
	struct interval whole = { parts->level + 1, parts->start_ns, parts[count - 1].end_ns };
	struct sums sums = {};

	for (size_t i = 0; i < count; i++) {
		whole.span_ns += parts[i].span_ns;
		db_read_samples(db, &parts[i], add_to_sums, &sums);
	}
	db_write_interval(db, &whole);
	for (size_t i = 0; i < sums.count; i++) {
		struct blob blob = sample_encode(&sums.sums[i].sample);

		db_write_sample(db, &whole, sums.sums[i].device, &blob);
		free(blob.bytes);
		sample_free(&sums.sums[i].sample);
	}
	free(sums.sums);
}

/* A run ends at a gap too, so gaps are kept at every level. */
static void fill_level(const struct db *db, unsigned int level)
{
	size_t count, first = 0;
	struct interval *parts =
		db_intervals(db, level - 1, db_level_end(db, level), UINT64_MAX, &count);

	for (size_t i = 1; i < count; i++) {
		if (parts[i].start_ns == parts[i - 1].end_ns &&
		    interval_middle(&parts[i]) / level_ns[level] ==
			    interval_middle(&parts[first]) / level_ns[level])
			continue;
		merge(db, &parts[first], i - first);
		first = i;
	}
	free(parts);
}

/* An interval loses all its parts at once, and the parts go only after their own. */
static void expire(const struct db *db, unsigned int level, uint64_t before_ns)
{
	static const char oldest[] = "SELECT min(start_ns) FROM interval WHERE level = ?";
	uint64_t below_ns = level ? db_run(db, oldest, VALUES(level - 1)) : before_ns;
	uint64_t end_ns = db_run(
		db,
		"SELECT max(end_ns) FROM (SELECT end_ns FROM interval WHERE level = ? AND start_ns >= ? ORDER BY start_ns LIMIT ?) WHERE end_ns <= min(?, ?)",
		VALUES(level + 1, db_run(db, oldest, VALUES(level)), MAX_EXPIRED_AT_ONCE, before_ns,
		       below_ns));

	db_run(db, "DELETE FROM sample WHERE level = ? AND start_ns < ?", VALUES(level, end_ns));
	db_run(db, "DELETE FROM interval WHERE level = ? AND start_ns < ?", VALUES(level, end_ns));
	if (!level)
		db_run(db, "DELETE FROM outlier WHERE time_ns < ?", VALUES(end_ns));
}

void rollup(const struct db *db, uint64_t now_ns, uint64_t keep_ns)
{
	for (unsigned int level = 1; level < NR_LEVELS; level++)
		fill_level(db, level);
	for (unsigned int level = 0; keep_ns && level < NR_LEVELS - 1; level++)
		if (keep_ns < now_ns / lifetimes[level])
			expire(db, level, now_ns - keep_ns * lifetimes[level]);
}
