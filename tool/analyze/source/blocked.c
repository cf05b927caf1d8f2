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

struct blocked_sampler {
	struct reader reader;

	/* Only the thread uses the rest. */
	struct sleepers sleepers;
	struct messages messages;
	uint64_t busy_until_ns;
	uint64_t cpu_ns; /* of the thread so far */
	double stacks, work_ns; /* the recent means for each list */
};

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

static void on_list(struct nlmsghdr *reply, void *data)
{
	struct task_list *list = data;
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
static int list_tasks(struct blocked_sampler *sampler, struct task_list *list)
{
	struct link *link = &sampler->sleepers.link;
	int error = ENOENT;

	if (link->family > 0 || link_find_module(link))
		error = link_call(link, link_request(link, IOLAT_CMD_BLOCKED_GET, 0), on_list,
				  list);
	link->family = error ? 0 : link->family;
	messages_free(&sampler->messages);
	return error;
}

/* Pass @set on, and sleep. Returns false when the sampler is to stop. */
static bool publish(struct reader *reader, struct who_set *set, uint64_t sleep_ns)
{
	struct timespec timeout = timespec_of(sleep_ns);

	pthread_mutex_lock(&reader->lock);
	who_set_move(&reader->found, set);
	who_set_bound(&reader->found, MAX_ENTRIES);
	pthread_mutex_unlock(&reader->lock);
	return reader_sleep(reader, -1, &timeout);
}

/* A gap that followed the latest list alone would favour some states over others. */
static uint64_t next_gap(struct blocked_sampler *sampler, const struct task_list *list,
			 size_t stacks, uint64_t now_ns)
{
	uint64_t before_ns = sampler->cpu_ns;
	struct timespec used;
	double gap_ns;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	sampler->cpu_ns = used.tv_sec * NSEC_PER_SEC + used.tv_nsec;
	sampler->work_ns += ((double)(sampler->cpu_ns - before_ns) - sampler->work_ns) / 16;
	if (list->blocked)
		sampler->busy_until_ns = now_ns + BUSY_NS;
	sampler->stacks += ((double)stacks - sampler->stacks) / 16;
	gap_ns =
		fmax((double)list->threads * GAP_NS_PER_THREAD + sampler->stacks * GAP_NS_PER_STACK,
		     sampler->work_ns * GAP_PER_CPU_TIME);
	return MAX(now_ns < sampler->busy_until_ns ? BUSY_GAP_NS : CALM_GAP_NS, (uint64_t)gap_ns);
}

static void blocked_free(struct blocked_sampler *sampler)
{
	sleepers_free(&sampler->sleepers);
	link_close(&sampler->sleepers.link);
	messages_free(&sampler->messages);
	reader_free(&sampler->reader);
}

/* The gaps are random, so that no periodic wait can keep in step with the samples. */
static void *run(void *data)
{
	struct blocked_sampler *sampler = data;
	uint64_t gap_ns = CALM_GAP_NS, last_ns = monotonic_ns();
	struct who_set set = {};

	pthread_setname_np(pthread_self(), "iolat-blocked");
	while (publish(&sampler->reader, &set, gap_ns / 2 + gap_ns / 1024 * (random() % 1024))) {
		struct task_list list = {};
		int error = list_tasks(sampler, &list);
		uint64_t now_ns = monotonic_ns();
		/* A sample does not stand for a time in which this thread was held up. */
		uint64_t span_ns = MIN(now_ns - last_ns, 2 * gap_ns + CALM_GAP_NS);
		size_t stacks = error ? 0 :
					sleepers_count(&sampler->sleepers, &list, span_ns, &set);

		if (error == EAGAIN)
			continue;
		gap_ns = error ? RETRY_NS : next_gap(sampler, &list, stacks, now_ns);
		last_ns = now_ns;
	}
	blocked_free(sampler);
	return NULL;
}

struct reader *blocked_start(bool with_files, struct titles *titles, struct messages *messages)
{
	struct blocked_sampler *sampler = must(calloc(1, sizeof(*sampler)));

	sampler->reader.wake = -1;
	sampler->sleepers = (struct sleepers){ procfiles_open("/proc"),
					       procfiles_open(cgroup_mount()), with_files, titles };
	if (procfiles_show_all(&sampler->sleepers.proc, "stack") &&
	    link_open(&sampler->sleepers.link, &sampler->messages)) {
		cgroup_check_hierarchy(messages);
		if (reader_start(&sampler->reader, run, messages))
			return &sampler->reader;
	}
	blocked_free(sampler);
	return NULL;
}
