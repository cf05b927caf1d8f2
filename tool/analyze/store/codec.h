/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The model as sections, and back. Sections and tags are numbered by the tables of ops, phases,
 * counters and breakdowns, so a new row in one of those needs no change here.
 */
#ifndef IOLAT_TOOL_STORE_CODEC_H
#define IOLAT_TOOL_STORE_CODEC_H

#include "model/host.h"
#include "store/sections.h"

/* The device id of an interval's host sample, which holds what belongs to no disk. */
#define HOST_DEVICE 0

/* The types of sections. These numbers are in recordings. */
enum {
	SECTION_DISK,
	SECTION_OP,
	SECTION_ROW,
	SECTION_SERIES,
	SECTION_IDLE,
	SECTION_HOST,
	SECTION_CPUS,
	SECTION_COVER,
	FIRST_WHO_SECTION /* who_codec.c has the rest */
};

/* All that a host sample holds. The entries go through who_to_section(), as they name devices. */
struct host_sample {
	struct interval interval;
	/*
	 * The disks that were idle, and so have no sample. A bucket's index is a device id, and its
	 * count is the number of intervals. The array's index is whether I/O in flight was known.
	 */
	struct hist idle[2];
	uint64_t fsync_ns; /* for how long fsync was timed, which it is on all disks at once */
	/* A reader of several hosts sets this. A series is then named host:name, like a disk. */
	const char *name;
};

/* A sample's disk, spans, thresholds and HAS_* bits are not encoded, since other rows hold them. */
struct sections sample_to_sections(const struct sample *sample);
struct sections host_to_sections(struct host_sample *host);
/* Do a sample's sections say no more than whether its I/O in flight is known? */
bool sections_are_blank(const struct sections *sections);

/*
 * These two move what they know out of @sections, into a zeroed structure that the caller frees.
 * The sample's HAS_* bits must be set.
 * sample_from_sections() returns false if a value is out of range, which is damage.
 */
bool sample_from_sections(struct sections *sections, struct sample *sample);
void host_from_sections(struct sections *sections, struct host_sample *host);
/* Did those leave any field behind? A later release has then written it. */
bool sections_have_unknown(const struct sections *sections);
void host_sample_free(struct host_sample *host);

/* Decode a blob of either format, as sections_decode() does. */
bool blob_decode(const void *bytes, size_t size, uint64_t device, uint64_t span_ns,
		 struct sections *sections);

/* How many processes an interval names at most. See busiest_of() for the cgroups. */
#define RECORDED_PROCESSES 16
/* The same for a minute, an hour and a day. */
#define MERGED_PROCESSES 64

/* @device is the row of the entry's disk in the table of devices, or 0. */
void who_to_section(struct sections *sections, const struct who *who, uint64_t device);
/* Returns false if the section is of another type. The caller frees the entry's names. */
bool who_from_section(struct section *section, struct who *who, uint64_t *device);

/* Merge all but the busiest entries into the remainders, with the fields of later releases. */
void sections_keep_busiest(struct sections *sections, size_t processes);

/* Format 1 has the first so many rows of each table in model/tables.c. */
#define FORMAT_1_OPS 4
#define FORMAT_1_PHASES 3
#define FORMAT_1_BREAKDOWNS 4

/* Returns false if the blob is damaged. The caller zeroes @sample, and frees it in either case. */
bool format1_decode(const void *bytes, size_t size, struct sample *sample);

#endif
