// SPDX-License-Identifier: GPL-2.0
/*
 * Sampling the tasks that are blocked, in a thread of its own. The module lists them, and /proc says
 * what they wait for. Nothing is added to the path of an I/O.
 */
#include "source/full.h"
#include "source/sleepers.h"

/*
 * The mean gap between lists, which is shorter for a while after a task was blocked. At that rate,
 * short waits that add up to 5 s have 250 samples, and so an error of about 6%.
 */
#define CALM_GAP_NS (100 * NSEC_PER_MSEC)
#define BUSY_GAP_NS (20 * NSEC_PER_MSEC)
#define BUSY_NS (10 * NSEC_PER_SEC)
/* The gap grows with the work, which bounds the cost. The module misses the cache for each thread. */
#define GAP_NS_PER_THREAD 25000
#define GAP_NS_PER_STACK (25 * NSEC_PER_MSEC)
/* A list can also cost more, as among very many mounts. Then the thread takes 4% of a CPU. */
#define GAP_PER_CPU_TIME 25
/* A module that is absent, or has no such command, is asked this often. */
#define RETRY_NS NSEC_PER_SEC
/* Bounds the entries of a long interval. */
#define MAX_ENTRIES 4096

struct reader blocked_reader = { PTHREAD_MUTEX_INITIALIZER };
static struct messages unsaid; /* once the reader thread runs, no other thread uses this list */

static void add_task(struct task_list *list, struct nlattr *nest)
{
	static struct nla_policy policy[IOLAT_A_TASK_MAX + 1] = {
		[IOLAT_A_TASK_TID] = { NLA_U32 },     [IOLAT_A_TASK_PID] = { NLA_U32 },
		[IOLAT_A_TASK_COMM] = { NLA_STRING }, [IOLAT_A_TASK_CGROUP] = { NLA_U64 },
		[IOLAT_A_TASK_AGE_NS] = { NLA_U64 },  [IOLAT_A_TASK_SWITCHES] = { NLA_U64 },
	};
	struct nlattr *of[IOLAT_A_TASK_MAX + 1];
	struct blocked_task *task = &list->tasks[list->count];

	if (list->count == ARRAY_SIZE(list->tasks) ||
	    nla_parse_nested(of, IOLAT_A_TASK_MAX, nest, policy))
		return;
	for (int type = IOLAT_A_TASK_TID; type <= IOLAT_A_TASK_SWITCHES; type++)
		if (!of[type])
			return;
	*task = (struct blocked_task){
		nla_get_u32(of[IOLAT_A_TASK_TID]),	nla_get_u32(of[IOLAT_A_TASK_PID]),
		nla_get_u64(of[IOLAT_A_TASK_CGROUP]),	nla_get_u64(of[IOLAT_A_TASK_AGE_NS]),
		nla_get_u64(of[IOLAT_A_TASK_SWITCHES]), of[IOLAT_A_TASK_IN_EXEC]
	};
	nla_strlcpy(task->comm, of[IOLAT_A_TASK_COMM], sizeof(task->comm));
	task->unsafe_stack = of[IOLAT_A_TASK_UNSAFE_STACK];
	/* The recorder's own waits are nobody's harm. */
	if (task->pid == (uint32_t)getpid())
		list->blocked--;
	else
		list->count++;
}

static void decode_list(struct nlmsghdr *reply, struct task_list *list)
{
	struct nlattr *attr;
	int left;

	nlmsg_for_each_attr(attr, reply, GENL_HDRLEN, left) {
		if (nla_type(attr) == IOLAT_A_BLOCKED_THREADS)
			list->threads = nla_get_u32(attr);
		else if (nla_type(attr) == IOLAT_A_BLOCKED_COUNT)
			list->blocked = nla_get_u32(attr);
		else if (nla_type(attr) == IOLAT_A_BLOCKED_TASK)
			add_task(list, attr);
	}
}

/* Returns 0 or an errno. The family is looked up again after any failure, as after a reload. */
static int list_tasks(struct link *link, struct task_list *list)
{
	int error = ENOENT;

	if (link->family > 0 || link_find_module(link)) {
		for_each_reply(reply, link, link_request(link, IOLAT_CMD_BLOCKED_GET, 0, NULL))
			decode_list(reply, list);
		error = link->error;
	}
	link->family = error ? 0 : link->family;
	messages_free(&unsaid);
	return error;
}

/* A gap that followed the latest list alone would favour some states over others. */
static uint64_t next_gap(const struct task_list *list, size_t stacks, uint64_t now_ns)
{
	static uint64_t busy_until_ns, cpu_ns;
	static double mean_stacks, mean_work_ns; /* of the recent lists */
	uint64_t before_ns = cpu_ns;
	double gap_ns;

	cpu_ns = cpu_time_ns(CLOCK_THREAD_CPUTIME_ID);
	mean_work_ns += ((double)(cpu_ns - before_ns) - mean_work_ns) / 16;
	mean_stacks += ((double)stacks - mean_stacks) / 16;
	if (list->blocked)
		busy_until_ns = now_ns + BUSY_NS;
	gap_ns = fmax((double)list->threads * GAP_NS_PER_THREAD + mean_stacks * GAP_NS_PER_STACK,
		      mean_work_ns * GAP_PER_CPU_TIME);
	return MAX(now_ns < busy_until_ns ? BUSY_GAP_NS : CALM_GAP_NS, (uint64_t)gap_ns);
}

/* Add what a list says of the @span_ns before it. Returns the gap until the next. */
static uint64_t count(const struct task_list *list, uint64_t span_ns, uint64_t now_ns)
{
	struct who_set set = {};
	size_t stacks = sleepers_count(list, span_ns, &set);

	GUARD(&blocked_reader.lock);
	who_set_move(&blocked_reader.found, &set);
	who_set_bound(&blocked_reader.found, MAX_ENTRIES);
	return next_gap(list, stacks, now_ns);
}

/* The gaps are random, so that no periodic wait can keep in step with the samples. */
static void *run(void *unused)
{
	pthread_setname_np(pthread_self(), "iolat-blocked");
	for (uint64_t gap_ns = CALM_GAP_NS, last_ns = monotonic_ns();;) {
		struct timespec gap = timespec_of(gap_ns / 2 + gap_ns / 1024 * (random() % 1024));
		struct task_list list = {};
		uint64_t now_ns, span_ns;
		int error;

		nanosleep(&gap, NULL);
		error = list_tasks(&sleepers.link, &list);
		if (error == EAGAIN)
			continue;
		now_ns = monotonic_ns();
		/* A sample does not stand for a time in which this thread was held up. */
		span_ns = MIN(now_ns - last_ns, 2 * gap_ns + CALM_GAP_NS);
		gap_ns = error ? RETRY_NS : count(&list, span_ns, now_ns);
		last_ns = now_ns;
	}
	return NULL;
}

int blocked_start(bool with_files, struct messages *messages)
{
	sleepers = (struct sleepers){ cgroup_mount(), with_files };
	if (!procfiles_show_all("stack") || !link_open(&sleepers.link, &unsaid))
		return -EACCES;
	cgroup_check_hierarchy(messages);
	return thread_start(run, NULL, 0);
}
