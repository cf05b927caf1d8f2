/* SPDX-License-Identifier: GPL-2.0 */
/* Building JSON with json-c. */
#ifndef IOLAT_TOOL_VIEW_JSON_H
#define IOLAT_TOOL_VIEW_JSON_H

#include <json.h>

#include "view/table.h"

/* With no @key, @parent is an array. Returns @value. */
struct json_object *json_add(struct json_object *parent, const char *key,
			     struct json_object *value);
void json_add_number(struct json_object *object, const char *key, uint64_t value);
void json_add_if_known(struct json_object *object, const char *key, bool known, uint64_t value);
void json_add_bucket(struct json_object *buckets, uint64_t first, uint64_t last, uint64_t count);
/* The end of an interval, its start if it is in the past, and @span_ns as its length. */
void json_add_range(struct json_object *object, const struct interval *interval, uint64_t span_ns);
void json_add_time(struct json_object *object, const char *key, uint64_t ns);
void json_add_bool(struct json_object *object, const char *key, bool value);
/* NULL becomes null. */
void json_add_text(struct json_object *object, const char *key, const char *text);
/* Add the mounts and the volume of @disk, which may be NULL. */
void json_add_mounts(struct json_object *object, const struct disk *disk, uint64_t start_ns,
		     uint64_t end_ns);
/* Add the namespace, the pod and the container of @cgroup, which may be NULL. */
void json_add_container(struct json_object *object, const char *cgroup);
/* Append an object to @devices, with the fields that say which device it is. */
struct json_object *json_add_device(struct json_object *devices, const struct interval *interval,
				    const struct sample *sample);

enum counted { COUNTED_BLOCK_OP, COUNTED_FSYNC, COUNTED_ROW };
/*
 * Add those counters that @figures has. A key that @object already has keeps its place, so a
 * first call with no @figures puts the counters that are always known before the histograms.
 */
void json_add_counters(struct json_object *object, const struct op_stats *stats, enum counted what,
		       unsigned int figures);
/* Add the cell, if it has a key. Of an amount over a time, JSON has the amount. */
void json_add_cell(struct json_object *object, const struct table_cell *cell);
struct json_object *json_of_io(const struct io *io);
/* The object as one line of text, which lives as long as the object does. */
const char *json_text(struct json_object *object);
/* Print the object on one line and free it. */
void json_print(struct json_object *object, FILE *out);

/* iolat-analyze replaces this, to add the series and the CPUs. */
void json_add_host(struct json_object *root, const struct interval *interval);

#endif
