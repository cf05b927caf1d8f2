/* SPDX-License-Identifier: GPL-2.0 */
/* The source that reads the running module, and turns successive readings into intervals. */
#ifndef IOLAT_TOOL_SOURCE_LIVE_H
#define IOLAT_TOOL_SOURCE_LIVE_H

#include "source/client.h"

struct live;

/* What iolat-analyze adds to the module's counters. The reporter has none of it. */
struct live_extension {
	/* Add to a new reading, before its disks enter the catalog. */
	void (*describe)(struct live *live, const struct reading *before);
	/* Switch breakdowns on, and add their rows to the reading. */
	void (*lease)(struct live *live);
	void (*start)(struct live *live);
	/* Add to the interval between @before and the last reading. */
	void (*add)(struct live *live, struct reading *before, struct interval *interval);
};

struct live {
	struct source source;
	const struct live_extension *extension; /* or NULL */
	struct link link;
	struct resolved *targets; /* the disk of each name in the query */
	struct module_state module;
	int fsync_refused_by; /* the family id of the module that refused the lease of fsync */
	bool no_memory; /* the kernel had none for a patient query's last reading */
	size_t turn; /* which of the disks are described anew */
	struct catalog catalog; /* a disk whose description changes gets a new entry */
	void *known; /* a search tree of those entries */
	struct reading reading; /* the last one */
	struct cursor *cursors; /* how far each ring of outliers has been read */
	size_t nr_cursors;
	struct nl_sock *wake_ups;
	int woken_by; /* the family whose multicast group @wake_ups has joined */
	struct mount_table mounts;
	FILE *mountinfo;
	bool mounts_are_fed; /* the extension replaces the table when it changes */
	struct pace pace;
	uint64_t origin_ns; /* of the ticks */
	uint64_t end_ns; /* of the last interval, or 0 after a gap */
	bool stopping; /* a stop signal has come, so the next interval is the last */
	bool warned_of_sharing;
};

#define live_of(source) ((struct live *)(source))

#define NOT_LOADED "the iolat module is not loaded"
#define LOAD_IT NOT_LOADED "; load it with 'sudo modprobe iolat'"

/* Returns NULL after an error. That error is LOAD_IT if the module is absent. */
struct source *live_open(const struct query *query, struct messages *messages,
			 const struct live_extension *extension);

/* Find the disk of each name. Each reading does this, as a stable name can move to another disk. */
void client_resolve(struct live *live);
bool client_selects(const struct live *live, const char *disk);
/* Take the lease of fsync if the query asks for it. A reload of the module ends every lease. */
void client_hold_fsync(struct live *live);
/* Read the counters. Disks, and the module itself, may come and go between two readings. */
struct reading client_read(struct live *live, const struct reading *before);
/*
 * Judge the @error of a call, which a message would name as @what. A disk that has gone gives no
 * reply, and that is no error. Returns false if the module has gone, or after an error.
 */
bool client_check_call(struct live *live, int error, const char *what);
/* Set the error and return false if a decoder returned a reason. */
bool client_check_reply(struct live *live, const char *why);

struct nl_msg *breakdown_request(struct link *link, int command, int flags, const struct disk *disk,
				 enum iolat_by by);
/* Append a disk's rows to the last reading. */
void read_breakdown(struct live *live, const struct disk *disk, enum iolat_by by);
/* An allocated title for a row that has its disk. */
char *row_title(const struct breakdown_row *row, struct messages *messages);

/* Take the first reading, in place of any earlier one. */
void sampler_read_first(struct live *live);
/* Add the breakdowns that the query asks for to the last reading. */
void sampler_read_rows(struct live *live);
/* Give each sample of @interval its @rows, with their titles. */
void sampler_add_rows(struct live *live, const struct rows *rows, struct interval *interval);
/* The cumulative counts of the last reading. */
bool sampler_total(struct source *source, struct interval *interval);
/*
 * Take a reading, and give what happened since the one before, dated by the clock as it is now.
 * If the kernel had no memory, the interval is empty and the next one is longer.
 */
void sampler_next(struct live *live, struct interval *interval);

/* The operations on outliers and stuck I/O. Seeing either needs CAP_SYS_ADMIN. */
bool may_see_ios(struct link *link);
void slow_outliers(struct source *source, ios_fn *on_ios, void *data);
void slow_wait(struct source *source);
void slow_stuck(struct source *source, ios_fn *on_ios, void *data);
void slow_free(struct live *live);

#endif
