// SPDX-License-Identifier: GPL-2.0
/* From the stacks and descriptors of blocked tasks to blocked time, with a made-up /proc. */
#include <sys/syscall.h>
#include <unistd.h>

#include "files.h"
#include "model/blocked.h"
#include "model/who.h"
#include "source/sleepers.h"
#include "store/codec.h"

#define GAP_NS (100 * NSEC_PER_MSEC)
#define ODD_FILE "/a b/it's\n<b>\xff"

/* @frames has spaces between them, innermost first. */
static char *stack_of(const char *frames)
{
	__autofree char *copy = xstrdup(frames);
	char *text = xstrdup(""), *rest = copy;

	while (rest)
		text_append(&text, "[<0>] %s+0x9d/0x190\n", strsep(&rest, " "));
	return text;
}

static struct sleep sleep_in(const char *frames, long call)
{
	__autofree char *stack = stack_of(frames);
	__autofree char *text = xformat("%ld 0x1f 0x7 0x9 0x0 0x0 0x0 0x7ffc 0x7f00\n", call);

	return sleep_of(stack, text);
}

TEST(the_whole_stack_decides_the_wait)
{
	static const struct {
		enum wait wait;
		const char *frames;
	} cases[] = {
		{ WAIT_READ, "folio_wait_bit_common filemap_get_pages vfs_read" },
		{ WAIT_READ, "wait_on_page_bit_common generic_file_read_iter vfs_read" },
		{ WAIT_DIRECT, "__blkdev_direct_IO_simple generic_file_read_iter vfs_read" },
		{ WAIT_WRITEBACK, "folio_wait_bit_common folio_wait_writeback ext4_sync_file" },
		{ WAIT_MEMORY, "folio_wait_writeback try_to_free_pages filemap_get_pages" },
		{ WAIT_REMOTE, "folio_wait_writeback nfs_file_fsync" },
		{ WAIT_JOURNAL, "xlog_wait_on_iclog.isra.0 xfs_file_fsync" },
		{ WAIT_ADMIT, "blk_mq_get_tag submit_bio_wait __blkdev_direct_IO_simple" },
		{ WAIT_DIRECT, "submit_bio_wait __blkdev_direct_IO_simple" },
		{ WAIT_DIRTY_THROTTLE, "balance_dirty_pages ext4_buffered_write_iter vfs_write" },
		{ WAIT_LOCK, "rwsem_down_write_slowpath ext4_buffered_write_iter vfs_write" },
		{ WAIT_OTHER, "new_function ext4_buffered_write_iter vfs_write" },
		{ WAIT_FROZEN, "percpu_rwsem_wait vfs_write" },
		{ WAIT_OTHER, "percpu_rwsem_wait cgroup_can_fork copy_process" },
	};

	for_each_item(one, cases, ARRAY_SIZE(cases))
		assert_int_equal(sleep_in(one->frames, SYS_write).wait, one->wait);
	assert_string_equal(sleep_in("msleep ata_wait.cold vfs_read", SYS_read).function,
			    "ata_wait");
}

TEST(a_descriptor_counts_only_where_the_task_waits_on_it)
{
	assert_int_equal(sleep_in("filemap_read", SYS_pread64).fd, 0x1f);
	assert_int_equal(sleep_in("filemap_read", SYS_sendfile).fd, 7);
	assert_int_equal(sleep_in("balance_dirty_pages", SYS_sendfile).fd, 0x1f);
	assert_int_equal(sleep_in("rpc_wait_bit_killable", SYS_sendfile).fd, -1);
	assert_int_equal(sleep_in("filemap_fault handle_mm_fault vfs_write", SYS_write).fd, -1);
	assert_int_equal(sleep_in("try_to_free_pages vfs_write", SYS_write).fd, -1);
	assert_int_equal(sleep_in("filemap_read do_int80_emulation", SYS_write).fd, -1);
	assert_int_equal(sleep_in("lookup_slow", SYS_openat).fd, -1);
	assert_null(sleep_of("[<0>] filemap_read+0x1/0x2\n", "running\n").call);
}

static struct who_set found;

/* Mount 30 is the host's, 40 a container's view of a folder of it, and 41 the container's own. */
static void start(bool with_files)
{
	put("1/mountinfo", "30 1 0:77 / /srv/a\\040b rw shared:1 - xfs /dev/x rw\n");
	open_proc();
	sleepers = (struct sleepers){ root, with_files };
}

static void finish(void)
{
	who_set_free(&found);
	remove_tree("");
}

