// SPDX-License-Identifier: GPL-2.0
/* What the JSON of a report says of the host, if it is of a recording. */
#include "model/host.h"
#include "view/json.h"

static void add_series(json_object *root, const struct series_set *set)
{
	json_object *all = json_add(root, "series", json_object_new_object());

	for (size_t i = 0; i < set->count; i++) {
		__autofree char *name = text_valid(set->list[i].name);
		json_object *object = json_add(all, name, json_object_new_object());

		json_add_number(object, "value", set->list[i].value);
		json_add_number(object, "span_ns", set->list[i].span_ns);
	}
}

static void add_cpus(json_object *root, const struct cpu_set *set)
{
	static const char *const keys[NR_CPU_TIMES] = { "span_ns", "busy_ns", "iowait_ns",
							"steal_ns" };
	json_object *all = json_add(root, "cpus", json_object_new_array());

	for (const struct host_cpus *cpus = set->hosts; cpus < set->hosts + set->count; cpus++) {
		for (size_t i = 0; i < cpus_count(cpus); i++) {
			json_object *object = json_add(all, NULL, json_object_new_object());
			struct cpu cpu = cpus_get(cpus, i);

			if (cpus->host)
				json_add_text(object, "host", cpus->host);
			json_add_number(object, "cpu", cpu.number);
			for (size_t time = 0; time < NR_CPU_TIMES; time++)
				json_add_number(object, keys[time], cpu.ticks[time] * CPU_TICK_NS);
		}
	}
}

void json_add_host(json_object *root, const struct interval *interval)
{
	if (interval->series.count)
		add_series(root, &interval->series);
	if (interval->cpus.count)
		add_cpus(root, &interval->cpus);
}
