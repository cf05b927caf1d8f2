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
	uint32_t pid;
	int fds[NR_FILES];
	uint64_t found_ns; /* when it was first seen */
	uint64_t round; /* in which it was last seen */
	uint64_t threads_round; /* in which its threads were last read */
	uint64_t cpu_ns; /* its CPU time before its counts were last read, or 0 */
	struct task_io total;
	struct task_io of_others; /* the part of the total that was not its leader's */
	ino_t inode; /* of its folder, which no later process with its pid has */
	bool single; /* it had one thread when its stat was last read */
	bool denied; /* its counts could not be read, so their past is unknown */
	bool leader_exited;
	bool reaped; /* whatever /proc has under this pid is another process */
	struct thread *threads;
	size_t nr_threads;

	/* These are read when it does I/O. Until then, @comm is NULL. */
	char *comm;
	char *cgroup;
	uint32_t uid;
	uint64_t start_ticks;
	uint32_t ppid; /* the first that was seen, since an orphan passes to another */
	char *parent;
	uint64_t charged_ns; /* the start of the last interval in which it did I/O, or 0 */

	/* Its name, and the name and cgroup of a child, when it last had one that did I/O. */
	char *name_as_parent;
	char *child_comm;
	char *child_cgroup;
};

struct stat_line {
	char comm[64];
	uint32_t ppid;
	bool zombie;
	uint64_t threads;
	uint64_t start_ticks;
};

static bool did_io(struct task_io io)
{
	return io.read_bytes || io.dirtied_bytes || io.cancelled_bytes;
}

