// SPDX-License-Identifier: GPL-2.0
/*
 * /proc/PID/io includes all that the reaped children of a process did, so it only serves to tell
 * which processes to look at. The counts are those of each thread, from /proc/PID/task/TID/io while
 * it lives and from taskstats when it exits. Both advance one figure for the thread, so nothing
 * counts twice.
 *
 * /proc/PID/stat costs as much as the other files together. So a process of one thread is spared it
 * for as long as it keeps its name, and that thread's counts rise as its own do.
 */
#include <sys/stat.h>

#include "base/format.h"
#include "source/processes.h"

/* Fields of /proc/PID/stat, numbered as in proc(5). */
enum { STAT_STATE = 3, STAT_PPID = 4, STAT_THREADS = 20, STAT_START = 22 };

/* What clock_getcpuclockid() gives, which would cost another system call. */
#define PROCESS_CPU_CLOCK(pid) ((clockid_t)(~(pid) << 3 | 2))
/* Bounds the entries of a long interval on a host that starts processes under ever new names. */
#define MAX_ENTRIES 16384

/* The files of a process that stay open. */
enum file { FILE_IO, FILE_STAT, FILE_CGROUP, FILE_COMM, FILE_LEADER_IO, NR_FILES };

/* Only a thread that has done I/O has one. */
struct thread {
	uint64_t id; /* the tid */
	bool exited;
	uint64_t round; /* in which it was last seen */
	struct task_io counted;
};

struct process {
	struct who who; /* its names are read when it does I/O; until then, @who.comm is NULL */
	uint64_t start_ticks; /* it is read with those */
	int fds[NR_FILES];
	uint64_t found_ns; /* when it was first seen */
	uint64_t round; /* in which it was last seen */
	uint64_t threads_round; /* in which its threads were last read */
	uint64_t charged_ns; /* the start of the last interval in which it did I/O, or 0 */
	uint64_t cpu_ns; /* its CPU time before its counts were last read, or 0 */
	uint64_t total; /* the sum of those counts, none of which ever falls */
	uint64_t of_others; /* the part of the total that was not its leader's */
	ino_t inode; /* of its folder, which no later process with its pid has */
	bool single; /* it had one thread when its stat was last read */
	bool denied; /* its counts could not be read, so their past is unknown */
	bool leader_exited;
	bool reaped; /* whatever /proc has under this pid is another process */
	struct thread *threads;
	size_t nr_threads;
	struct who child; /* the names of its last child that did I/O, and its own as @parent */
};

struct stat_line {
	char comm[64];
	uint32_t ppid;
	bool zombie;
	uint64_t threads;
	uint64_t start_ticks;
};

static struct process **processes; /* sorted by pid */
static size_t nr_processes;
static bool own_pids; /* /proc numbers processes as this one's system calls do */
static uint64_t this_round; /* the number of readings that have begun */
static uint64_t read_ns; /* when the last one began */
/* What has been counted since then. In one set, each cgroup would move the rest. */
static struct who_set by_cgroup, by_process;
static struct who_cover cover;

static uint64_t sum_of(struct task_io io)
{
	return io.read_bytes + io.dirtied_bytes + io.cancelled_bytes;
}

/*
 * Find the next line that starts with @key. Returns where its number ends, or NULL. This runs for
 * every process in every interval, where the strstr() and strtoull() of number_after() cost more.
 */
static const char *next_count(const char *text, const char *key, uint64_t *count)
{
	while (text && (text = strchr(text, '\n')))
		if (*++text == *key && starts_with(text, key))
			break;
	for (*count = 0, text = text ? text + strlen(key) : NULL; text && isdigit(*text); text++)
		*count = 10 * *count + (*text - '0');
	return text;
}

static bool parse_io(const char *text, struct task_io *io)
{
	text = next_count(text, "read_bytes: ", &io->read_bytes);
	text = next_count(text, "write_bytes: ", &io->dirtied_bytes);
	return next_count(text, "cancelled_write_bytes: ", &io->cancelled_bytes);
}

static char *read_open(struct process *process, enum file file)
{
	static const char *const names[NR_FILES] = { "io", "stat", "cgroup", "comm" };
	int *fd = &process->fds[file];

	if (file == FILE_LEADER_IO)
		return procfile_reread(fd, "%u/task/%u/io", process->who.pid, process->who.pid);
	return procfile_reread(fd, "%u/%s", process->who.pid, names[file]);
}

/* A descriptor fails once its process is gone. The second try is for the pid's new owner. */
static char *read_file(struct process *process, enum file file)
{
	return read_open(process, file) ?: read_open(process, file);
}

