/* SPDX-License-Identifier: GPL-2.0 */
/* The rows of breakdowns, over any number of devices. */
#ifndef IOLAT_TOOL_MODEL_ROWS_H
#define IOLAT_TOOL_MODEL_ROWS_H

#include "model/disk.h"

/* A row has no disk or queue time. */
#define ROW_PHASES (TOTAL_PHASE | WAIT_PHASES)

enum row_kind {
	ROW_KEYED,
	ROW_NONE, /* I/O that has no such key */
	ROW_OTHER, /* the keys for which the table had no room */
	ROW_GONE, /* the cgroups and processes whose rows have been reused */
};

struct breakdown_row {
	const struct disk *disk; /* not set in the rows of a sample */
	char *title;
	uint64_t generation; /* of the module's table, which is unique across disks */
	uint64_t age_ns; /* of its table, when it was read from the module */
	uint64_t retired; /* likewise, how many rows its table had reused */
	uint64_t serial; /* it differs between two rows that the same key has had */
	enum iolat_by by;
	unsigned int ops; /* BIT() of its op, or 0 if it has all ops together */
	enum row_kind kind;
	unsigned int figures; /* its HAS_* bits; in the rows of a sample, the sample's hold */
	uint64_t key;
	uint64_t sectors;
	uint32_t pid; /* these two are set for a process, whose title is its name */
	uint32_t uid;
	uint64_t span_ns; /* the time that the counts cover; set along with @disk */

	uint64_t discarded; /* bytes; set along with @disk */
	/* It has the counters with a row_attribute, and ROW_PHASES in log2 buckets. */
	struct op_stats stats;
};

struct rows {
	struct breakdown_row *rows;
	size_t count;
};

/* A discard moves no data, so its bytes are no part of a sum over @ops unless it is the only op. */
static inline bool counts_as_bandwidth(unsigned int op_bit, unsigned int ops)
{
	return op_bit != BIT(IOLAT_OP_DISCARD) || ops == op_bit;
}

void row_free(struct breakdown_row *row);
void row_add(struct breakdown_row *sum, const struct breakdown_row *row);
void rows_free(struct rows *rows);
struct breakdown_row *rows_append_copy(struct rows *rows, const struct breakdown_row *row);
/* Among one disk's rows, add up those of the same breakdown, ops and name. Reorders them. */
void rows_merge_titles(struct rows *rows);

#endif