static bool is_same_io(struct task_io a, struct task_io b)
{
	return !memcmp(&a, &b, sizeof(a));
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

static char *read_open(struct procfiles *files, struct process *process, enum file file)
{
	static const char *const names[NR_FILES] = { "io", "stat", "cgroup", "comm" };
	int *fd = &process->fds[file];

	if (file == FILE_LEADER_IO)
		return procfile_reread(files, fd, "%u/task/%u/io", process->pid, process->pid);
	return procfile_reread(files, fd, "%u/%s", process->pid, names[file]);
}

/* A descriptor fails once its process is gone. The second try is for the pid's new owner. */
static char *read_file(struct procfiles *files, struct process *process, enum file file)
{
	return read_open(files, process, file) ?: read_open(files, process, file);
}

/* A name can hold spaces and parentheses, so it ends at the last one. */
static bool read_stat(struct procfiles *files, struct process *process, struct stat_line *line)
{
	char *text = read_file(files, process, FILE_STAT);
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

static bool stat_folder(struct procfiles *files, const struct process *process, struct stat *folder)
{
	return !fstatat(files->folder, format_integer(process->pid).text, folder, 0);
}

static void read_cgroup(struct procfiles *files, struct process *process)
{
	char *rest = read_file(files, process, FILE_CGROUP);

	for (char *end; rest && (end = strchr(rest, '\n')); rest = end + 1) {
		*end = '\0';
		if (starts_with(rest, "0::/"))
			replace_text(&process->cgroup, rest + strlen("0::"));
	}
}

/* A process that is reaped meanwhile keeps what was known of it. */
static void describe(struct procfiles *files, struct process *process, const struct stat_line *line)
{
	struct stat folder;

	read_cgroup(files, process);
	replace_text(&process->comm, line->comm);
	process->start_ticks = line->start_ticks;
	process->single = line->threads == 1;
	/* The folder belongs to the effective user, even where its files belong to root. */
	if (stat_folder(files, process, &folder)) {
		process->uid = folder.st_uid;
		process->inode = folder.st_ino;
	}
}

static struct process new_process(uint32_t pid, uint64_t round)
{
	struct process process = { pid, .found_ns = monotonic_ns(), .round = round };

	memset(process.fds, -1, sizeof(process.fds));
	return process;
}

/* Forget all but the pid, which another process has taken. */
static void reset(struct process *process)
{
	for (size_t file = 0; file < NR_FILES; file++)
		procfile_forget(&process->fds[file]);
	free(process->threads);
	free(process->comm);
	free(process->cgroup);
	free(process->parent);
	free(process->name_as_parent);
	free(process->child_comm);
	free(process->child_cgroup);
	*process = new_process(process->pid, process->round);
}

static int compare_pid(const void *pid, const void *process)
{
	return COMPARE(*(const uint32_t *)pid, (*(struct process *const *)process)->pid);
}

static struct process *get_process(struct processes *processes, uint32_t pid)
{
	struct process **place =
		SEARCH_OR_ADD(&pid, processes->list, processes->count, compare_pid);

	if (!*place) {
		*place = must(malloc(sizeof(**place)));
		**place = new_process(pid, processes->round);
	}
	return *place;
}

/*
 * A short process is often reaped before its cgroup can be read. It then counts for the cgroup of
 * the last child of that name which its parent had, so that it is added up with its siblings.
 */
static void describe_family(struct processes *processes, struct process *process, uint32_t ppid)
{
	struct process *parent;
	struct stat_line line;

	if (process->ppid || !ppid)
		return;
	parent = get_process(processes, ppid);
	if (read_stat(&processes->files, parent, &line))
		replace_text(&parent->name_as_parent, line.comm);
	process->ppid = ppid;
	process->parent = xstrdup(parent->name_as_parent ?: parent->comm);
	if (process->cgroup) {
		replace_text(&parent->child_comm, process->comm);
		replace_text(&parent->child_cgroup, process->cgroup);
	} else if (parent->child_comm && !strcmp(parent->child_comm, process->comm)) {
		process->cgroup = xstrdup(parent->child_cgroup);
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
static void advance(struct processes *processes, struct process *process, struct thread *thread,
		    struct task_io now)
{
	struct task_io *counted = &thread->counted;
	struct who who = { WHO_CGROUP, .cgroup = process->cgroup, .known = WHO_TASK_FIGURES }, *sum;
	uint64_t *more = who.value;

	more[WHO_READ_BYTES] = catch_up(&counted->read_bytes, now.read_bytes);
	more[WHO_DIRTIED_BYTES] = catch_up(&counted->dirtied_bytes, now.dirtied_bytes);
	more[WHO_CANCELLED_BYTES] = catch_up(&counted->cancelled_bytes, now.cancelled_bytes);
	thread->round = processes->round;
	if (!(more[WHO_READ_BYTES] | more[WHO_DIRTIED_BYTES] | more[WHO_CANCELLED_BYTES]) ||
	    process->denied || !processes->read_ns)
		return;

	who_add(&processes->by_cgroup, &who);
	who.kind = WHO_PROCESS;
	who.pid = process->pid;
	who.uid = process->uid;
	who.comm = process->comm;
	who.role = (char *)titles_role(processes->titles, who.pid, process->found_ns, who.comm);
	who.ppid = process->ppid;
	who.parent = process->parent;
	who.nr_new = !process->charged_ns;
	sum = who_add(&processes->by_process, &who);
	sum->nr_at_once += process->charged_ns != processes->read_ns;
	process->charged_ns = processes->read_ns;
	who_set_bound(&processes->by_cgroup, MAX_ENTRIES);
	who_set_bound(&processes->by_process, MAX_ENTRIES);
}

/* Without the pid in the message, a thread that was never read passes for a process. */
static uint32_t pid_of(const struct processes *processes, const struct task_exit *task)
{
	for (size_t i = 0; !task->pid && did_io(task->io) && i < processes->count; i++) {
		const struct thread *thread = FIND_ID(task->tid, processes->list[i]->threads,
						      processes->list[i]->nr_threads);

		if (thread && !thread->exited)
			return processes->list[i]->pid;
	}
	return task->pid ?: task->tid;
}

/* The message has no cgroup. /proc has it until the parent reaps the process. */
static void describe_exited(struct procfiles *files, struct process *process,
			    const struct task_exit *task)
{
	struct stat_line line;

	process->reaped = process->reaped || !read_stat(files, process, &line) ||
			  (process->comm && line.start_ticks != process->start_ticks);
	if (!process->comm)
		process->uid = task->uid;
	if (!process->reaped)
		describe(files, process, &line);
	else if (!process->comm || task->tid == process->pid)
		replace_text(&process->comm, task->comm);
}

void processes_count_exit(struct processes *processes, const struct task_exit *task)
{
	uint32_t pid = pid_of(processes, task);
	struct process *process;
	struct thread *thread;

	if (!did_io(task->io) && !SEARCH(&pid, processes->list, processes->count, compare_pid))
		return;
	process = get_process(processes, pid);
	/* A second exit under one number is that of a task which has reused the number. */
	if (task->tid == process->pid && process->leader_exited)
		reset(process);
	process->leader_exited |= task->tid == process->pid && (process->comm || did_io(task->io));
	process->round = processes->round;
	if (!did_io(task->io))
		return;

	describe_exited(&processes->files, process, task);
	describe_family(processes, process, task->ppid);
	thread = GET_ID(task->tid, process->threads, process->nr_threads);
	if (thread->exited)
		thread->counted = (struct task_io){};
	thread->exited = true;
	advance(processes, process, thread, task->io);
}

void processes_take_exits(struct processes *processes)
{
	struct task_exit task;

	while (exits_next(processes->exits, &task, &processes->lacks))
		processes_count_exit(processes, &task);
}

/* Returns false if the thread is gone. */
static bool read_thread(struct processes *processes, struct process *process, uint32_t tid)
{
	struct procfiles *files = &processes->files;
	const char *text = tid == process->pid ?
				   read_file(files, process, FILE_LEADER_IO) :
				   procfile_read(files, "%u/task/%u/io", process->pid, tid);
	struct thread *thread;
	struct task_io now, total = process->total;

	if (!parse_io(text, &now))
		return false;
	if (tid == process->pid)
		process->of_others =
			(struct task_io){ total.read_bytes - now.read_bytes,
					  total.dirtied_bytes - now.dirtied_bytes,
					  total.cancelled_bytes - now.cancelled_bytes };
	if (!did_io(now))
		return true;
	thread = GET_ID(tid, process->threads, process->nr_threads);
	if (now.read_bytes < thread->counted.read_bytes ||
	    now.dirtied_bytes < thread->counted.dirtied_bytes)
		*thread = (struct thread){ tid };
	advance(processes, process, thread, now);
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

static void read_threads(struct processes *processes, struct process *process, uint64_t count)
{
	DIR *folder = count == 1 ? NULL : procfile_list(&processes->files, "%u/task", process->pid);

	if (folder || count == 1)
		process->threads_round = processes->round;
	if (!folder) {
		read_thread(processes, process, process->pid);
		return;
	}
	for (uint32_t tid; (tid = next_number(folder));)
		read_thread(processes, process, tid);
	closedir(folder);
}

/* A thread that calls execve() ends the leader, and lives on under the leader's number. */
static void revive_leader(struct process *process)
{
	struct thread *leader = FIND_ID(process->pid, process->threads, process->nr_threads);

	process->leader_exited = false;
	if (leader)
		leader->exited = false;
}

/* Returns false if more has to be read. Whatever this has counted by then is not counted again. */
static bool read_as_before(struct processes *processes, struct process *process,
			   struct task_io total)
{
	struct procfiles *files = &processes->files;
	struct task_io of_others = process->of_others, before = process->total;
	const char *name = process->single ? read_open(files, process, FILE_COMM) : NULL;
	struct stat folder;

	if (!name || !starts_with(name, process->comm) ||
	    strcmp(name + strlen(process->comm), "\n") != 0 ||
	    !stat_folder(files, process, &folder) || folder.st_ino != process->inode ||
	    folder.st_uid != process->uid)
		return false;
	read_cgroup(files, process);
	process->total = total;
	if (read_thread(processes, process, process->pid) &&
	    is_same_io(of_others, process->of_others))
		return true;
	process->total = before;
	return false;
}

static void read_process(struct processes *processes, uint32_t pid)
{
	struct process *process = get_process(processes, pid);
	uint64_t cpu_ns = processes->own_pids ? cpu_time_ns(PROCESS_CPU_CLOCK(pid)) : 0;
	struct procfiles *files = &processes->files;
	struct stat_line line;
	struct task_io total;
	const char *text;
	bool doubtful;

	process->round = processes->round;
	/* A process that has not run has done no I/O, and its CPU time costs a tenth as much to read. */
	if (cpu_ns && cpu_ns == process->cpu_ns)
		return;
	text = read_open(files, process, FILE_IO);
	if (!text && (errno == EACCES || errno == EPERM)) {
		process->denied = true;
		processes->lacks |= BIT(LACKS_PROCESSES);
		return;
	}
	/* The descriptor may be that of the pid's last owner. */
	doubtful = !text || process->leader_exited || process->reaped;
	text = text ?: read_open(files, process, FILE_IO);
	if (!parse_io(text, &total))
		return;
	if (doubtful ||
	    !(is_same_io(total, process->total) || read_as_before(processes, process, total))) {
		if (!read_stat(files, process, &line))
			return;
		if (process->reaped ||
		    (process->comm && line.start_ticks != process->start_ticks)) {
			/* Count the exits of the pid's last owner while its threads are known. */
			processes_take_exits(processes);
			reset(process);
		}
		if (!line.zombie)
			revive_leader(process);
		process->total = total;
		describe(files, process, &line);
		describe_family(processes, process, line.ppid);
		read_threads(processes, process, line.threads);
		procfile_forget(&process->fds[process->single ? FILE_STAT : FILE_COMM]);
	}
	/* Its role should be known before its first I/O. */
	titles_want(processes->titles, pid, process->found_ns, monotonic_ns());
	process->cpu_ns = cpu_ns;
	process->denied = false;
}

/* Forget the processes and threads that were not seen in @round. */
static void sweep(struct processes *processes, uint64_t round)
{
	KEEP_IF(each, processes->list, processes->count, (*each)->round == round,
		(reset(*each), free(*each)));
	for (size_t i = 0; i < processes->count; i++) {
		struct process *process = processes->list[i];

		if (process->threads_round == round)
			KEEP_IF(thread, process->threads, process->nr_threads,
				thread->round == round, 0);
	}
}

void processes_read(struct processes *processes, struct who_set *who)
{
	DIR *folder = procfile_list(&processes->files, ".");
	struct who_cover cover = { .lacks = processes->exits < 0 ? BIT(LACKS_EXITS) : 0 };
	uint64_t now_ns = monotonic_ns();

	processes->round++;
	if (!folder || !procfiles_show_all(&processes->files, "io"))
		processes->lacks |= BIT(LACKS_PROCESSES);
	if (folder) {
		for (uint32_t pid; (pid = next_number(folder));)
			read_process(processes, pid);
		closedir(folder);
		/* A task sends its exit before it leaves /proc, and after that can be forgotten. */
		processes_take_exits(processes);
		sweep(processes, processes->round);
	}
	cover.span_ns[WHO_CGROUP] = cover.span_ns[WHO_PROCESS] = now_ns - processes->read_ns;
	cover.lacks |= processes->lacks;
	processes->read_ns = now_ns;
	processes->lacks = 0;

	who_add_cover(who, &cover);
	who_set_move(who, &processes->by_cgroup);
	who_set_move(who, &processes->by_process);
}

void processes_open(struct processes *processes, const char *proc, int exits, struct titles *titles)
{
	struct who_set unused = {};
	char self[16] = {};

	*processes = (struct processes){ procfiles_open(proc), exits, titles };
	if (readlinkat(processes->files.folder, "self", self, sizeof(self) - 1) > 0)
		processes->own_pids = strtol(self, NULL, 10) == getpid();
	processes_read(processes, &unused);
	who_set_free(&unused);
}