/* A name can hold spaces and parentheses, so it ends at the last one. */
static bool read_stat(struct process *process, struct stat_line *line)
{
	char *text = read_file(process, FILE_STAT);
	char *name = text ? strchr(text, '(') : NULL, *rest = name ? strrchr(name, ')') : NULL;
	const char *words[STAT_START + 1];

	if (!rest || !rest[1])
		return false;
	*line = (struct stat_line){};
	memcpy(line->comm, name + 1, MIN((size_t)(rest - name - 1), sizeof(line->comm) - 1));
	rest += 2;
	for (int field = STAT_STATE; field <= STAT_START; field++)
		words[field] = strsep(&rest, " ") ?: "";
	line->zombie = *words[STAT_STATE] == 'Z';
	line->ppid = strtoul(words[STAT_PPID], NULL, 10);
	line->threads = strtoull(words[STAT_THREADS], NULL, 10);
	line->start_ticks = strtoull(words[STAT_START], NULL, 10);
	return true;
}

static void replace_text(char **text, const char *by)
{
	if (*text && !strcmp(*text, by))
		return;
	free(*text);
	*text = xstrdup(by);
}

static bool stat_folder(const struct process *process, struct stat *folder)
{
	return !fstatat(proc_folder, format_integer(process->who.pid).text, folder, 0);
}

static void read_cgroup(struct process *process)
{
	char *rest = read_file(process, FILE_CGROUP);

	for (char *end; rest && (end = strchr(rest, '\n')); rest = end + 1) {
		*end = '\0';
		if (starts_with(rest, "0::/"))
			replace_text(&process->who.cgroup, rest + strlen("0::"));
	}
}

/* A process that is reaped meanwhile keeps what was known of it. */
static void describe(struct process *process, const struct stat_line *line)
{
	struct stat folder;

	read_cgroup(process);
	replace_text(&process->who.comm, line->comm);
	process->start_ticks = line->start_ticks;
	process->single = line->threads == 1;
	/* The folder belongs to the effective user, even where its files belong to root. */
	if (stat_folder(process, &folder)) {
		process->who.uid = folder.st_uid;
		process->inode = folder.st_ino;
	}
}

static void process_init(struct process *process, uint32_t pid)
{
	*process = (struct process){ { WHO_PROCESS, .pid = pid, .known = WHO_TASK_FIGURES },
				     .found_ns = monotonic_ns(),
				     .round = this_round };
	memset(process->fds, -1, sizeof(process->fds));
}

/* Forget all but the pid, which another process has taken. */
static void reset(struct process *process)
{
	for (size_t file = 0; file < NR_FILES; file++)
		procfile_forget(&process->fds[file]);
	free(process->threads);
	who_free(&process->who);
	who_free(&process->child);
	process_init(process, process->who.pid);
}

static int compare_pid(const void *pid, const void *process)
{
	return COMPARE(*(const uint32_t *)pid, (*(struct process *const *)process)->who.pid);
}

static struct process *get_process(uint32_t pid)
{
	struct process **place = SEARCH_OR_ADD(&pid, processes, nr_processes, compare_pid);

	if (!*place) {
		*place = must(malloc(sizeof(**place)));
		process_init(*place, pid);
	}
	return *place;
}

/*
 * A short process is often reaped before its cgroup can be read. It then counts for the cgroup of
 * the last child of that name which its parent had, so that it is added up with its siblings.
 * A process keeps the first parent that was seen, since an orphan passes to another.
 */
static void describe_family(struct process *process, uint32_t ppid)
{
	struct process *parent;
	struct stat_line line;

	if (process->who.ppid || !ppid)
		return;
	parent = get_process(ppid);
	if (read_stat(parent, &line))
		replace_text(&parent->child.parent, line.comm);
	process->who.ppid = ppid;
	process->who.parent = xstrdup(parent->child.parent ?: parent->who.comm);
	if (process->who.cgroup) {
		replace_text(&parent->child.comm, process->who.comm);
		replace_text(&parent->child.cgroup, process->who.cgroup);
	} else if (parent->child.comm && !strcmp(parent->child.comm, process->who.comm)) {
		process->who.cgroup = xstrdup(parent->child.cgroup);
	}
}

/* Returns by how much @counted had to rise to reach @now. */
static uint64_t catch_up(uint64_t *counted, uint64_t now)
{
	uint64_t more = now - MIN(now, *counted);

	*counted += more;
	return more;
}

