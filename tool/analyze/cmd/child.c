// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/tick.h"
#include "cmd/analyzer.h"

#define EXIT_NOT_EXECUTABLE 126
#define EXIT_NOT_FOUND 127
#define EXIT_SIGNAL_BASE 128

static const int forwarded[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM };

/* The recording's thread reads this too, if an error makes it exit. It is 0 after the end. */
static _Atomic pid_t child;
static int status; /* as waitpid() gave it */
static int gate; /* a socket to the process, until it has become the command */

static bool has_ended(void)
{
	if (child && waitpid(child, &status, WNOHANG))
		child = 0;
	return !child;
}

/* A terminal sends its keys' signals to the command too, but a hang-up to its leader alone. */
static bool pass_on(const siginfo_t *info)
{
	pid_t pid = child;
	bool has_it = info->si_code == SI_KERNEL && getpgid(pid) == getpgrp() &&
		      (info->si_signo != SIGHUP || getsid(0) != getpid());

	if (pid && info->si_signo != SIGCHLD && !has_it)
		kill(pid, info->si_signo);
	return has_ended();
}

/*
 * The command's process is forked before iolat changes its limits, its signals or anything else
 * that is inherited. It waits for a byte, and answers with an errno unless its exec succeeds.
 */
static _Noreturn void become_command(int fd, char **argv)
{
	char go;

	if (read(fd, &go, 1) == 1) {
		execvp(argv[0], argv);
		send(fd, &errno, sizeof(errno), MSG_NOSIGNAL);
	}
	_exit(EXIT_FAILURE);
}

int child_wait(void)
{
	while (!has_ended())
		sleep_until_tick(0, NSEC_PER_SEC);
	return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_SIGNAL_BASE + WTERMSIG(status);
}

static void outlast_child(void)
{
	sigset_t interrupt = {};

	shutdown(gate, SHUT_WR);
	child_wait();
	/* After Ctrl-C, a shell leaves its loop or its script only if its child died of SIGINT. */
	if (WIFSIGNALED(status) && WTERMSIG(status) == SIGINT) {
		sigaddset(&interrupt, SIGINT);
		sigprocmask(SIG_UNBLOCK, &interrupt, NULL);
		raise(SIGINT);
	}
}

void child_prepare(char **argv)
{
	sigset_t signals = {};
	int ends[2];
	pid_t pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) ? -1 : fork();

	if (pid < 0)
		fail("cannot run %s: %s", argv[0], strerror(errno));
	close(ends[!pid]);
	if (!pid)
		become_command(ends[0], argv);
	/* If standard error is closed, no message may go to the socket in its place. */
	gate = fcntl(ends[1], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	close(ends[1]);
	child = pid;
	/* This is the first handler, so it runs last. */
	atexit(outlast_child);

	/* If SIGCHLD were ignored, the kernel would discard the command's status. */
	signal(SIGCHLD, SIG_DFL);
	/* A pipe that closes on the report must not take the command's status with it. */
	signal(SIGPIPE, SIG_IGN);
	sigaddset(&signals, SIGCHLD);
	for (size_t i = 0; i < ARRAY_SIZE(forwarded); i++)
		sigaddset(&signals, forwarded[i]);
	catch_signals(&signals, pass_on);
}

int child_start(const char *name)
{
	int error;

	/* A signal has ended it while it waited. */
	if (write(gate, "", 1) < 0)
		return child_wait();
	if (read(gate, &error, sizeof(error)) != sizeof(error))
		return 0;
	note("cannot run %s: %s", name, strerror(error));
	return error == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
}
