// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/file.h>

#include "cmd/overhead.h"
#include "source/machine.h"

#define GLOBAL_SWITCH "/sys/module/iolat/parameters/enabled"
/* Only root can open this file, so no other user can hold the lock. */
#define LOCK_FILE "/run/iolat-overhead.lock"

/* The file stays open, so that a reloaded module or a new disk of that name is never touched. */
struct toggle {
	const char *path;
	int fd;
	bool was_on;
};

static struct toggle global, device;
static bool borrowed, global_is_on;

static _Noreturn void fail_on(const char *verb, const char *path)
{
	if (errno == EACCES || errno == EPERM)
		fail("overhead needs root (CAP_SYS_ADMIN on the host); run it with sudo");
	if (errno == ENODEV)
		fail("the disk or the module has gone");
	fail("cannot %s %s: %s", verb, path, strerror(errno));
}

static struct toggle open_toggle(const char *path)
{
	struct toggle toggle = { path, open(path, O_RDWR | O_CLOEXEC) };

	/* The module checks the privilege first, so a value that it refuses tests that harmlessly. */
	if (toggle.fd < 0 || (pwrite(toggle.fd, "?", 1, 0) < 0 && errno != EINVAL))
		fail_on("write to", path);
	return toggle;
}

static bool is_on(const struct toggle *toggle)
{
	char digit;

	if (pread(toggle->fd, &digit, 1, 0) != 1)
		fail_on("read", toggle->path);
	return digit == '1';
}

static bool set(const struct toggle *toggle, bool on)
{
	return pwrite(toggle->fd, on ? "1" : "0", 1, 0) == 1;
}

void switches_open(const char *disk)
{
	__autofree char *folder = sysfs_path(disk);
	int lock;

	global = open_toggle(GLOBAL_SWITCH);
	device = open_toggle(xformat("%s/iolat/enabled", folder));

	lock = open(LOCK_FILE, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
	if (lock >= 0 && !flock(lock, LOCK_EX | LOCK_NB))
		return;
	if (errno == EWOULDBLOCK)
		fail("another 'iolat overhead' is running, and there is only one global switch");
	fail_on("lock", LOCK_FILE);
}

static void restore_at_exit(void)
{
	switches_restore();
}

void switches_borrow(void)
{
	global.was_on = is_on(&global);
	device.was_on = is_on(&device);
	borrowed = true;
	atexit(restore_at_exit);

	switches_set_global(false);
	if (!set(&device, true))
		fail_on("write to", device.path);
}

void switches_set_global(bool on)
{
	if (!set(&global, on))
		fail_on("write to", global.path);
	global_is_on = on;
}

bool switches_are_untouched(void)
{
	return is_on(&global) == global_is_on && is_on(&device);
}

/* A switch that has gone, with its disk or the module, needs no putting back. */
static bool put_back(const struct toggle *toggle)
{
	if (set(toggle, toggle->was_on) || errno == ENODEV)
		return true;
	note("cannot put a switch back: %s; try 'echo %d | sudo tee %s'", strerror(errno),
	     toggle->was_on, toggle->path);
	return false;
}

bool switches_restore(void)
{
	bool restored;

	if (!borrowed)
		return true;
	borrowed = false;
	restored = put_back(&device);
	return put_back(&global) && restored;
}
