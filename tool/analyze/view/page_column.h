/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Packing intervals into the columns of the report's page. A column is a string of numbers, which
 * form records. The page is told the names of each record's numbers, so a new one is added only here.
 */
#ifndef IOLAT_TOOL_VIEW_PAGE_COLUMN_H
#define IOLAT_TOOL_VIEW_PAGE_COLUMN_H

#include "analysis/selection.h"

/* A column names fewer cgroups and processes where they would take more bytes than this. */
#define PAGE_WHO_BYTES 2048
/* The page's times are in ms, as JavaScript's numbers are exact only below 2^53. */
#define PAGE_TIME(ns) ((ns) / NSEC_PER_MSEC)

/* What the columns of one page have in common. */
struct page_packer {
	const struct selection *disks; /* of the whole range */
	bool *has_lane; /* by the index of the disk; the caller may add to them at first */
	const struct disk **hosts; /* a selected disk of each host */
	size_t nr_hosts;
	struct json_object *records; /* the names of the numbers in each kind of record */
	struct json_object *owners; /* the cgroups and processes that the columns refer to */
	struct json_object *owner_numbers; /* from the JSON of each of those to its place */
	FILE *out; /* the column that is being written */
};

/* This adds the records, the hosts and the owners to the page's @data. */
void page_packer_start(struct page_packer *packer, const struct selection *disks,
		       struct json_object *data);
/* The host's place in the packer's list, or the length of that list if the host is not in it. */
size_t page_host_number(const struct page_packer *packer, const char *host);
/* Add a column to @parent, unless that is NULL. Returns its bytes, with those of any new names. */
size_t page_pack(struct page_packer *packer, const struct interval *interval,
		 struct json_object *parent, const char *key);
void page_packer_free(struct page_packer *packer);

#endif
