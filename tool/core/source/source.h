/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The one interface through which commands get intervals: from the module, from recordings, or in
 * tests from a fake. A source never prints or exits. It leaves notices and errors in its messages.
 */
#ifndef IOLAT_TOOL_SOURCE_SOURCE_H
#define IOLAT_TOOL_SOURCE_SOURCE_H

#include "model/interval.h"
#include "model/io.h"

/* Which reasons for uncounted I/O get a notice when the source is opened. */
enum warnings {
	WARN_NOTHING,
	WARN_MODULE, /* the global switch, blind kprobes, and disks that could not be tracked */
	WARN_DISKS, /* also selected disks that are switched off */
};

/* Whether to have the module time fsync while the source is open, which needs root. */
enum fsync_lease {
	FSYNC_AS_IT_IS,
	FSYNC_IF_POSSIBLE,
	FSYNC_ASKED_FOR, /* the same, but a refusal gets a notice */
};

/* For which disks to keep the breakdowns on while the source is open. */
enum lease {
	LEASE_NONE,
	LEASE_SELECTED,
	LEASE_BENEATH, /* the selected disks, and those beneath them */
	LEASE_BOTTOM, /* the lowest layer of those */
};

/* What a command needs. A source may give more, where that costs it nothing. */
struct query {
	/* The recordings to read in place of the module, and the range as the user typed it. */
	const char **files;
	size_t nr_files;
	const char *from;
	const char *to;

	/* The disks to select, as the user typed them; none selects all. */
	char **names;
	int nr_names;
	bool (*filter)(const struct disk *disk, const void *data); /* narrows that, if set */
	const void *filter_data;
	bool whole_stack; /* intervals have the disks that are not selected too */

	bool identity; /* the model, serial number and so on of the disks in the intervals */
	bool ask_disks; /* the identity may be read from the disk, which blocks if it hangs */
	bool mounts;
	bool containers; /* the names of pods and containers, where a cgroup is shown */
	bool busy_time;
	bool who; /* the cgroups and processes of each interval, but not of a live total */
	bool host; /* likewise the series and the CPUs */
	bool blocked; /* likewise the tasks that were blocked */
	bool no_files; /* leave the names of files out */
	unsigned int sums_only; /* phases whose buckets are not needed, which saves memory */
	unsigned int breakdowns; /* a mask of the breakdowns whose rows are needed */
	enum lease lease;

	enum fsync_lease fsync;
	unsigned int rings; /* a mask of the rings whose outliers are needed */
	enum warnings warnings;
	bool tolerant; /* a missing module or disk is no error */
	bool patient; /* when the kernel is out of memory, let the interval last longer */
	bool archival; /* for a recorder: read all that it may */
};

/* How to cut time into intervals. */
struct pace {
	/* With a step of 0, a recording gives its whole range, and the module gives seconds. */
	uint64_t step_ns;
	unsigned int columns; /* if set, a step of 0 cuts a range into at most this many */
	bool total_first; /* begin with what was counted before the first step, if anything was */
};

struct change {
	enum { CHANGE_RESET, CHANGE_ENABLED, CHANGE_THRESHOLD, CHANGE_STUCK_THRESHOLD } what;
	const char *verb; /* names the change in an error */
	uint64_t value;
	unsigned int ops; /* of a threshold */
};

struct source;

/* The source frees @list afterwards. */
typedef void ios_fn(struct io_list *list, void *data);

/* A part of the past to go through. Each callback may be NULL. */
struct visit {
	uint64_t from_ns; /* these may lie outside the range of the source */
	uint64_t to_ns;
	uint64_t step_ns; /* 0 gives that time as one interval */
	bool who; /* the cgroups and processes are needed */
	const struct disk *host; /* if set, the other hosts than this disk's are not needed */
	/* A disk that was idle may have no sample. The source frees @interval afterwards. */
	void (*on_interval)(const struct interval *interval, void *data);
	ios_fn *on_ios; /* gets the outliers of every ring */
	void *data;

	/* Only a recording heeds the rest. */
	bool own_range; /* visit the range that total() covers, in place of the one above */
	/* An interval that this picks is split, down to those recorded. The parts between are merged. */
	bool (*wants_detail)(const struct interval *interval, void *data);
	/* This gets each stretch that the source has been unable to read so far. */
	void (*on_loss)(uint64_t from_ns, uint64_t to_ns, void *data);
};

/* An interval from here has a sample of each disk, even an idle one. The caller frees it. */
struct source_ops {
	/* All that the source knows so far: the cumulative counters, or its whole range. */
	bool (*total)(struct source *source, struct interval *interval);
	/* Call this once, before next(). Returns the step that it chose. */
	uint64_t (*start)(struct source *source, const struct pace *pace);
	/* Returns false at the end, and after an error. */
	bool (*next)(struct source *source, struct interval *interval);
	bool (*selects)(const struct source *source, const struct disk *disk);
	/* Pass on the outliers that have not been passed on yet, oldest first, in one list or more. */
	void (*outliers)(struct source *source, ios_fn *on_ios, void *data);
	void (*close)(struct source *source);

	/* The rest are NULL in a source that has no use for them, or cannot do them. */

	/* Sleep until the next interval is due. Returns false if a stop signal ended the sleep. */
	bool (*wait)(struct source *source);
	/* Sleep until there may be more outliers. */
	void (*wait_for_outliers)(struct source *source);
	/* The I/O that is stuck now, oldest first. */
	void (*stuck)(struct source *source, ios_fn *on_ios, void *data);
	/* Go through any time that the source has, as often as needed. kept.h adds this to any. */
	void (*revisit)(struct source *source, const struct visit *visit);
	/* Apply a change to every selected disk. */
	void (*change)(struct source *source, const struct change *change);
	/* Select by one more name, as if the query had it. Returns whether a disk has that name. */
	bool (*select)(struct source *source, const char *name);
	/* Give up any locks, before output that can wait for ever behind a pager. */
	void (*unlock)(struct source *source);
};

struct source {
	const struct source_ops *ops;
	struct query query;
	struct messages *messages;
	const struct catalog *catalog;
	bool named; /* the user chose the selected disks by name */
	bool incomplete; /* a part of the request failed, and a notice says which */
	bool privileged; /* set for an archival query that may see single I/Os and cgroups */
	bool can_lease; /* it can switch breakdowns on */
	const char *module_version; /* NULL while the module is not loaded */
	uint32_t untracked; /* the number of disks that the module could not track */

	/* These are 0 in an endless source, whose intervals are yet to happen. */
	uint64_t start_ns;
	uint64_t end_ns;
	uint64_t sampled_ns; /* the length of its shortest intervals */
	bool widened; /* the range is more than was asked for, as its detail has been merged away */
};

static inline bool source_selects(const struct source *source, const struct disk *disk)
{
	const struct query *query = &source->query;

	return source->ops->selects(source, disk) &&
	       (!query->filter || query->filter(disk, query->filter_data));
}

/* Returns NULL after an error. @messages must outlive the source. */
typedef struct source *open_fn(const struct query *query, struct messages *messages);

/* Only iolat-analyze has this. */
open_fn recorded_open;
/* Opens the source that a query asks for. Each program sets this, and tests put a fake here. */
extern open_fn *open_source;

#endif
