// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <json.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>

#include "base/tick.h"
#include "cmd/overhead.h"
#include "source/machine.h"

#define USUAL_BLOCK_SIZE 4096
#define FEWEST_READS_FOR_P99 100
#define EXIT_SIGNAL_BASE 128
/* A disk that hangs must not keep iolat switched off for ever. */
#define PATIENCE_NS (2 * NSEC_PER_MINUTE)

static char *program;
static int disk_fd;
static pid_t child; /* 0 while fio is not running */
static int status;

static char *find_program(void)
{
	__autofree char *folders = xstrdup(getenv("PATH") ?: "/usr/bin");
	char *rest = folders;

	for (const char *folder; (folder = strsep(&rest, ":"));) {
		char *path = xformat("%s/fio", folder);

		if (*folder && !access(path, X_OK))
			return path;
		free(path);
	}
	fail("overhead needs fio, which is not in PATH; install it, as with 'sudo apt-get install fio'");
}

uint64_t fio_open(const char *disk)
{
	__autofree char *folder = sysfs_path(disk), *node = xformat("/dev/%s", disk);
	__autofree char *hidden = sysfs_read(folder, "hidden"), *size = sysfs_read(folder, "size");
	__autofree char *wanted = sysfs_read(folder, "dev"), *found = NULL;
	struct stat file;
	int sector_size;

	if (hidden && !strcmp(hidden, "1"))
		fail("%s is a hidden path, which cannot be opened; name its NVMe namespace", disk);
	if (size && !strcmp(size, "0"))
		fail("%s is empty, so there is nothing to read", disk);
	program = find_program();

	/* fio inherits this descriptor. */
	disk_fd = open(node, O_RDONLY | O_NONBLOCK);
	if (disk_fd < 0 || fstat(disk_fd, &file))
		fail("cannot open %s: %s", node, strerror(errno));
	found = xformat("%u:%u", major(file.st_rdev), minor(file.st_rdev));
	if (!S_ISBLK(file.st_mode) || strcmp(found, wanted ?: "") ||
	    ioctl(disk_fd, BLKSSZGET, &sector_size))
		fail("%s is not the block device of %s", node, disk);
	return MAX(sector_size, USUAL_BLOCK_SIZE);
}

static void kill_child(void)
{
	if (!child)
		return;
	kill(-child, SIGKILL);
	waitpid(child, NULL, 0);
}

static bool on_signal(const siginfo_t *info)
{
	if (info->si_signo != SIGCHLD) {
		note("interrupted (%s), so there is no result", strsignal(info->si_signo));
		exit(EXIT_SIGNAL_BASE + info->si_signo);
	}
	if (waitpid(child, &status, WNOHANG) > 0)
		child = 0;
	return !child;
}

void fio_catch_signals(void)
{
	static const int harmless[] = { SIGCONT, SIGURG, SIGWINCH, SIGTSTP, SIGTTIN, SIGTTOU };
	struct sigaction hangup;
	sigset_t signals;

	/* Ctrl-Z stays blocked, as it would leave iolat switched off and spoil a round. */
	sigfillset(&signals);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(harmless); i++)
		sigdelset(&signals, harmless[i]);
	/* Under nohup, a hang-up is not meant to stop anything. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler == SIG_IGN)
		sigdelset(&signals, SIGHUP);
	/* If SIGCHLD were ignored, the kernel would discard fio's status. */
	signal(SIGCHLD, SIG_DFL);
	catch_signals(&signals, on_signal);
	atexit(kill_child);
}

