// SPDX-License-Identifier: GPL-2.0
/*
 * Reusing the rows of cgroups and processes that are gone, so that a breakdown can stay on for
 * months. A row stays for as long as its table has room, since readers want to see its name.
 *
 * The work runs every second while there is such a table, and at once when one becomes crowded.
 * Once a second, it has promote.c review the cells too.
 */
#include "control/control.h"

#define PERIOD HZ
#define KICK_DELAY_MS 10
/* Unless its table is crowded, a row stays until this long after its last I/O. */
#define PATIENCE (60 * HZ)
#define FILLING_EIGHTHS 4

/* A crowded table is swept often, so the last review stands in for a look at every CPU. */
static u64 updates_of(const struct iolat_row *row)
{
	const struct iolat_cell *cell;
	unsigned int op;
	u64 updates = 0;

	for (op = 0; op < IOLAT_NR_OPS; op++) {
		cell = READ_ONCE(row->cell[op]);
		if (cell)
			updates += cell->percpu ?
					   cell->demand.updates :
					   (u32)atomic64_read(&cell->counter[IOLAT_CELL_UPDATES]);
	}
	return updates;
}

static void observe(struct iolat_row *row, unsigned long now)
{
	struct cgroup_subsys_state *css = READ_ONCE(row->css);
	u64 activity = 1 + updates_of(row);

	if (activity != row->activity) {
		row->activity = activity;
		row->active_at = now;
	}

	/* The row must not keep a removed cgroup from being freed. */
	if (css && !iolat_css_is_online(css)) {
		WRITE_ONCE(row->is_gone, true);
		/* If revive() finds no css, it must also have seen the flag. */
		smp_store_release(&row->css, NULL);
		iolat_css_put(css);
	}
	/* The process is filled in before the row counts anything. */
	if (activity > 1 && READ_ONCE(row->process.key))
		WRITE_ONCE(row->is_gone, !iolat_process_exists(&row->process));
}

static bool is_in_use(const struct iolat_breakdown *table, unsigned int i)
{
	return iolat_row_key(table, i) != IOLAT_NONE && !iolat_row_is_retired(table, i);
}

static unsigned int count_cells(const struct iolat_row *row)
{
	unsigned int op, count = 0;

	for (op = 0; op < IOLAT_NR_OPS; op++)
		count += !!READ_ONCE(row->cell[op]);
	return count;
}

static bool has_percpu(const struct iolat_row *row)
{
	return memchr_inv(row->percpu, 0, sizeof(row->percpu));
}

/* Of the rows that may be reused, find the one that has been idle longest. */
static struct iolat_row *choose_row(struct iolat_breakdown *table, unsigned long now)
{
	unsigned long idle = iolat_breakdowns[table->by].idle_seconds * HZ;
	struct iolat_row *row, *best = NULL;
	unsigned int i;

	for (i = 0; i < table->nr_keys; i++) {
		row = &table->rows[i];
		/* A row with no activity was taken after it was last observed. */
		if (!is_in_use(table, i) || !row->activity || has_percpu(row) ||
		    !(READ_ONCE(row->is_gone) || (idle && now - row->active_at >= idle)))
			continue;
		if (!best || time_before(row->active_at, best->active_at))
			best = row;
	}
	return best;
}

/* Returns true if the table has retired rows. */
static bool retire_rows(struct iolat_breakdown *table)
{
	unsigned int i, keys = 0, cells = 0;
	unsigned long now = jiffies;
	struct iolat_row *row;
	bool retired = false;

	for (i = 0; i < table->nr_keys; i++) {
		retired |= iolat_row_is_retired(table, i);
		if (!is_in_use(table, i))
			continue;
		observe(&table->rows[i], now);
		keys++;
		cells += count_cells(&table->rows[i]);
	}

	while (iolat_rows_exceed(table, keys, cells, FILLING_EIGHTHS) &&
	       (row = choose_row(table, now)) &&
	       (iolat_rows_exceed(table, keys, cells, IOLAT_CROWDED_EIGHTHS) ||
		now - row->active_at >= PATIENCE)) {
		iolat_row_retire(table, row - table->rows);
		keys--;
		cells -= min(cells, count_cells(row));
		retired = true;
	}
	return retired;
}

/* Returns true if a reader has made it leave some retired rows. */
static bool fold_rows(struct iolat_breakdown *table)
{
	unsigned int i;

	for (i = 0; i < table->nr_keys; i++)
		if (iolat_row_is_retired(table, i) && !iolat_row_fold(table, i))
			return true;
	return false;
}

/* Retry what may have failed when a device was switched on. */
static void update_submitters(void)
{
	struct iolat_dev *dev;
	unsigned int id;

	mutex_lock(&iolat_lock);
	iolat_for_each_dev(dev, id)
		iolat_submitters_update(dev);
	mutex_unlock(&iolat_lock);
}

static void sweep(void)
{
	bool any = false, retired = false, unfolded = false;
	static unsigned long reviewed_at;
	struct iolat_breakdown *table;
	unsigned int place;

	if (jiffies - reviewed_at >= PERIOD) {
		reviewed_at = jiffies;
		update_submitters();
		iolat_promote_with_cells();
	}
	iolat_for_each_owner_table(table, place) {
		retired |= retire_rows(table);
		any = true;
	}
	if (retired) {
		synchronize_rcu();
		iolat_for_each_owner_table(table, place)
			unfolded |= fold_rows(table);
	}
	if (any)
		iolat_kick_later(&iolat_crowded_kick, unfolded ? HZ / 20 : PERIOD);
}

void __init iolat_reuse_init(void)
{
	iolat_kick_init(&iolat_crowded_kick, sweep, msecs_to_jiffies(KICK_DELAY_MS));
}
