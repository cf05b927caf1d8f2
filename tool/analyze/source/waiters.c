// SPDX-License-Identifier: GPL-2.0
#include "model/merge.h"
#include "model/who_set.h"
#include "source/leases.h"

bool waiters_exist(const struct sample *sample)
{
	for_each_op(op, BLOCK_OPS)
		if (sample->op[op].time[IOLAT_PHASE_ADMIT].sum_ns)
			return true;
	return false;
}

static void add_waits(struct who_set *set, const struct disk *disk, char *cgroup,
		      const struct op_stats *stats)
{
	const struct waits *waits = &stats->waits;
	struct who who = { WHO_CGROUP_DISK, .disk = disk, .cgroup = cgroup };

	who.value[WHO_ADMIT_NS] = stats->time[IOLAT_PHASE_ADMIT].sum_ns;
	who.value[WHO_LIMITED_NS] = waits->limited_ns;
	who.value[WHO_LIMITED_COUNT] = waits->limited_count;
	if (who.value[WHO_ADMIT_NS] || waits->limited_count)
		who_add(set, &who);
}

void waiters_take(struct who_set *waits, struct sample *sample, bool whole)
{
	struct rows *rows = &sample->rows;
	size_t kept = 0;

	for (size_t i = 0; i < rows->count; i++) {
		struct breakdown_row *row = &rows->rows[i];

		if (row->by != IOLAT_BY_WAITER) {
			rows->rows[kept++] = *row;
			continue;
		}
		if (whole)
			add_waits(waits, sample->disk, row->kind == ROW_KEYED ? row->title : NULL,
				  &row->stats);
		row_free(row);
	}
	rows->count = kept;
	for_each_op(op, whole ? 0 : BLOCK_OPS)
		add_waits(waits, sample->disk, NULL, &sample->op[op]);
}

static unsigned int known_figures(const struct sample *sample)
{
	unsigned int figures = sample ? sample->figures : 0;

	return (figures & HAS_WAITS ? BIT(WHO_ADMIT_NS) : 0) |
	       (figures & HAS_LIMITS ? WHO_LIMIT_FIGURES : 0);
}

void waiters_add(struct who_set *waits, struct interval *interval)
{
	struct who_set *set = &interval->who;

	if (!set->nr_covers)
		return;
	for (size_t i = 0; i < set->count; i++)
		set->list[i].known |=
			known_figures(interval_find_name(interval, set->list[i].disk));

	/* io.stat counts an I/O before it waits, so a cgroup can have waits and no I/O. */
	for (size_t i = 0; i < waits->count && who_span_ns(set, WHO_CGROUP_DISK, NULL); i++) {
		struct who *who = &waits->list[i];
		const struct sample *sample = interval_find_name(interval, who->disk);

		if (!sample)
			continue;
		who->disk = sample->disk;
		who->known = WHO_DISK_FIGURES | known_figures(sample);
		who_add(set, who);
	}
	who_set_free(waits);
}
