// SPDX-License-Identifier: GPL-2.0
#include "source/sleepers.h"

/*
 * A stack costs the kernel a search of its symbols for each frame. So one list has only this many
 * read, and they stand for the other tasks that have run since they were last looked at.
 */
#define MAX_STACKS 8
/*
 * That search is slowest in modules, such as XFS. So while few tasks are blocked, one of their stacks
 * is read in about this time, and a task's last wait stands for its others if it is not too old.
 */
#define STACK_GAP_NS (150 * NSEC_PER_MSEC)
#define STALE_NS (10 * NSEC_PER_SEC)
/* A task that wakes before its stack is read is tried this often. Then its last wait stands in. */
#define TRIES 3
#define RECENT_NS (2 * NSEC_PER_SEC)
#define HUNG_NS NSEC_PER_SEC
#define YOUNG_NS (5 * NSEC_PER_SEC)
/* A cgroup's refaults are read until its tasks have not waited for a read for this long. */
#define WATCHED_NS NSEC_PER_MINUTE
/* A longer name keeps its end, so that no user can crowd the others out of a recording. */
#define MAX_NAME 256

struct sleepers sleepers;

/* What each task was last seen to wait for, by its tid modulo the size. */
static struct sleeper {
	struct blocked_task task;
	struct who who;
	uint64_t since_ns;
} last_seen[512];

/* This table caches the path of each cgroup, by its id modulo the size. */
static struct sleepy_cgroup {
	uint64_t id;
	char *path;
	uint64_t read_wait_ns; /* when a task last waited for a read, or 0 */
	uint64_t refaults;
} cgroups[64];

static char *shorten(const char *name)
{
	size_t length = strlen(name);

	return length > MAX_NAME ? xformat("...%s", name + length - MAX_NAME) : xstrdup(name);
}

static void add_place(struct who *who, const char *path, const struct known_mount *on)
{
	__autofree char *mount = shorten(on->mount);

	who->mount = text_printable(mount);
	who->file = sleepers.with_files ? shorten(path) : NULL;
	who->disk = on->disk ? stand_in(on->disk, 0) : NULL;
	/* A read of NFS through the page cache has the same stack as one of a disk. */
	if (on->remote) {
		who->wait = WAIT_REMOTE;
		free(who->function);
		who->function = NULL;
	}
}

static char *read_task(const struct blocked_task *task, const char *file)
{
	return procfile_read("%u/task/%u/%s", task->pid, task->tid, file);
}

static bool is_blocked(const struct blocked_task *task)
{
	return starts_with(strrchr(read_task(task, "stat") ?: "", ')') ?: "", ") D");
}

/* The module also gives the scheduler's frames, which /proc leaves out. wchan names the next. */
static struct sleep read_sleep(const struct blocked_task *task, const char *call)
{
	__autofree char *stack = NULL, *innermost = NULL;
	struct nl_msg *request;
	struct nlattr *attr;
	int left;

	if (!task->unsafe_stack)
		return sleep_of(read_task(task, "stack") ?: "", call);
	request = link_request(&sleepers.link, IOLAT_CMD_STACK_GET, 0, NULL);
	must_put(nla_put_u32(request, IOLAT_A_TASK_TID, task->tid));
	/* After a failure the stack is empty, as if the task woke. */
	for_each_reply(reply, &sleepers.link, request)
		nlmsg_for_each_attr(attr, reply, GENL_HDRLEN, left)
			if (nla_type(attr) == IOLAT_A_TASK_FRAME)
				text_append(&stack, "] %.*s\n", nla_len(attr),
					    nla_get_string(attr));
	innermost = xformat("] %s+", read_task(task, "wchan") ?: "");
	return sleep_of(strstr(stack ?: "", innermost) ?: "", call);
}

/*
 * Returns false if the task was not blocked. It may wake between any two reads, and the stack of one
 * call must not get the file of the next. So the call, with its arguments, is read before and after.
 */
static bool look_at(const struct blocked_task *task, struct who *who)
{
	__autofree char *call = xstrdup(read_task(task, "syscall") ?: "");
	struct sleep sleep = read_sleep(task, call);
	__autofree char *path = NULL;
	const struct known_mount *on;

	if (sleep.wait == WAIT_OTHER && !(*sleep.function && is_blocked(task)))
		return false;
	who->wait = sleep.wait;
	who->function = *sleep.function ? xstrdup(sleep.function) : NULL;
	if (sleep.fd >= 0)
		path = mounts_find_file(task->tid, sleep.fd, &on);
	if (sleep.call && are_same(call, read_task(task, "syscall"))) {
		who->call = xstrdup(sleep.call);
		if (path)
			add_place(who, path, on);
	}
	return true;
}

/* A cgroup without the memory controller has the pages of its nearest ancestor with it. */
static bool read_refaults(const char *cgroup, uint64_t *pages)
{
	for (const char *end = strchr(cgroup, '\0'); end; end = memrchr(cgroup, '/', end - cgroup))
		if (number_after(procfile_read("%s%.*s/memory.stat", sleepers.cgroups,
					       (int)(end - cgroup), cgroup),
				 "\nworkingset_refault_file ", pages))
			return true;
	return false;
}

/* A cgroup whose refaults are being read keeps its place, and another takes the next free one. */
static struct sleepy_cgroup *cgroup_of(uint64_t id)
{
	struct sleepy_cgroup *cgroup = &cgroups[id % ARRAY_SIZE(cgroups)];
	struct messages unsaid = {};

