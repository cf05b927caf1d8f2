// SPDX-License-Identifier: GPL-2.0
/* What a sleeping task waits for, by the texts of its files "stack" and "syscall" in /proc. */
#include <sys/syscall.h>

#include "source/sleepers.h"

#define FRAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

/*
 * The first row with a frame on the stack decides. The innermost frame alone could not, since the
 * same functions wait for reads, for writeback and in reclaim. A name stands for all that begin
 * with it, which covers the compiler's suffixes too.
 *
 * The kernel leaves the functions of its scheduler and of most locks out of a stack. So a lock
 * shows only as its caller being innermost.
 */
static const struct {
	enum wait wait;
	enum { ANYWHERE, INNERMOST } place;
	const char *const *frames;
} rows[] = {
	{ WAIT_MEMORY, ANYWHERE,
	  FRAMES("try_to_free_pages", "try_to_free_mem_cgroup", "do_swap_page", "shmem_swapin",
		 "mem_cgroup_handle_over_high", "__mem_cgroup_handle_over_high",
		 "try_to_compact_pages") },
	{ WAIT_REMOTE, ANYWHERE,
	  FRAMES("rpc_", "__rpc_", "nfs_", "nfs3_", "nfs4_", "ceph_", "cifs_", "smb2_", "fuse_",
		 "v9fs_", "p9_", "netfs_") },
	{ WAIT_DIRTY_THROTTLE, ANYWHERE, FRAMES("balance_dirty_pages") },
	{ WAIT_ADMIT, ANYWHERE,
	  FRAMES("blk_mq_get_tag", "rq_qos_wait", "ioc_rqos_throttle", "blkcg_maybe_throttle",
		 "__bio_queue_enter", "blk_queue_enter") },
	{ WAIT_JOURNAL, ANYWHERE,
	  FRAMES("jbd2_", "__jbd2_", "wait_transaction_", "start_this_handle", "ext4_fc_commit",
		 "xlog_", "xfs_log_", "xfs_iunpin_wait", "xfs_buf_wait_unpin", "btrfs_sync_log",
		 "btrfs_commit_transaction", "btrfs_wait_for_commit", "wait_current_trans",
		 "wait_for_commit", "wait_log_commit") },
	{ WAIT_LOCK, INNERMOST,
	  FRAMES("ext4_buffered_write_iter", "ext4_file_write_iter", "ext4_dio_write_checks",
		 "ext4_dio_write_iter", "ext4_file_read_iter", "ext4_fallocate", "ext4_llseek",
		 "ext4_map_blocks", "ext4_da_get_block_prep", "ext4_da_map_blocks", "xfs_ilock",
		 "xfs_buf_lock", "btrfs_inode_lock", "btrfs_buffered_write",
		 "btrfs_file_write_iter", "btrfs_file_read_iter", "btrfs_sync_file", "btrfs_tree_",
		 "__btrfs_tree_", "wait_extent_bit", "inode_dio_wait", "do_truncate", "path_openat",
		 "open_last_lookups", "lookup_slow", "walk_component", "iterate_dir", "do_unlinkat",
		 "vfs_unlink", "filename_create", "__start_dirop", "lock_rename", "fdget_pos",
		 "__fdget_pos") },
	{ WAIT_WRITEBACK, ANYWHERE,
	  FRAMES("folio_wait_writeback", "wait_on_page_writeback", "__filemap_fdatawait",
		 "filemap_fdatawrite", "__filemap_fdatawrite", "do_writepages",
		 "blkdev_issue_flush", "sync_dirty_buffer", "__sync_dirty_buffer",
		 "wb_wait_for_completion", "inode_wait_for_writeback", "btrfs_start_ordered_extent",
		 "btrfs_wait_ordered", "__reserve_bytes") },
	{ WAIT_DIRECT, ANYWHERE,
	  FRAMES("iomap_dio_", "__iomap_dio_", "blkdev_direct_IO", "__blkdev_direct_IO",
		 "__blockdev_direct_IO", "do_blockdev_direct_IO") },
	{ WAIT_READ, ANYWHERE,
	  FRAMES("filemap_read", "filemap_get_pages", "filemap_fault", "generic_file_buffered_read",
		 "generic_file_read_iter", "do_read_cache_", "iomap_read_folio", "iomap_read_page",
		 "ext4_read_bh", "ext4_bread", "ext4_block_write_begin", "ext4_wait_block_bitmap",
		 "__ext4_get_inode_loc", "__ext4_find_entry", "xfs_buf_read", "_xfs_buf_read",
		 "read_extent_buffer_pages", "prepare_uptodate_") },
	/* The semaphore of a freeze is of the same kind as those of cgroups and of fork(). */
	{ WAIT_OTHER, ANYWHERE,
	  FRAMES("cgroup_", "copy_process", "exit_signals", "begin_new_exec", "dup_mmap",
		 "cpus_read_lock") },
	{ WAIT_FROZEN, INNERMOST, FRAMES("percpu_rwsem_wait", "__percpu_down_read") },
};

