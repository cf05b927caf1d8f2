// SPDX-License-Identifier: GPL-2.0
/*
 * The status of many targets reads their metadata or takes a lock of their I/O path, so this looks
 * at a device's table first, and asks only pools and dm-raid for their status. With DM_NOFLUSH_FLAG,
 * neither does I/O. But a pool's status waits, past any signal, for a lock that is held during I/O
 * to its metadata. So a pool is asked only after an event, which each change of its mode raises.
 * A child process asks, since a thread that was left waiting would keep the tool from exiting.
 */
#include <fcntl.h>
#include <linux/dm-ioctl.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "source/host.h"

#define CONTROL "/dev/mapper/control"
#define PATIENCE_NS (100 * NSEC_PER_MSEC)

/* This has room for the table of the largest dm-raid, which has 253 members. */
struct reply {
	struct dm_ioctl header;
	struct dm_target_spec target;
	char line[16384];
};

struct pool_query {
	pid_t child;
	dev_t devt;
	struct reply reply;
	char stack[65536] __attribute__((aligned(16)));
};

struct pool {
	uint64_t id; /* the index of the disk */
	struct state state;
	struct pool_query *query; /* NULL once it is answered */
	uint32_t event_nr; /* the pool's count of events when it was asked */
	unsigned int mode; /* the answer, as the kind of a state */
	bool knows_mode;
	bool was_silent; /* the user has been told that it does not answer */
};

static struct pool *pools;
static size_t nr_pools;
static int control = -1;

unsigned int parse_pool_status(const char *line)
{
	char used[21], all[21], mode[32];

	if (starts_with(line, "Fail") || starts_with(line, "Error"))
		return STATE_POOL_FAILED;
	if (sscanf(line, "%*s %20[0-9]/%20[0-9] %*s %*s %31s", used, all, mode) != 3)
		return IOLAT_STATE_RUNNING;
	/* A pool that is out of metadata space calls itself read-only. */
	if (!strcmp(mode, "ro"))
		return strcmp(used, all) ? STATE_POOL_READ_ONLY : STATE_POOL_METADATA_FULL;
	return strcmp(mode, "out_of_data_space") ? IOLAT_STATE_RUNNING : STATE_POOL_FULL;
}

struct array_status parse_raid_status(const char *line)
{
	char health[256], done[21], total[21];
	struct array_status array = {};
	const char *missing;

	if (starts_with(line, "raid0 ") || sscanf(line, "%*s %*s %255s %20[0-9]/%20[0-9] %15s",
						  health, done, total, array.action) != 4)
		return (struct array_status){};
	/* An "a" is a member that is being rebuilt. During the first resync, it is every member. */
	missing = strchr(health, 'A') ? "D-a" : "D-";
	for (const char *member = health; *member; member++)
		array.degraded += !!strchr(missing, *member);
	if (strcmp(array.action, "idle") && strcmp(array.action, "frozen")) {
		array.done_sectors = strtoull(done, NULL, 10);
		array.total_sectors = strtoull(total, NULL, 10);
	}
	return array;
}

/* Returns false unless the device has one target and is not suspended. */
static bool ask(int fd, dev_t devt, uint32_t flags, struct reply *reply)
{
	reply->header = (struct dm_ioctl){ .version = { DM_VERSION_MAJOR },
					   .data_size = sizeof(*reply),
					   .flags = flags | DM_NOFLUSH_FLAG,
					   .dev = devt };
	return !ioctl(fd, DM_TABLE_STATUS, reply) && reply->header.target_count == 1 &&
	       !(reply->header.flags & (DM_BUFFER_FULL_FLAG | DM_SUSPEND_FLAG));
}

/* The child can outlive the tool, so it must not keep the tool's pipes and locks. */
static int ask_as_child(void *data)
{
	struct pool_query *query = data;

	dup2(control, 0);
	syscall(__NR_close_range, 1, ~0U, 0);
	return !ask(0, query->devt, 0, &query->reply);
}

/*
 * The child shares the tool's memory, as a fork would wait for any page fault of the thread that
 * writes the recording. It handles no signal and sends none. Returns NULL if it cannot start.
 */
static struct pool_query *start_query(dev_t devt)
{
	struct pool_query *query = must(malloc(sizeof(*query)));
	sigset_t all, before;

