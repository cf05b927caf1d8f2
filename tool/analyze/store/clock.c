// SPDX-License-Identifier: GPL-2.0
/*
 * Dating intervals when the wall clock is behind the end of the file, where they must not overlap.
 * Either the clock is wrong now, or it was wrong when it dated the end of the file.
 */
#include "base/extras.h"
#include "store/writer.h"

/* How far the clock may lag the file, and for how long, before a new file is started. */
#define GRACE_NS (5 * NSEC_PER_MINUTE)
/* The longest run that is given new times. This bounds the harm if the clock is wrong now. */
#define MAX_MOVED_NS NSEC_PER_HOUR

/*
 * Returns the longest of the gaps that end at @from_ns or later. A gap reaches from the latest end
 * in any level to the start of the next row. A damaged row, with no times or wrong ones, makes none.
 */
static struct period longest_gap(const struct db *db, uint64_t from_ns)
{
	static const char sql[] =
		"WITH levels (n) AS (VALUES (0), (1), (2), (3))\n"
		"SELECT (SELECT max((SELECT end_ns FROM interval WHERE level = n AND start_ns < next.start_ns ORDER BY start_ns DESC)) FROM levels) AS before_ns, start_ns\n"
		"FROM interval AS next WHERE level IN levels AND start_ns >= ? AND start_ns < end_ns AND before_ns BETWEEN 1 AND start_ns - 1\n"
		"ORDER BY start_ns - before_ns DESC, start_ns LIMIT 1";

	for_each_row(row, db, sql, VALUES(from_ns))
		return (struct period){ 0, column_number(row, 0), column_number(row, 1) };
	return (struct period){};
}

/* Move the rows from @from_ns on back by @by_ns, which must be at least the time they cover. */
static void move_back(const struct db *db, uint64_t from_ns, uint64_t by_ns)
{
	/* Merged rows that still have their parts are deleted, and merged again later. */
	for (unsigned int level = NR_LEVELS; level--;)
		db_run(db,
		       "DELETE FROM sample WHERE level = ?3 AND start_ns >= max(?1, ?4);"
		       "DELETE FROM interval WHERE level = ?3 AND start_ns >= max(?1, ?4);"
		       "UPDATE sample SET start_ns = start_ns - ?2 WHERE level = ?3 AND start_ns >= ?1;"
		       "UPDATE interval SET start_ns = start_ns - ?2, end_ns = end_ns - ?2 WHERE level = ?3 AND start_ns >= ?1",
		       VALUES(from_ns, by_ns, level,
			      level ? db_level_start(db, level - 1) : LAST_TIME_NS));
	db_run(db,
	       "UPDATE outlier SET time_ns = time_ns - ?2 WHERE time_ns >= ?1;"
	       "UPDATE OR REPLACE fact SET first_ns = first_ns - ?2 * (first_ns >= ?1), last_ns = max(last_ns - ?2, first_ns * (first_ns < ?1)) WHERE last_ns >= ?1",
	       VALUES(from_ns, by_ns));
}

/*
 * If the clock has come back to a gap, it agrees with the clock from before that gap, and
 * the short run after the gap was dated by a clock that had jumped ahead. That run is moved
 * into the gap.
 */
static void undo_jump(const struct db *db, struct timeline *timeline, uint64_t now_ns)
{
	uint64_t end_ns = timeline->end_ns, behind_ns = end_ns - now_ns;
	struct period gap = longest_gap(db, end_ns - MIN(behind_ns, MAX_MOVED_NS));
	uint64_t by_ns = gap.end_ns - gap.start_ns;

	if (by_ns < end_ns - gap.end_ns || by_ns + MIN(by_ns, GRACE_NS) < behind_ns)
		return;
	/* This recorder's own run ends at the present. An earlier run moves to the gap's start. */
	if (timeline->continued)
		by_ns = MIN(by_ns, behind_ns);
	move_back(db, gap.end_ns, by_ns);
	timeline->end_ns -= by_ns;
	note("the clock had jumped ahead; what was dated from %s on now begins at %s",
	     format_moment(gap.end_ns).text, format_moment(gap.end_ns - by_ns).text);
}

struct period timeline_place(const struct db *db, struct timeline *timeline, struct period interval)
{
	uint64_t now_ns = interval.end_ns;
	bool set = interval.start_ns != timeline->clock_ns;

	if (set && interval.start_ns + CLOCK_SLACK_NS < timeline->end_ns)
		undo_jump(db, timeline, interval.start_ns);

	if (now_ns > LAST_TIME_NS) {
		if (!timeline->end_ns)
			fail("the clock is past the year 2199; set it before recording");
		if (set)
			note("the clock is past the year 2199; times go on from the last interval");
		interval.start_ns = timeline->end_ns;
		interval.end_ns = interval.start_ns + interval.span_ns;
	} else if (interval.start_ns < timeline->end_ns) {
		/* Intervals are squeezed to half their length until the clock has caught up. */
		interval.start_ns = timeline->end_ns;
		interval.end_ns = MAX(now_ns, interval.start_ns + (interval.span_ns + 1) / 2);
	}

	if (interval.end_ns <= now_ns + CLOCK_SLACK_NS) {
		timeline->late_for_ns = 0;
	} else {
		if (!timeline->late_for_ns)
			note("the clock is behind what was already recorded; times are late until it catches up");
		timeline->late_for_ns += interval.span_ns;
	}
	timeline->clock_ns = now_ns;
	timeline->end_ns = interval.end_ns;
	timeline->continued = true;
	return interval;
}

bool timeline_is_lost(const struct timeline *timeline, uint64_t now_ns)
{
	return timeline->late_for_ns >= GRACE_NS && now_ns + GRACE_NS < timeline->end_ns;
}