/* These only put a task to sleep, and their caller says why. */
static const char *const *const mere_waits =
	FRAMES("rwsem_down_", "down", "__down", "msleep", "blk_io_schedule", "submit_bio_wait");

/* In a fault the call's descriptor is not what a task waits on. A 32-bit call has other numbers. */
static const char *const *const faults =
	FRAMES("handle_mm_fault", "do_user_addr_fault", "do_page_fault");
static const char *const *const compat_entries =
	FRAMES("do_int80_", "do_fast_syscall_32", "entry_SYSENTER_compat", "el0_svc_compat");

/* The arguments, counted from 1, that are the descriptor which is read and the one which is not. */
#define CALL(name, ...)                        \
	{                                      \
		SYS_##name, #name, __VA_ARGS__ \
	}
static const struct {
	long number;
	const char *name;
	int in, out;
} calls[] = {
	CALL(read, 1, 1),
	CALL(pread64, 1, 1),
	CALL(readv, 1, 1),
	CALL(preadv, 1, 1),
	CALL(preadv2, 1, 1),
	CALL(write, 1, 1),
	CALL(pwrite64, 1, 1),
	CALL(writev, 1, 1),
	CALL(pwritev, 1, 1),
	CALL(pwritev2, 1, 1),
	CALL(fsync, 1, 1),
	CALL(fdatasync, 1, 1),
	CALL(sync_file_range, 1, 1),
	CALL(syncfs, 1, 1),
	CALL(fallocate, 1, 1),
	CALL(ftruncate, 1, 1),
	CALL(lseek, 1, 1),
	CALL(fstat, 1, 1),
	CALL(getdents64, 1, 1),
	CALL(ioctl, 1, 1),
	CALL(fadvise64, 1, 1),
	CALL(readahead, 1, 1),
	CALL(sendfile, 2, 1),
	CALL(copy_file_range, 1, 3),
	CALL(splice, 1, 3),
	CALL(openat),
	CALL(close),
	CALL(newfstatat),
	CALL(statx),
	CALL(statfs),
	CALL(unlinkat),
	CALL(sync),
	CALL(msync),
	CALL(io_submit),
	CALL(io_uring_enter),
};

/* Each line of a stack is like "[<0>] vfs_read+0x9d/0x190". Returns the end after the last. */
static const char *next_frame(const char *text)
{
	const char *mark = strstr(text, "] ");

	return mark ? mark + 2 : strchr(text, '\0');
}

static bool is_among(const char *frame, const char *const *names)
{
	for (; *names; names++)
		if (*frame == **names && starts_with(frame, *names))
			return true;
	return false;
}

static bool has_frame(const char *stack, const char *const *names)
{
	for (const char *frame = next_frame(stack); *frame; frame = next_frame(frame))
		if (is_among(frame, names))
			return true;
	return false;
}

/* The text is the call's number, and then its arguments in hexadecimal. */
static void find_call(struct sleep *sleep, const char *syscall)
{
	char *rest;
	long number = strtol(syscall, &rest, 10);

	for_each_item(call, calls, rest > syscall ? ARRAY_SIZE(calls) : 0) {
		int place = sleep->wait == WAIT_READ ? call->in : call->out;

		if (call->number != number)
			continue;
		sleep->call = call->name;
		/* A copy can wait for a server on either side. */
		if (sleep->wait == WAIT_MEMORY ||
		    (sleep->wait == WAIT_REMOTE && call->in != call->out))
			return;
		while (place--)
			sleep->fd = (int)strtoull(rest, &rest, 16);
	}
}

struct sleep sleep_of(const char *stack, const char *syscall)
{
	const char *innermost = next_frame(stack);
	struct sleep sleep = { .fd = -1 };

	while (is_among(innermost, mere_waits))
		innermost = next_frame(innermost);
	for_each_item(row, rows, ARRAY_SIZE(rows)) {
		if (row->place == INNERMOST ? is_among(innermost, row->frames) :
					      has_frame(stack, row->frames)) {
			sleep.wait = row->wait;
			break;
		}
	}
	if (sleep.wait == WAIT_OTHER)
		snprintf(sleep.function, sizeof(sleep.function), "%.*s",
			 (int)strcspn(innermost, ".+\n"), innermost);
	if (has_frame(stack, faults))
		sleep.call = "fault";
	else if (!has_frame(stack, compat_entries))
		find_call(&sleep, syscall);
	return sleep;
}
