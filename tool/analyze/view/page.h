/* SPDX-License-Identifier: GPL-2.0 */
/* The incident report: one HTML file that holds its data, its script and its style. */
#ifndef IOLAT_TOOL_VIEW_PAGE_H
#define IOLAT_TOOL_VIEW_PAGE_H

#include "view/results.h"

/* A column names fewer cgroups and processes where they would take more bytes than this. */
#define PAGE_WHO_BYTES 2048
/* The page's times are in ms, as JavaScript's numbers are exact only below 2^53. */
#define PAGE_TIME(ns) ((ns) / NSEC_PER_MSEC)

struct page {
	const struct selection *disks; /* of the whole range */
	bool *has_lane; /* by the index of the disk */
	const struct disk **hosts; /* a selected disk of each host */
	size_t nr_hosts;
	json_object *data; /* all that the scripts get; it owns the next four */
	json_object *columns, *findings;
	json_object *records; /* the names of the numbers in each kind of record */
	json_object *owners; /* the cgroups and processes that the columns refer to */
	json_object *owner_numbers; /* from the JSON of each of those to its place */
	FILE *out; /* the column that is being packed */
	struct io_list outliers[IOLAT_NR_RINGS]; /* the slowest of each ring */
};

/* @disks are those of the whole range of @source, and must outlive the page. */
struct page page_of(const struct selection *disks, const struct source *source,
		    const struct findings *findings);
/* The host's place in the page's list, or the length of that list if the host is not in it. */
size_t page_host_number(const struct page *page, const char *host);
/* Add a column to @parent, unless that is NULL. Returns its bytes, with those of any new names. */
size_t page_pack(struct page *page, const struct interval *interval, json_object *parent,
		 const char *key);
/* Call this last. The page's readers do not see stderr, so it also names the damage seen so far. */
void page_add_outliers(struct page *page, struct source *source);
/* Write the page, and free it. */
void page_finish(struct page *page, FILE *out);

#endif