	for_each_item(other, cgroups, ARRAY_SIZE(cgroups)) {
		if (other->id == id)
			return other;
		cgroup = cgroup->read_wait_ns > other->read_wait_ns ? other : cgroup;
	}
	free(cgroup->path);
	*cgroup = (struct sleepy_cgroup){ id, cgroup_path(id, &unsaid) };
	messages_free(&unsaid);
	return cgroup;
}

static void examine(const struct blocked_task *task, uint64_t now_ns)
{
	struct sleeper *sleeper = &last_seen[task->tid % ARRAY_SIZE(last_seen)];
	struct sleepy_cgroup *cgroup = cgroup_of(task->cgroup);
	struct who who = { .known = WHO_BLOCKED_FIGURES };
	bool seen = false;

	/* Reading the stack of a task in execve() takes a lock that the task may hold. */
	for (int i = 0; i < TRIES && !seen && !task->in_exec; i++)
		seen = look_at(task, &who);
	if (!seen && sleeper->task.tid == task->tid && now_ns - sleeper->since_ns < RECENT_NS)
		return;
	who.call = task->in_exec ? xstrdup("execve") : who.call;
	who.comm = text_printable(task->comm);
	who.cgroup = xstrdup(cgroup->path);
	who_free(&sleeper->who);
	*sleeper = (struct sleeper){ *task, who, now_ns };
	if (who.wait == WAIT_READ && cgroup->path &&
	    (cgroup->read_wait_ns || read_refaults(cgroup->path, &cgroup->refaults)))
		cgroup->read_wait_ns = now_ns;
}

static bool has_not_run(const struct blocked_task *task)
{
	const struct blocked_task *last = &last_seen[task->tid % ARRAY_SIZE(last_seen)].task;

	return last->tid == task->tid && last->switches == task->switches;
}

/* Chance decides. A stack that was read whenever the last had expired would favour a call's start. */
static bool may_reuse(const struct task_list *list, const struct blocked_task *task,
		      uint64_t span_ns, uint64_t now_ns)
{
	const struct sleeper *last = &last_seen[task->tid % ARRAY_SIZE(last_seen)];

	return list->count <= MAX_STACKS && last->task.tid == task->tid &&
	       now_ns - last->since_ns < STALE_NS &&
	       (uint64_t)random() % (list->count * STACK_GAP_NS) >= span_ns;
}

static void count(const struct blocked_task *task, uint64_t ns, uint64_t now_ns,
		  struct who_set *set)
{
	const struct sleeper *sleeper = &last_seen[task->tid % ARRAY_SIZE(last_seen)];
	uint64_t born_ns = now_ns - MIN(task->age_ns, now_ns);
	struct who who = sleeper->who;

	titles_want(task->pid, born_ns, now_ns);
	who.role = (char *)titles_role(task->pid, born_ns, task->comm);
	who.value[WHO_BLOCKED_NS] = ns;
	who.value[WHO_SAMPLES] = 1;
	if (has_not_run(task) && now_ns - sleeper->since_ns >= HUNG_NS)
		who.value[WHO_HUNG_NS] = ns;
	if (task->age_ns < YOUNG_NS)
		who.value[WHO_YOUNG_NS] = ns;
	who.kind = WHO_FILE;
	if (sleepers.with_files)
		who_add(set, &who);
	who.kind = WHO_BLOCKED;
	who.file = NULL;
	who_add(set, &who);
}

static void count_refaults(uint64_t now_ns, struct who_set *set)
{
	static uint64_t read_ns;

	if (now_ns - read_ns < NSEC_PER_SEC / 2)
		return;
	read_ns = now_ns;
	for_each_item(cgroup, cgroups, ARRAY_SIZE(cgroups)) {
		struct who who = { WHO_REFAULTS, .cgroup = cgroup->path,
				   .known = BIT(WHO_REFAULT_BYTES) };
		uint64_t before = cgroup->refaults;

		if (!cgroup->read_wait_ns || now_ns - cgroup->read_wait_ns > WATCHED_NS ||
		    !read_refaults(cgroup->path, &cgroup->refaults))
			cgroup->read_wait_ns = 0;
		if (cgroup->refaults <= before)
			continue;
		who.value[WHO_REFAULT_BYTES] = (cgroup->refaults - before) * getpagesize();
		who_add(set, &who);
	}
}

size_t sleepers_count(const struct task_list *list, uint64_t span_ns, struct who_set *set)
{
	uint64_t each_ns = span_ns * list->blocked / MAX(list->count, 1), now_ns = monotonic_ns();
	const struct blocked_task *fresh[ARRAY_SIZE(list->tasks)];
	struct who_cover cover = {};
	size_t nr_fresh = 0;

	for_each_item(task, list->tasks, list->count) {
		if (has_not_run(task) || may_reuse(list, task, span_ns, now_ns))
			count(task, each_ns, now_ns, set);
		else
			fresh[nr_fresh++] = task;
	}
	for (size_t i = 0, stacks = MIN(nr_fresh, MAX_STACKS); i < stacks; i++) {
		size_t pick = i + (size_t)random() % (nr_fresh - i);

		examine(fresh[pick], now_ns);
		count(fresh[pick], each_ns * nr_fresh / stacks, now_ns, set);
		fresh[pick] = fresh[i];
	}
	count_refaults(now_ns, set);
	cover.span_ns[WHO_BLOCKED] = span_ns;
	cover.span_ns[WHO_REFAULTS] = span_ns;
	cover.span_ns[WHO_FILE] = sleepers.with_files ? span_ns : 0;
	who_add_cover(set, &cover);
	return MIN(nr_fresh, MAX_STACKS);
}
