// SPDX-License-Identifier: GPL-2.0
#include "analysis/running.h"
#include "base/format.h"
#include "source/machine.h"

#define DEFAULT_MEMORY_MB 256
#define KPROBES_SWITCH "/sys/kernel/debug/kprobes/enabled"
#define LIMITS_OF_PLAIN_MODE \
	(BIT(SHORT_WAITS) | BIT(SHORT_LIMITS) | BIT(SHORT_FSYNC) | BIT(SHORT_STATE))

static void add_device(struct verdict *verdict, const char *label)
{
	*APPEND(verdict->devices, verdict->nr_devices) = xstrdup(label);
}

static char *names_of(const struct verdict *verdict)
{
	return few_names((const char *const *)verdict->devices, verdict->nr_devices, FEW_NAMES);
}

static void judge_untracked(struct verdicts *verdicts, uint32_t untracked)
{
	__autofree char *names = NULL;
	struct verdict *verdict;
	glob_t folders;

	if (!untracked) {
		verdict_add(verdicts, "untracked", VERDICT_OK, "the module has found every disk");
		return;
	}
	verdict = verdict_add(verdicts, "untracked", VERDICT_PROBLEM, UNTRACKED, untracked);
	verdict_mend(verdict, "%s", load_command(true));
	folders = system_glob("/sys/block/*");
	for (size_t i = 0; i < folders.gl_pathc; i++)
		if (!system_has("/sys/block/%s/iolat", basename(folders.gl_pathv[i])))
			add_device(verdict, basename(folders.gl_pathv[i]));
	globfree(&folders);
	names = names_of(verdict);
	if (names)
		text_append(&verdict->summary, "; those are %s", names);
}

static void mend_shortfall(struct verdict *verdict, enum shortfall_kind kind)
{
	__autofree char *cap = NULL;

	if (kind == SHORT_FSYNC) {
		verdict_mend(verdict, "echo 1 | sudo tee " PARAMETERS "fsync");
	} else if (kind == SHORT_WAITS_ARE_BLIND) {
		if (system_says("/proc/sys/kernel/ftrace_enabled", "0"))
			verdict_mend(verdict, "sudo sysctl kernel.ftrace_enabled=1");
		if (system_says(KPROBES_SWITCH, "0"))
			verdict_mend(verdict, "echo 1 | sudo tee " KPROBES_SWITCH);
	} else if (kind == SHORT_DISABLED) {
		verdict_mend(verdict, "sudo iolat enable --all");
	} else if (kind == SHORT_SHARED) {
		cap = sysfs_read(PARAMETERS, "max_memory_mb");
		verdict_mend(verdict, "echo %lu | sudo tee " PARAMETERS "max_memory_mb",
			     MAX(2 * strtoul(cap ?: "", NULL, 10), DEFAULT_MEMORY_MB));
	}
}

static void judge_shortfall(struct verdicts *verdicts, const struct selection *disks,
			    enum shortfall_kind kind)
{
	const struct shortfall *row = &shortfall_table[kind];
	__autofree char *names = NULL;
	struct verdict *verdict;
	size_t counted = 0;

	for_each_entry(entry, disks)
		counted += !entry->sample->off;
	if (!counted && kind != SHORT_DISABLED) {
		verdict_add(verdicts, row->topic, VERDICT_OFF, "unknown until a disk is counted");
		return;
	}
	verdict = verdict_add(verdicts, row->topic, VERDICT_OK, "%s", row->none);
	for_each_entry(entry, disks)
		if (falls_short(entry->disk, entry->sample, kind))
			add_device(verdict, entry->disk->label);
	if (!verdict->nr_devices)
		return;

	names = names_of(verdict);
	free(verdict->summary);
	verdict->status = row->status;
	if (BIT(kind) & LIMITS_OF_PLAIN_MODE && system_says(PARAMETERS "plain", "1")) {
		verdict->summary = xformat("%s%s; the module is in plain mode", row->before, names);
		return;
	}
	verdict->summary = shortfall_text(kind, names);
	mend_shortfall(verdict, kind);
}

/* The first cause of a topic that some disk has, or else the topic itself. */
static enum shortfall_kind cause_of(const struct selection *disks, enum shortfall_kind topic)
{
	for (enum shortfall_kind kind = NR_SHORTFALL_TOPICS; kind < NR_SHORTFALLS; kind++)
		for_each_entry(entry, disks)
			if (!strcmp(shortfall_table[kind].topic, shortfall_table[topic].topic) &&
			    falls_short(entry->disk, entry->sample, kind))
				return kind;
	return topic;
}

void judge_coverage(struct verdicts *verdicts, const struct selection *disks, uint32_t untracked)
{
	judge_untracked(verdicts, untracked);
	for (enum shortfall_kind kind = 0; kind < NR_SHORTFALL_TOPICS; kind++)
		judge_shortfall(verdicts, disks, cause_of(disks, kind));
}
