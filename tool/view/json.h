/* SPDX-License-Identifier: GPL-2.0 */
/* Building JSON with json-c. */
#ifndef IOLAT_TOOL_VIEW_JSON_H
#define IOLAT_TOOL_VIEW_JSON_H

#include <json.h>

#include "view/view.h"

struct json_object *json_add(struct json_object *parent, const char *key,
			     struct json_object *value);
void json_add_number(struct json_object *object, const char *key, uint64_t value);
void json_add_if_known(struct json_object *object, const char *key, bool known, uint64_t value);
void json_add_bucket(struct json_object *buckets, uint64_t first, uint64_t last, uint64_t count);
/* The end and the length of a report, and the start of one from a recording. */
void json_add_range(struct json_object *object, const struct snapshot *report);
void json_add_time(struct json_object *object, const char *key, uint64_t ns);
void json_add_bool(struct json_object *object, const char *key, bool value);
/* NULL becomes null. */
void json_add_text(struct json_object *object, const char *key, const char *text);
/* Append an object to @devices, with the fields that say which device it is. */
struct json_object *json_add_device(struct json_object *devices, const struct device *device);
struct json_object *json_of_io(const struct io *io);
/* On one line. It lives as long as the object. */
const char *json_text(struct json_object *object);
/* Print it on one line and free it. */
void json_print(struct json_object *object, FILE *out);

#endif
