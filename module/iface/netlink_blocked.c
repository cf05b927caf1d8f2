// SPDX-License-Identifier: GPL-2.0
/*
 * Listing the threads that are blocked. A sampler could find them in /proc, but only by opening a
 * file for every thread of the host. It reads their stacks there, since a module cannot pin the
 * stack of another task on every supported kernel. compat/unwind.h has the exception.
 */
#include <linux/pid_namespace.h>
#include <linux/random.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>

#include "compat/unwind.h"
#include "iface/netlink.h"

#define MAX_LISTED 64
/* The walk offers the CPU to others after this many threads. */
#define BATCH 1024
#define MAX_FRAMES 40
#define FRAME_NAME_SIZE 96

struct listing {
	u32 threads;
	u32 count;
	struct listed_task {
		u64 cgroup;
		u64 age_ns;
		u64 switches;
		u32 tid;
		u32 pid;
		bool in_exec;
		char comm[TASK_COMM_LEN + 1];
	} tasks[MAX_LISTED];
};

/* This is reservoir sampling, so each blocked thread has the same chance of a place. */
static void list_task(struct listing *listing, struct task_struct *leader, struct task_struct *task)
{
	u32 place = listing->count++;
	struct listed_task *listed;

	if (place >= MAX_LISTED)
		place = reciprocal_scale(get_random_u32(), listing->count);
	if (place >= MAX_LISTED)
		return;
	listed = &listing->tasks[place];
	*listed = (struct listed_task){
		.cgroup = iolat_task_cgroup_id(task),
		.age_ns = ktime_get_ns() - READ_ONCE(leader->start_time),
		.switches = READ_ONCE(task->nvcsw) + READ_ONCE(task->nivcsw),
		.tid = task_pid_nr(task),
		.pid = task_tgid_nr(task),
		.in_exec = task->in_execve,
	};
	/* The name may be changing, which at worst mixes two names. */
	memcpy(listed->comm, leader->comm, TASK_COMM_LEN);
}

/*
 * Leave the RCU section for a moment. The walk can go on only from tasks that are still on their
 * lists. Those are freed no sooner than a grace period after they leave them, so the references
 * can be dropped. When another thread calls exec, the leader leaves the list of processes and
 * stops being a leader while it is still alive.
 */
static bool pause_walk(struct task_struct *leader, struct task_struct *task)
{
	bool listed;

	get_task_struct(leader);
	get_task_struct(task);
	rcu_read_unlock();
	cond_resched();
	rcu_read_lock();
	listed = pid_alive(leader) && thread_group_leader(leader) && pid_alive(task);
	put_task_struct(task);
	put_task_struct(leader);
	return listed;
}

/* Returns false if the walk lost its place. */
static bool walk_tasks(struct listing *listing)
{
	struct task_struct *leader, *task;

	for_each_process_thread(leader, task) {
		if (!(++listing->threads % BATCH) && !pause_walk(leader, task))
			return false;
		if (iolat_task_is_blocked(task) && !(READ_ONCE(task->flags) & PF_KTHREAD))
			list_task(listing, leader, task);
	}
	return true;
}

static void put_listing(struct iolat_msg *msg, const void *data)
{
	const struct listing *listing = data;
	const struct listed_task *task = listing->tasks;
	struct nlattr *nest;

	iolat_put_u32(msg, IOLAT_A_BLOCKED_THREADS, listing->threads);
	iolat_put_u32(msg, IOLAT_A_BLOCKED_COUNT, listing->count);
	for (; task < listing->tasks + min_t(u32, listing->count, MAX_LISTED); task++) {
		nest = iolat_nest_start(msg, IOLAT_A_BLOCKED_TASK);
		iolat_put_u32(msg, IOLAT_A_TASK_TID, task->tid);
		iolat_put_u32(msg, IOLAT_A_TASK_PID, task->pid);
		iolat_put_string(msg, IOLAT_A_TASK_COMM, task->comm);
		iolat_put_u64(msg, IOLAT_A_TASK_CGROUP, task->cgroup);
		iolat_put_u64(msg, IOLAT_A_TASK_AGE_NS, task->age_ns);
		iolat_put_u64(msg, IOLAT_A_TASK_SWITCHES, task->switches);
		iolat_put_flag(msg, IOLAT_A_TASK_IN_EXEC, task->in_exec);
		iolat_put_flag(msg, IOLAT_A_TASK_UNSAFE_STACK, IOLAT_PROC_STACK_IS_UNSAFE);
		iolat_nest_end(msg, nest);
	}
}

int iolat_nl_get_blocked(struct iolat_dev *none, struct genl_info *info)
{
	struct listing *listing = kmalloc(sizeof(*listing), GFP_KERNEL | __GFP_NOWARN);
	bool whole;
	int err;

	if (!listing)
		return -ENOMEM;
	listing->threads = 0;
	listing->count = 0;
	rcu_read_lock();
	whole = walk_tasks(listing);
	rcu_read_unlock();
	err = whole ? iolat_nl_reply(info, put_listing, listing) : -EAGAIN;
	kfree(listing);
	return err;
}

static void put_stack(struct iolat_msg *msg, const void *tid)
{
	unsigned long frames[MAX_FRAMES];
	unsigned int i, count = 0;
	struct task_struct *task;
	char name[FRAME_NAME_SIZE];

	/* The stack may change before it is written, so it gets room for the largest. */
	if (!msg->skb) {
		msg->size = MAX_FRAMES * nla_total_size(FRAME_NAME_SIZE);
		return;
	}

	rcu_read_lock();
	task = pid_task(find_pid_ns(nla_get_u32(tid), &init_pid_ns), PIDTYPE_PID);
	if (task)
		count = iolat_unwind(task, frames, MAX_FRAMES);
	rcu_read_unlock();

	for (i = 0; i < count; i++) {
		snprintf(name, sizeof(name), "%pB", (void *)frames[i]);
		iolat_put_string(msg, IOLAT_A_TASK_FRAME, name);
	}
}

int iolat_nl_get_stack(struct iolat_dev *none, struct genl_info *info)
{
	if (!info->attrs[IOLAT_A_TASK_TID]) {
		GENL_SET_ERR_MSG(info, "the tid attribute is missing");
		return -EINVAL;
	}
	if (!IOLAT_PROC_STACK_IS_UNSAFE) {
		GENL_SET_ERR_MSG(info, "on this kernel, stacks are read from /proc");
		return -EOPNOTSUPP;
	}
	return iolat_nl_reply(info, put_stack, info->attrs[IOLAT_A_TASK_TID]);
}
