// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>

#include "base/format.h"
#include "source/processes.h"

/* A title is set soon after fork. So the gap between two readings is the age, within these bounds. */
#define MIN_GAP_NS (NSEC_PER_SEC / 2)
#define MAX_GAP_NS NSEC_PER_MINUTE
/* The recorder locks its stacks in memory. */
#define STACK_SIZE (128 << 10)

/*
 * A title can hold arguments, users and queries in any place: "sshd: alice" has the form of
 * "postgres: checkpointer". So nothing is copied from a title. It only chooses one of these words.
 */
static const char *const roles[] = {
	/* PostgreSQL has these. Its backends have a user's name there, and so no role. */
	"archiver", "autovacuum", "background", "bgworker", "checkpointer", "io", "logger",
	"logical", "parallel", "startup", "stats", "wal", "walreceiver", "walsender",
	"walsummarizer", "walwriter",
	/* nginx, PHP-FPM and others have these. */
	"cache", "cleaner", "compactor", "flusher", "indexer", "main", "manager", "master", "pool",
	"reader", "scheduler", "server", "worker", "writer"
};

struct title {
	uint64_t id; /* the pid */
	bool pending; /* it is in the queue, or is being read */
	uint64_t asked_ns;
	uint64_t read_ns; /* the @asked_ns of the last reading that found a title */
	const char *role;
	char comm[32]; /* with which it had that role */
};

static int queue[2] = { -1, -1 }; /* a pipe with the pids whose titles are wanted */
/* The lock guards the list, and is never held during a read. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct title *titles;
static size_t nr_titles;

/* Returns what follows a first word that ends with a colon, or NULL. */
static const char *after_label(const char *title)
{
	const char *space = strchr(title, ' ');

	return space && space > title + 1 && space[-1] == ':' ? space + 1 : NULL;
}

/* Debian gives each cluster a name, which makes "postgres: 15/main: checkpointer". */
const char *role_in(const char *title)
{
	const char *word = after_label(title);

	word = word ? after_label(word) ?: word : "";
	for (size_t i = 0; i < ARRAY_SIZE(roles); i++)
		if (starts_with(word, roles[i]) && strchr(" ", word[strlen(roles[i])]))
			return roles[i];
	return NULL;
}

/* Returns the length. A reader allocates nothing, so that malloc() gives it no heap to be locked. */
static size_t read_start(uint32_t pid, const char *file, char *text, size_t size)
{
	ssize_t length = 0;
	char path[32];
	int fd;

	snprintf(path, sizeof(path), "%u/%s", pid, file);
	fd = openat(proc_folder, path, O_RDONLY | O_CLOEXEC);
	if (fd >= 0) {
		length = read(fd, text, size - 1);
		close(fd);
	}
	text[MAX(length, 0)] = '\0';
	return MAX(length, 0);
}

/* A process that is exiting has no title. It keeps its role, for the sake of its last I/O. */
static void read_title(struct title *title)
{
	size_t length;
	const char *role;
	char text[128];

	if (!read_start(title->id, "cmdline", text, sizeof(text)))
		return;
	role = role_in(text);
	if (role) {
		length = read_start(title->id, "comm", text, sizeof(title->comm));
		if (!length)
			return;
		text[length - 1] = '\0';
		memcpy(title->comm, text, length);
	}
	/* Python's setproctitle puts the title into the name too. */
	title->role = role && !after_label(title->comm) ? role : NULL;
	title->read_ns = title->asked_ns;
}

static void *run(void *unused)
{
	pthread_setname_np(pthread_self(), "iolat-titles");
	for (uint32_t pid; read(queue[0], &pid, sizeof(pid)) > 0;) {
		struct title copy;

		pthread_mutex_lock(&lock);
		copy = *GET_ID(pid, titles, nr_titles);
		pthread_mutex_unlock(&lock);
		read_title(&copy);
		copy.pending = false;

		GUARD(&lock);
		*GET_ID(pid, titles, nr_titles) = copy;
	}
	return NULL;
}

/* All readers start now. Later, mapping a stack could wait for a writer that is stalled in a fault. */
void titles_open(void)
{
	if (!pipe2(queue, O_CLOEXEC))
		fcntl(queue[1], F_SETFL, O_NONBLOCK);
	for (int i = 0; i < TITLE_READERS; i++)
		thread_start(run, NULL, STACK_SIZE);
}

/* A checkpointer sleeps for minutes, and must have its role when it wakes. */
static bool is_worth_keeping(const struct title *title, uint64_t now_ns)
{
	return title->pending || now_ns < title->asked_ns + 2 * MAX_GAP_NS ||
	       (title->role && !faccessat(proc_folder, format_integer(title->id).text, F_OK, 0));
}

static bool is_due(const struct title *title, uint64_t born_ns, uint64_t now_ns)
{
	return !title->asked_ns || title->asked_ns < born_ns ||
	       now_ns >= title->asked_ns +
				 MIN(MAX(title->asked_ns - born_ns, MIN_GAP_NS), MAX_GAP_NS);
}

void titles_want(uint32_t pid, uint64_t born_ns, uint64_t now_ns)
{
	static uint64_t swept_ns;
	struct title *title;

	GUARD(&lock);
	if (now_ns >= swept_ns + MAX_GAP_NS) {
		KEEP_IF(each, titles, nr_titles, is_worth_keeping(each, now_ns), 0);
		swept_ns = now_ns;
	}
	title = GET_ID(pid, titles, nr_titles);
	if (!title->pending && is_due(title, born_ns, now_ns) &&
	    write(queue[1], &pid, sizeof(pid)) > 0) {
		title->pending = true;
		title->asked_ns = now_ns;
	}
}

const char *titles_role(uint32_t pid, uint64_t born_ns, const char *comm)
{
	const struct title *title;

	GUARD(&lock);
	title = FIND_ID(pid, titles, nr_titles);
	return title && title->read_ns >= born_ns && are_same(title->comm, comm) ? title->role :
										   NULL;
}