	query->devt = devt;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	query->child = clone(ask_as_child, query->stack + sizeof(query->stack), CLONE_VM, query);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (query->child > 0)
		return query;
	free(query);
	return NULL;
}

/* Take the answer to the pool's query, if it comes by @until_ns. */
static void await_answer(struct pool *pool, uint64_t until_ns)
{
	int status = -1;

	if (!pool->query)
		return;
	while (!waitpid(pool->query->child, &status, WNOHANG | __WCLONE)) {
		if (monotonic_ns() >= until_ns)
			return;
		usleep(500);
	}
	pool->knows_mode = !status;
	if (pool->knows_mode)
		pool->mode = parse_pool_status(pool->query->reply.line);
	free(pool->query);
	pool->query = NULL;
}

/* Returns the kind of the pool's state. */
static unsigned int read_pool(struct pool *pool, const struct disk *disk, uint32_t event_nr,
			      uint64_t until_ns, struct messages *messages)
{
	await_answer(pool, 0);
	if (!pool->query && (!pool->knows_mode || pool->event_nr != event_nr)) {
		pool->knows_mode = false;
		pool->event_nr = event_nr;
		pool->query = start_query(disk->devt);
		await_answer(pool, until_ns);
	}
	if (!pool->knows_mode && !pool->was_silent)
		add_notice(messages,
			   "the state of the thin pool %s is missing until the pool answers",
			   disk->label);
	pool->was_silent = !pool->knows_mode;
	return pool->knows_mode ? pool->mode : IOLAT_STATE_RUNNING;
}

/* Opening the file can load device-mapper, so that waits until the host has such a device. */
static bool open_control(struct messages *messages)
{
	struct dm_ioctl version = { .version = { DM_VERSION_MAJOR } };
	static bool has_tried;

	if (has_tried)
		return control >= 0;
	has_tried = true;
	control = open(CONTROL, O_RDONLY | O_CLOEXEC);
	if (control >= 0 && !ioctl(control, DM_VERSION, &version))
		return true;
	add_notice(messages, "the states of thin pools and dm-raid are missing: %s: %m", CONTROL);
	procfile_forget(&control);
	return false;
}

static void read_device(struct interval *interval, struct sample *sample, uint64_t until_ns,
			struct messages *messages)
{
	const struct disk *disk = sample->disk;
	struct pool *pool = GET_ID(disk->index, pools, nr_pools);
	unsigned int kind = IOLAT_STATE_RUNNING;
	struct array_status array = {};
	struct reply reply = {};
	bool is_live = ask(control, disk->devt, DM_STATUS_TABLE_FLAG | DM_SECURE_DATA_FLAG, &reply);
	const char *type = reply.target.target_type;

	/* The table of a dm-crypt device can have its key. */
	explicit_bzero(reply.line, sizeof(reply.line));
	if (!strcmp(type, "snapshot"))
		host_add_series(interval, SERIES_MAX, 1, "dm.%s.snapshot", disk->name);
	else if (is_live && !strcmp(type, "thin-pool"))
		kind = read_pool(pool, disk, reply.header.event_nr, until_ns, messages);
	else if (is_live && !strcmp(type, "raid") && ask(control, disk->devt, 0, &reply))
		array = parse_raid_status(reply.line);
	if (*array.action)
		host_add_array(interval, disk->name, &array);

	/* A state that is new began at some time in the interval, so it gets half of that. */
	if (kind != pool->state.kind)
		pool->state = (struct state){ kind, kind ? sample->span_ns / 2 : 0 };
	else if (kind)
		pool->state.ns += sample->span_ns;
	if (!sample->state.kind)
		sample->state = pool->state;
}

/* A pool, an array and a snapshot each lie on several devices. That spares most volumes a query. */
void mapper_read(struct interval *interval, struct messages *messages)
{
	uint64_t until_ns = monotonic_ns() + PATIENCE_NS;

	for_each_item(sample, interval->samples, interval->nr_samples)
		if (sample->disk->nr_lower >= 2 && starts_with(sample->disk->name, "dm-") &&
		    !are_same(sample->disk->identity.type, "multipath") && open_control(messages))
			read_device(interval, sample, until_ns, messages);
}
