// SPDX-License-Identifier: GPL-2.0
#include "model/tables.h"

const struct op_info op_table[IOLAT_NR_ALL_OPS] = {
	[IOLAT_OP_READ] = { "read", "reads", .has_size = true },
	[IOLAT_OP_WRITE] = { "write", "writes", .has_size = true },
	[IOLAT_OP_FLUSH] = { "flush", "flushes" },
	[IOLAT_OP_DISCARD] = { "discard", "discards", .has_size = true },
	[IOLAT_OP_FSYNC] = { "fsync", "fsyncs" },
};

const struct phase_info phase_table[IOLAT_NR_ALL_PHASES] = {
	[IOLAT_PHASE_TOTAL] = {
		"total", "total_wait", "Latency", .in_means = true, .in_histograms = true,
		.histogram = { "iolat_latency_seconds",
			       "Time from the creation of an I/O to its completion." },
	},
	[IOLAT_PHASE_DISK] = {
		"disk", "disk_wait", "Disk time", .in_means = true, .in_histograms = true,
		.histogram = { "iolat_disk_latency_seconds",
			       "Time from the issue of an I/O to its completion." },
		.sum = { "iolat_disk_time_seconds_total", "Time from issue to completion." },
	},
	[IOLAT_PHASE_QUEUE] = {
		"queue", "queue_wait", "Queue time", .in_means = true, .in_histograms = true,
		.histogram = { "iolat_queue_latency_seconds",
			       "Time from the creation of an I/O to its issue." },
	},
	[IOLAT_PHASE_ADMIT] = {
		"admit", "admit_wait", "Admission time", .in_means = true,
		.histogram = { "iolat_admit_latency_seconds",
			       "Time from the submission of an I/O to the creation of its request." },
		.sum = { "iolat_admit_seconds_total", "Time that I/O waited before its request." },
	},
	[IOLAT_PHASE_FULL] = {
		"full", "full_wait", "Full time",
		.histogram = { "iolat_full_latency_seconds",
			       "Time from the submission of an I/O to its completion." },
	},
};

const struct state_info state_table[NR_ALL_STATES] = {
	[IOLAT_STATE_RUNNING] = { "running", "running" },
	[IOLAT_STATE_FROZEN] = { "frozen", "frozen" },
	[IOLAT_STATE_QUIESCED] = { "quiesced", "quiesced" },
	[IOLAT_STATE_SUSPENDED] = { "suspended", "suspended" },
	[IOLAT_STATE_BLOCKED] = { "blocked", "blocked by its transport" },
	[IOLAT_STATE_OFFLINE] = { "offline", "offline" },
	[IOLAT_STATE_NO_PATH] = { "no_path", "without a usable path" },
	[STATE_POOL_FULL] = { "pool_full", "out of data space" },
	[STATE_POOL_METADATA_FULL] = { "pool_metadata_full", "out of metadata space" },
	[STATE_POOL_READ_ONLY] = { "pool_read_only", "unable to change its metadata" },
	[STATE_POOL_FAILED] = { "pool_failed", "in its failure mode" },
};

static const char *const class_names[IOLAT_NR_CLASSES + 1] = {
	[IOLAT_CLASS_SYNC] = "sync",
	[IOLAT_CLASS_BACKGROUND] = "background",
	[IOLAT_CLASS_READAHEAD] = "readahead",
};

const struct breakdown_info breakdown_table[IOLAT_NR_BY] = {
	[IOLAT_BY_CGROUP] = { "cgroup", .privileged = true },
	[IOLAT_BY_PARTITION] = { "partition" },
	[IOLAT_BY_CLASS] = { "class", .key_names = class_names },
	[IOLAT_BY_OFFSET] = { "offset", .has_sectors = true },
	[IOLAT_BY_PROCESS] = { "process", .privileged = true, .by_submitter = true },
	[IOLAT_BY_USER] = { "user", .privileged = true, .by_submitter = true },
	[IOLAT_BY_WAITER] = { "waiter", .privileged = true },
};

unsigned int figures_for(unsigned int ops, enum iolat_phase phase)
{
	return (ops & FSYNC_OP ? HAS_FSYNC : 0) | (BIT(phase) & WAIT_PHASES ? WAIT_FIGURES : 0);
}