/* A task that writes to @path, on a frozen filesystem. */
static struct blocked_task put_task(unsigned int tid, const char *path, unsigned int mount)
{
	__autofree char *frames = stack_of("percpu_rwsem_wait vfs_write");
	__autofree char *stack = xformat("%u/task/%u/stack", tid, tid);
	__autofree char *call = xformat("%u/task/%u/syscall", tid, tid);
	__autofree char *info = xformat("%u/fdinfo/3", tid), *other = xformat("%u/fd/0", tid);
	__autofree char *link = xformat("%s/%u/fd/3", root, tid);

	put(stack, "%s", frames);
	put(call, "%d 0x3 0x0 0x0\n", SYS_write);
	put(info, "pos:\t0\nmnt_id:\t%u\n", mount);
	put(other, "%s", "");
	assert_int_equal(symlink(path, link), 0);
	return (struct blocked_task){ tid, tid, .age_ns = NSEC_PER_HOUR, .comm = "db" };
}

static struct blocked_sum total_of(const struct who_set *set, enum who_kind kind)
{
	return blocked_total(set, (struct blocked_filter){ kind, BIT(WAIT_FROZEN) });
}

static const struct who *sample(struct blocked_task task)
{
	who_set_free(&found);
	sleepers_count(&(struct task_list){ 1, 1, { task }, 1 }, GAP_NS, &found);
	return total_of(&found, sleepers.with_files ? WHO_FILE : WHO_BLOCKED).most;
}

TEST(a_file_has_the_name_by_which_the_host_finds_it)
{
	start(true);
	put("9/mountinfo", "41 1 0:78 / /scratch rw - ext4 /dev/y rw\n");
	put("8/mountinfo", "40 1 0:77 /pods/x /data rw - xfs /dev/x rw\n");
	assert_string_equal(sample(put_task(9, "/scratch/f", 41))->file, "/proc/9/root/scratch/f");
	assert_string_equal(sample(put_task(8, "/data/f", 40))->file, "/srv/a b/pods/x/f");
	assert_string_equal(sample(put_task(7, "/srv" ODD_FILE, 30))->file, "/srv" ODD_FILE);
	assert_string_equal(found.list->mount, "/srv/a b");
	assert_null(sample(put_task(6, "pipe:[5]", 12))->file);
	finish();
}

TEST(without_files_only_the_mount_is_kept)
{
	const struct who *who;

	start(false);
	who = sample(put_task(7, "/srv/a b/secret", 30));
	assert_true(found.count == 1 && !who->file && !has_blocked(&found, WHO_FILE));
	assert_string_equal(who->mount, "/srv/a b");
	finish();
}

TEST(a_few_stacks_stand_for_all_blocked_tasks)
{
	struct task_list list = { 9000, 6400 };
	struct who_set busiest;

	start(true);
	while (list.count < ARRAY_SIZE(list.tasks)) {
		__autofree char *path = xformat("/srv/a b/%zu", list.count);

		list.tasks[list.count] = put_task(100 + list.count, path, 30);
		list.count++;
	}
	sleepers_count(&list, GAP_NS, &found);
	busiest = busiest_of(&found, 4);
	assert_int_equal(total_of(&found, WHO_BLOCKED).samples, 8);
	assert_int_equal(total_of(&found, WHO_BLOCKED).ns, 6400 * GAP_NS);
	assert_int_equal(total_of(&busiest, WHO_FILE).ns, 6400 * GAP_NS);
	assert_int_equal(busiest.count, 1 + 2 + 1);
	who_set_free(&busiest);
	finish();
}

TEST(an_entry_comes_back_from_its_section_whole)
{
	struct sections sections = {};
	struct blocked_task task;
	const struct who *who;
	struct who back;
	uint64_t device;

	start(true);
	task = put_task(7, "/srv" ODD_FILE, 30);
	put_title(7, "db", "db: walwriter");
	sample(task);
	await_role(7, 0, "db", "walwriter");
	who = sample(task);
	who_to_section(&sections, who, 5);
	assert_true(who_from_section(sections.list, &back, &device));
	assert_true(device == 5 && back.kind == WHO_FILE && back.wait == WAIT_FROZEN);
	assert_ptr_equal(who_find(&found, &back), who);
	assert_memory_equal(back.value, who->value, sizeof(back.value));
	assert_string_equal(back.file, "/srv" ODD_FILE);
	assert_string_equal(back.call, "write");
	assert_string_equal(back.role, "walwriter");
	who_free(&back);
	sections_free(&sections);
	finish();
}
