// SPDX-License-Identifier: GPL-2.0
/* The output of iolat check. */
#include "view/results.h"

static void add_verdict(json_object *checks, const struct verdict *verdict)
{
	json_object *object = json_add(checks, NULL, json_object_new_object()), *devices;

	json_add_text(object, "topic", verdict->topic);
	json_add_text(object, "status", verdict_status_names[verdict->status]);
	json_add_text(object, "summary", verdict->summary);
	json_add_text(object, "command", verdict->command);
	devices = json_add(object, "devices", json_object_new_array());
	for (size_t i = 0; i < verdict->nr_devices; i++)
		json_add_text(devices, NULL, verdict->devices[i]);
}

static void print_json(FILE *out, const struct verdicts *verdicts, const struct utsname *kernel,
		       const char *module_version)
{
	json_object *root = must(json_object_new_object()), *checks;

	json_add_text(root, "status", verdict_status_names[verdicts_worst(verdicts)->status]);
	json_add_text(root, "tool_version", IOLAT_VERSION);
	json_add_text(root, "module_version", module_version);
	json_add_text(root, "kernel", kernel->release);
	json_add_text(root, "machine", kernel->machine);
	checks = json_add(root, "checks", json_object_new_array());
	for (size_t i = 0; i < verdicts->count; i++)
		add_verdict(checks, &verdicts->list[i]);
	json_print(root, out);
}

void view_verdicts(const struct view *view, const struct verdicts *verdicts,
		   const struct utsname *kernel, const char *module_version)
{
	if (view->style.json) {
		print_json(view->out, verdicts, kernel, module_version);
		return;
	}
	fprintf(view->out, "iolat " IOLAT_VERSION " on Linux %s, %s\n\n", kernel->release,
		kernel->machine);
	for (size_t i = 0; i < verdicts->count; i++) {
		const struct verdict *verdict = &verdicts->list[i];

		print_safely(view->out, "%-10s %-8s %s", verdict->topic,
			     verdict_status_names[verdict->status], verdict->summary);
		if (verdict->command)
			print_safely(view->out, "%-10s %-8s $ %s", "", "", verdict->command);
	}
}