/* Charge the process with what its thread has done beyond what was counted. */
static void advance(struct process *process, struct thread *thread, struct task_io now)
{
	struct task_io *counted = &thread->counted;
	struct who who = process->who, cgroup;
	uint64_t *more = who.value;

	more[WHO_READ_BYTES] = catch_up(&counted->read_bytes, now.read_bytes);
	more[WHO_DIRTIED_BYTES] = catch_up(&counted->dirtied_bytes, now.dirtied_bytes);
	more[WHO_CANCELLED_BYTES] = catch_up(&counted->cancelled_bytes, now.cancelled_bytes);
	thread->round = this_round;
	if (!(more[WHO_READ_BYTES] | more[WHO_DIRTIED_BYTES] | more[WHO_CANCELLED_BYTES]) ||
	    process->denied || !read_ns)
		return;

	who.role = (char *)titles_role(who.pid, process->found_ns, who.comm);
	who.nr_new = !process->charged_ns;
	who_add(&by_process, &who)->nr_at_once += process->charged_ns != read_ns;
	process->charged_ns = read_ns;
	cgroup = who_as_rest(&who);
	cgroup.kind = WHO_CGROUP;
	cgroup.cgroup = who.cgroup;
	who_add(&by_cgroup, &cgroup);
	who_set_bound(&by_cgroup, MAX_ENTRIES);
	who_set_bound(&by_process, MAX_ENTRIES);
}

/* Without the pid in the message, a thread that was never read passes for a process. */
static uint32_t pid_of(const struct task_exit *task)
{
	for (size_t i = 0; !task->pid && sum_of(task->io) && i < nr_processes; i++) {
		const struct thread *thread =
			FIND_ID(task->tid, processes[i]->threads, processes[i]->nr_threads);

		if (thread && !thread->exited)
			return processes[i]->who.pid;
	}
	return task->pid ?: task->tid;
}

/* The message has no cgroup. /proc has it until the parent reaps the process. */
static void describe_exited(struct process *process, const struct task_exit *task)
{
	struct stat_line line;

	process->reaped = process->reaped || !read_stat(process, &line) ||
			  (process->who.comm && line.start_ticks != process->start_ticks);
	if (!process->who.comm)
		process->who.uid = task->uid;
	if (!process->reaped)
		describe(process, &line);
	else if (!process->who.comm || task->tid == process->who.pid)
		replace_text(&process->who.comm, task->comm);
}

void processes_count_exit(const struct task_exit *task)
{
	uint32_t pid = pid_of(task);
	struct process *process;
	struct thread *thread;

	if (!sum_of(task->io) && !SEARCH(&pid, processes, nr_processes, compare_pid))
		return;
	process = get_process(pid);
	/* A second exit under one number is that of a task which has reused the number. */
	if (task->tid == process->who.pid && process->leader_exited)
		reset(process);
	process->leader_exited |= task->tid == process->who.pid &&
				  (process->who.comm || sum_of(task->io));
	process->round = this_round;
	if (!sum_of(task->io))
		return;

	describe_exited(process, task);
	describe_family(process, task->ppid);
	thread = GET_ID(task->tid, process->threads, process->nr_threads);
	if (thread->exited)
		thread->counted = (struct task_io){};
	thread->exited = true;
	advance(process, thread, task->io);
}

void processes_take_exits(void)
{
	struct task_exit task;

	while (exits_next(&task, &cover.lacks))
		processes_count_exit(&task);
}

/* Returns false if the thread is gone. */
static bool read_thread(struct process *process, uint32_t tid)
{
	const char *text = tid == process->who.pid ?
				   read_file(process, FILE_LEADER_IO) :
				   procfile_read("%u/task/%u/io", process->who.pid, tid);
	struct thread *thread;
	struct task_io now;

	if (!parse_io(text, &now))
		return false;
	if (tid == process->who.pid)
		process->of_others = process->total - sum_of(now);
	if (!sum_of(now))
		return true;
	thread = GET_ID(tid, process->threads, process->nr_threads);
	if (now.read_bytes < thread->counted.read_bytes ||
	    now.dirtied_bytes < thread->counted.dirtied_bytes)
		*thread = (struct thread){ tid };
	advance(process, thread, now);
	return true;
}

/* Returns the next name in @folder that is a number, or 0 at the end. */
static uint32_t next_number(DIR *folder)
{
	uint32_t number = 0;

	for (const struct dirent *entry; !number && (entry = readdir(folder));)
		number = strtoul(entry->d_name, NULL, 10);
	return number;
}

