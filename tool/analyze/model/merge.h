/* SPDX-License-Identifier: GPL-2.0 */
/* Adding one interval to another, with its series and its CPUs, and subtracting rows. */
#ifndef IOLAT_TOOL_MODEL_MERGE_H
#define IOLAT_TOOL_MODEL_MERGE_H

#include "base/extras.h"
#include "model/host.h"

/* Returns NULL if the set has no series of that name. */
const struct series *series_find(const struct series_set *set, const char *name);
/* Merge @series into the one of its name, or else add a copy. */
void series_add(struct series_set *set, const struct series *series);
/* Merge @cpus into those of the same host, or else add a copy. */
void cpu_set_add(struct cpu_set *set, const struct host_cpus *cpus);
/* Do that with all the series and CPUs of @other. */
void interval_add_host(struct interval *interval, const struct interval *other);

/* Extend @sum, which may be zeroed, by a later sample of the same disk. */
void sample_add(struct sample *sum, const struct sample *sample);
/* The sample of the disk with the kernel's name of @disk, or if it has none, its number; or NULL. */
const struct sample *interval_find_name(const struct interval *interval, const struct disk *disk);
/* Extend @interval, which may be zeroed, by the one that follows it. */
void interval_add(struct interval *interval, const struct interval *next);
/*
 * The same for the intervals of a live source, into what a recording of them would give. A disk
 * keeps one sample when its description changes, and counts as off while it is missing.
 */
void interval_extend(struct interval *total, const struct interval *next);

/* The rows that saw I/O between two readings, and their I/O in that time. */
struct rows rows_delta(const struct rows *before, const struct rows *now);
/* For qsort(): by generation, kind, key, serial and ops. */
int rows_compare_keys(const void *left, const void *right);

#endif
