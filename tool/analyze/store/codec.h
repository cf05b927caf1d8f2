/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The model as sections, and back. Sections and tags are numbered by the tables of ops, phases,
 * counters and breakdowns, so a new row in one of those needs no change here.
 */
#ifndef IOLAT_TOOL_STORE_CODEC_H
#define IOLAT_TOOL_STORE_CODEC_H

#include "model/interval.h"
#include "store/who_codec.h"

/* The device id of an interval's host sample, which holds what belongs to no disk. */
#define HOST_DEVICE 0

/* An entry whose disk is a row of the table of devices. It owns its names. */
struct stored_who {
	struct who who;
	uint64_t device;
};

struct host_sample {
	struct series_set series;
	/*
	 * The disks that were idle, and so have no sample. A bucket's index is a device id, and its
	 * count is the number of intervals. The array's index is whether I/O in flight was known.
	 */
	struct hist idle[2];
	uint64_t fsync_ns; /* for how long fsync was timed, which it is on all disks at once */
	struct host_cpus cpus;

	/* Only host_from_sections() uses these. A writer calls who_to_section() for each entry. */
	struct stored_who *who;
	size_t nr_who;
	struct who_cover cover;
	bool covered;
};

/* A sample's disk, spans, thresholds and HAS_* bits are not encoded, since other rows hold them. */
struct sections sample_to_sections(const struct sample *sample);
struct sections host_to_sections(const struct host_sample *host);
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

#endif