static void read_threads(struct process *process, uint64_t count)
{
	DIR *folder = count == 1 ? NULL : procfile_list("%u/task", process->who.pid);

	if (folder || count == 1)
		process->threads_round = this_round;
	if (!folder) {
		read_thread(process, process->who.pid);
		return;
	}
	for (uint32_t tid; (tid = next_number(folder));)
		read_thread(process, tid);
	closedir(folder);
}

/* A thread that calls execve() ends the leader, and lives on under the leader's number. */
static void revive_leader(struct process *process)
{
	struct thread *leader = FIND_ID(process->who.pid, process->threads, process->nr_threads);

	process->leader_exited = false;
	if (leader)
		leader->exited = false;
}

/* Returns false if more has to be read. Whatever this has counted by then is not counted again. */
static bool read_as_before(struct process *process, uint64_t total)
{
	const char *name = process->single ? read_open(process, FILE_COMM) : NULL;
	uint64_t of_others = process->of_others, before = process->total;
	const struct who *who = &process->who;
	struct stat folder;

	if (!name || !starts_with(name, who->comm) || strcmp(name + strlen(who->comm), "\n") != 0 ||
	    !stat_folder(process, &folder) || folder.st_ino != process->inode ||
	    folder.st_uid != who->uid)
		return false;
	read_cgroup(process);
	process->total = total;
	if (read_thread(process, who->pid) && process->of_others == of_others)
		return true;
	process->total = before;
	return false;
}

static void read_process(uint32_t pid)
{
	struct process *process = get_process(pid);
	uint64_t cpu_ns = own_pids ? cpu_time_ns(PROCESS_CPU_CLOCK(pid)) : 0;
	struct stat_line line;
	struct task_io total;
	const char *text;
	bool doubtful;

	process->round = this_round;
	/* A process that has not run has done no I/O, and its CPU time costs a tenth as much to read. */
	if (cpu_ns && cpu_ns == process->cpu_ns)
		return;
	text = read_open(process, FILE_IO);
	if (!text && (errno == EACCES || errno == EPERM)) {
		process->denied = true;
		cover.lacks |= BIT(LACKS_PROCESSES);
		return;
	}
	/* The descriptor may be that of the pid's last owner. */
	doubtful = !text || process->leader_exited || process->reaped;
	text = text ?: read_open(process, FILE_IO);
	if (!parse_io(text, &total))
		return;
	if (doubtful ||
	    !(sum_of(total) == process->total || read_as_before(process, sum_of(total)))) {
		if (!read_stat(process, &line))
			return;
		if (process->reaped ||
		    (process->who.comm && line.start_ticks != process->start_ticks)) {
			/* Count the exits of the pid's last owner while its threads are known. */
			processes_take_exits();
			reset(process);
		}
		if (!line.zombie)
			revive_leader(process);
		process->total = sum_of(total);
		describe(process, &line);
		describe_family(process, line.ppid);
		read_threads(process, line.threads);
		procfile_forget(&process->fds[process->single ? FILE_STAT : FILE_COMM]);
	}
	/* Its role should be known before its first I/O. */
	titles_want(pid, process->found_ns, monotonic_ns());
	process->cpu_ns = cpu_ns;
	process->denied = false;
}

/* Forget the processes and threads that were not seen in this round. */
static void sweep(void)
{
	KEEP_IF(each, processes, nr_processes, (*each)->round == this_round,
		(reset(*each), free(*each)));
	for_each_item(each, processes, nr_processes)
		if ((*each)->threads_round == this_round)
			KEEP_IF(thread, (*each)->threads, (*each)->nr_threads,
				thread->round == this_round, 0);
}

void processes_read(struct who_set *who)
{
	DIR *folder = procfile_list(".");
	uint64_t now_ns = monotonic_ns();
	char self[16] = {};

	this_round++;
	own_pids = readlinkat(proc_folder, "self", self, sizeof(self) - 1) > 0 &&
		   strtol(self, NULL, 10) == getpid();
	if (!folder || !procfiles_show_all("io"))
		cover.lacks |= BIT(LACKS_PROCESSES);
	for (uint32_t pid; folder && (pid = next_number(folder));)
		read_process(pid);
	/* A task sends its exit before it leaves /proc, and after that can be forgotten. */
	processes_take_exits();
	if (folder) {
		closedir(folder);
		sweep();
	}
	cover.span_ns[WHO_CGROUP] = cover.span_ns[WHO_PROCESS] = now_ns - read_ns;
	who_add_cover(who, &cover);
	cover.lacks = 0;
	read_ns = now_ns;
	who_set_move(who, &by_cgroup);
	who_set_move(who, &by_process);
}
