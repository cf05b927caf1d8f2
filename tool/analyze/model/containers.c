// SPDX-License-Identifier: GPL-2.0
#include <json.h>

#include "model/containers.h"
#include "model/keyed.h"
#include "model/who.h"

#define HEX "0123456789abcdef"
#define ID_LENGTH 64
#define SHORT_ID_LENGTH 12

/* json-c keeps the keys of each map in the order in which they were added. */
static struct period_of_names {
	json_object *names;
	json_object *only; /* for each pod, its only container's name, or "" if it has several */
} periods[2], *const current = &periods[1];
static size_t nr_learnt;
/* This is never held during I/O. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static const char *get(json_object *map, const char *key)
{
	return json_object_get_string(json_object_object_get(map, key));
}

static void put(json_object **map, const char *key, const char *text)
{
	*map = *map ?: must(json_object_new_object());
	if (json_object_object_add(*map, key, must(json_object_new_string(text))))
		must(NULL);
}

void containers_learn(const char *format, ...)
{
	__autofree char *id = FORMATTED(format);
	char *name = strchr(id, ' '), *container = strrchr(id, '/');

	if (!name)
		return;
	GUARD(&lock);
	*name++ = '\0';
	if (!get(current->names, id)) {
		put(&current->names, id, name);
		nr_learnt++;
	}
	if (starts_with(id, "pod/") && container > name) {
		*container++ = '\0';
		put(&current->only, name,
		    are_same(get(current->only, name) ?: container, container) ? container : "");
	}
}

bool containers_know(const char *id)
{
	GUARD(&lock);
	return get(current->names, id);
}

void containers_renew(void)
{
	GUARD(&lock);
	json_object_put(periods->names);
	json_object_put(periods->only);
	*periods = *current;
	*current = (struct period_of_names){};
}

static size_t length_of(json_object *map)
{
	return map ? json_object_object_length(map) : 0;
}

struct facts containers_since(size_t *cursor)
{
	struct facts entries = {};
	size_t number;

	GUARD(&lock);
	number = nr_learnt - length_of(periods->names) - length_of(current->names);
	for_each_item(period, periods, *cursor < nr_learnt ? ARRAY_SIZE(periods) : 0) {
		if (!period->names)
			continue;
		json_object_object_foreach(period->names, id, name)
			if (number++ >= *cursor)
				APPEND(entries.list, entries.count)->text =
					xformat("%s %s", id, json_object_get_string(name));
	}
	*cursor = nr_learnt;
	return entries;
}

/* Look up the id of that @length at @text. systemd spells the dashes of a pod's as underscores. */
static const char *name_of_id(const char *prefix, const char *text, size_t length)
{
	__autofree char *id = xformat("%s%.*s", prefix, (int)length, text);

	for (char *c = id; (c = strchr(c, '_'));)
		*c = '-';
	return get(current->names, id) ?: get(periods->names, id);
}

/* A pod's uid is a UUID, or for a static pod a hash of 32 digits. Returns its start, or NULL. */
static const char *find_pod(const char *path, size_t *length)
{
	for (path = strstr(path, "kubepods"); path && (path = strstr(path + 1, "pod"));) {
		*length = strspn(path + strlen("pod"), HEX "-_");
		if (*length == 32 || *length == 36)
			return path + strlen("pod");
	}
	return NULL;
}

static const char *find_id(const char *path)
{
	for (size_t length; *path; path += length ?: 1) {
		length = strspn(path, HEX);
		if (length == ID_LENGTH)
			return path;
	}
	return NULL;
}

/* A title leaves out the container's name if its pod has no other. */
static void describe_in_pod(struct container *it, const char *pod, const char *cgroup,
			    const char *rest)
{
	const char *id = find_id(rest), *name = id ? name_of_id("pod/", id, ID_LENGTH) : NULL;
	const char *only = get(current->only, pod) ?: get(periods->only, pod);
	__autofree char *own = NULL;

	it->pod_length = rest - cgroup;
	if (sscanf(pod, "%63[^/]/%255[^\n]", it->space, it->pod) != 2)
		return;
	snprintf(it->name, sizeof(it->name), "%s", name ? basename(name) : "");
	if (name && !are_same(only, it->name))
		own = xformat("/%s", it->name);
	else if (id && !name)
		own = xformat("/%.*s", SHORT_ID_LENGTH, id);
	snprintf(it->title, sizeof(it->title), "%s%s%s", pod, own ?: "",
		 id ? strchrnul(id, '/') : rest);
}

struct container container_of_cgroup(const char *cgroup)
{
	struct container it = {};
	const char *id, *name;
	size_t length = 0;

	GUARD(&lock);
	if (!cgroup || !nr_learnt)
		return it;
	id = find_pod(cgroup, &length);
	if (id) {
		name = name_of_id("", id, length);
		if (name)
			describe_in_pod(&it, name, cgroup, strchrnul(id, '/'));
		return it;
	}
	id = find_id(cgroup);
	name = id ? name_of_id("", id, ID_LENGTH) : NULL;
	if (name && sscanf(name, "%*s %255[^\n]", it.name) == 1)
		snprintf(it.title, sizeof(it.title), "%s%s", name, strchrnul(id, '/'));
	return it;
}

static void cut_to_pod(char *cgroup)
{
	size_t length = container_of_cgroup(cgroup).pod_length;

	if (length)
		cgroup[length] = '\0';
}

/* Rows of one title are added up when they are selected. */
void add_up_pods(struct interval *interval)
{
	for_each_item(sample, interval->samples, interval->nr_samples)
		for_each_item(row, sample->rows.rows, sample->rows.count)
			if (row->by == IOLAT_BY_CGROUP)
				cut_to_pod(row->title);
	for_each_item(who, interval->who.list, interval->who.count)
		if (who->kind == WHO_CGROUP_DISK || who->kind == WHO_CGROUP)
			cut_to_pod(who->cgroup);
	who_set_sort(&interval->who);
}