static _Noreturn void become_fio(const struct read_load *load, uint64_t span_ns)
{
	char *const argv[] = {
		program,
		"--readonly",
		"--output-format=json",
		"--name=iolat-overhead",
		/* This name has nothing that fio would interpret, and cannot be created. */
		xformat("--filename=/proc/self/fd/%d", disk_fd),
		"--allow_file_create=0",
		/* Otherwise fio would flush and drop the disk's page cache. */
		"--invalidate=0",
		"--rw=randread",
		"--direct=1",
		"--ioengine=libaio",
		xformat("--bs=%" PRIu64, load->block_size),
		xformat("--iodepth=%" PRIu64, load->depth),
		xformat("--numjobs=%" PRIu64, load->jobs),
		/* Jobs that are processes would survive a SIGKILL of their parent. */
		"--thread",
		"--time_based",
		xformat("--runtime=%" PRIu64 "ms", span_ns / NSEC_PER_MSEC),
		/* A round must not find the blocks of the last one in the disk's cache. */
		"--randrepeat=0",
		"--norandommap",
		"--random_generator=tausworthe64",
		"--disk_util=0",
		"--group_reporting",
		"--lat_percentiles=1",
		"--percentile_list=99",
		NULL,
	};

	execv(program, argv);
	dprintf(STDERR_FILENO, "cannot run %s: %s\n", program, strerror(errno));
	_exit(EXIT_FAILURE);
}

/* In a process group of its own, fio gets none of the terminal's signals. */
static void spawn(const struct read_load *load, uint64_t span_ns, int out, int err)
{
	pid_t parent = getpid(), pid = out < 0 || err < 0 ? -1 : fork();
	sigset_t none = {};

	if (pid < 0)
		fail("cannot start fio: %s", strerror(errno));
	/* Both processes do this, as either may run first. */
	setpgid(pid, pid);
	child = pid;
	if (child)
		return;

	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent ||
	    dup2(out, STDOUT_FILENO) < 0 || dup2(err, STDERR_FILENO) < 0)
		_exit(EXIT_FAILURE);
	sigprocmask(SIG_SETMASK, &none, NULL);
	become_fio(load, span_ns);
}

/* Returns NAN unless there is a positive number at the JSON pointer @path. */
static double positive_at(json_object *root, const char *path)
{
	json_object *value;

	if (!root || json_pointer_get(root, path, &value) || json_object_get_double(value) <= 0)
		return NAN;
	return json_object_get_double(value);
}

const char *fio_report_parse(const char *text, struct round *round)
{
	/* fio prints some of its notes before the JSON. */
	json_object *root = json_tokener_parse(strchrnul(text, '{'));
	double reads = positive_at(root, "/jobs/0/read/total_ios");
	double iops = positive_at(root, "/jobs/0/read/iops");
	double p99_ns = positive_at(root, "/jobs/0/read/lat_ns/percentile/99.000000");
	bool failed = positive_at(root, "/jobs/0/error") > 0;

	if (!root)
		return "its report is not JSON";
	json_object_put(root);
	if (failed || isnan(reads) || isnan(iops))
		return failed ? "its report has an error" : "its report has no reads";
	round->reads = integer_of(reads);
	round->figure[ROUND_IOPS] = iops;
	round->figure[ROUND_P99_NS] = reads < FEWEST_READS_FOR_P99 ? NAN : p99_ns;
	return NULL;
}

/* Returns what fio wrote to a file, and closes the file. */
static char *take_text(int fd)
{
	off_t size = lseek(fd, 0, SEEK_END);
	char *text = must(calloc(MAX(size, 0) + 1, 1));

	if (size < 0 || pread(fd, text, size, 0) < 0)
		fail("cannot read fio's output: %s", strerror(errno));
	close(fd);
	return text;
}

struct round fio_run(const struct read_load *load, uint64_t span_ns)
{
	int out = memfd_create("out", MFD_CLOEXEC), err = memfd_create("err", MFD_CLOEXEC);
	__autofree char *report = NULL, *errors = NULL;
	struct busy_mark before = busy_mark_now();
	struct round round = {};
	const char *why;
	double busy_ns;

	spawn(load, span_ns, out, err);
	if (sleep_until_tick(monotonic_ns(), span_ns + PATIENCE_NS))
		fail("fio is two minutes late; the disk may be hanging");
	busy_ns = busy_ns_between(before, busy_mark_now());

	report = take_text(out);
	errors = take_text(err);
	*strchrnul(errors, '\n') = '\0';
	if (WIFSIGNALED(status))
		why = strsignal(WTERMSIG(status));
	else if (WEXITSTATUS(status))
		why = *errors ? errors : "it gave no reason";
	else
		why = fio_report_parse(report, &round);
	if (why)
		fail("fio failed: %s", why);
	round.figure[ROUND_CPU_NS] = busy_ns / (double)round.reads;
	return round;
}
