// SPDX-License-Identifier: GPL-2.0
/* The roles of processes, from a made-up /proc. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "files.h"
#include "source/processes.h"

#define S NSEC_PER_SEC

TEST(a_role_is_a_known_word_after_a_label_and_nothing_else)
{
	static const char *const cases[][2] = {
		{ "postgres: checkpointer ", "checkpointer" },
		{ "postgres: 15/main: walwriter", "walwriter" },
		{ "postgres: autovacuum worker shop", "autovacuum" },
		{ "nginx: master process nginx -g secret", "master" },
		{ "php-fpm: pool www", "pool" },
		{ "\xff\n\033[2J: worker", "worker" },
		{ "postgres: alice shop [local] SELECT" },
		{ "postgres: 15/main: alice worker" },
		{ "postgres: checkpointer2" },
		{ "postgres: worker\n" },
		{ "sshd: alice" },
		{ "mysql: hunter" },
		{ "mysql -pSECRET" },
		{ "redis-server *:6379" },
		{ "node worker --password: master" },
		{ "/opt/my app: worker" },
		{ "a: b: c: worker" },
		{ ": worker" },
		{ "worker" },
		{ "x: " },
		{ "" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_string_equal(role_in(cases[i][0]) ?: "none", cases[i][1] ?: "none");
}

/* Wait until the readers have taken all that was wanted so far, and have had time to finish it. */
static void settle(void)
{
	static uint32_t pid = 1000;

	put_title(++pid, "last", "last: worker");
	titles_want(pid, S, S);
	await_role(pid, S, "last", "worker");
	usleep(20000);
}

static void start(void)
{
	put_title(1, "init", "/sbin/init");
	open_proc();
}

static void expect(uint64_t born_ns, uint64_t now_ns, const char *role)
{
	titles_want(7, born_ns, now_ns);
	await_role(7, born_ns, "db", role);
}

TEST(a_title_is_read_again_ever_more_rarely)
{
	start();
	put_title(7, "db", "db: master");
	expect(S, S, "master");
	put_title(7, "db", "db: worker");
	expect(S, 2 * S, "worker");
	put_title(7, "db", "db: writer");
	expect(S, 1000 * S, "writer");

	put_title(7, "db", "db: alice");
	titles_want(7, S, 1059 * S);
	settle();
	assert_string_equal(titles_role(7, S, "db"), "writer");
	expect(S, 1060 * S, NULL);
	remove_tree("");
}

TEST(a_role_outlasts_sleep_and_exit_but_not_the_name_or_the_pid)
{
	start();
	put_title(7, "db", "db: checkpointer");
	expect(S, S, "checkpointer");
	assert_null(titles_role(7, S, "cp"));
	assert_null(titles_role(7, 2 * S, "db"));

	put_title(8, "db", "db: master");
	titles_want(8, S, S);
	await_role(8, S, "db", "master");
	put_title(8, "db", "db: worker");
	titles_want(8, S + 1, S + 1);
	await_role(8, S + 1, "db", "worker");

	remove_tree("8");
	put("7/cmdline", "%s", "");
	titles_want(7, S, 500 * S);
	settle();
	assert_string_equal(titles_role(7, S, "db"), "checkpointer");
	assert_null(titles_role(8, S + 1, "db"));
	remove_tree("");
}

TEST(an_argument_or_a_name_that_has_the_title_gives_no_role)
{
	start();
	put_title(7, "db", "");
	put("7/cmdline", "db:%c worker%cworker%c", 0, 0, 0);
	put_title(8, "gunicorn: worke", "gunicorn: worker [shop]");
	titles_want(7, S, S);
	titles_want(8, S, S);
	settle();
	assert_null(titles_role(7, S, "db"));
	assert_null(titles_role(8, S, "gunicorn: worke"));
	remove_tree("");
}

/* Opening a pipe that has no writer hangs, as reading a title behind a stuck fault does. */
TEST(titles_that_hang_hold_up_neither_the_caller_nor_the_others)
{
	__autofree char *pipe = NULL;
	int writer;

	start();
	put_title(20, "db", "");
	remove_tree("20/cmdline");
	pipe = xformat("%s/20/cmdline", root);
	assert_int_equal(mkfifo(pipe, 0600), 0);
	for (uint64_t minute = 1; minute <= 2 * TITLE_READERS; minute++) {
		titles_want(20, S, minute * NSEC_PER_MINUTE);
		usleep(1000);
	}
	settle();
	assert_null(titles_role(20, S, "db"));

	writer = open(pipe, O_WRONLY);
	assert_int_equal(write(writer, "db: worker", 11), 11);
	await_role(20, S, "db", "worker");
	close(writer);
	remove_tree("");
}
