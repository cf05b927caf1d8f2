// SPDX-License-Identifier: GPL-2.0
/*
 * The file of an outlier. This is still the I/O path, often in an interrupt, and the filesystem
 * may be the thing that is sick. So it takes no lock and no reference, never retries, calls nothing
 * of the filesystem, and writes nothing of the kernel's. Whenever in doubt, it gives no file.
 *
 * Buffered I/O is known by its pages, and direct I/O by a note from its submission; see account.h.
 * Either gives only a supposed inode, which is read without faulting until it has proved to be one.
 */
#include <linux/fs.h>

#include "compat/files.h"
#include "device/account.h"

/* The components that %pd4 prints. */
#define DEPTH 4

/* %pd is made to run under RCU alone, and a name that is being changed still ends in a NUL. */
void iolat_name_file(const struct dentry *dentry, struct iolat_caller *caller)
{
	if (snprintf(caller->file, sizeof(caller->file), "%pd4", dentry) >= sizeof(caller->file))
		snprintf(caller->file, sizeof(caller->file), "%pd", dentry);
}

/*
 * i_lock guards an inode's list of dentries, and an interrupt may not take it. But a dentry loses
 * its inode before it is handed to RCU, so one that points back to @inode lasts while we are a
 * reader, and so do its parents. Only the dentries of pseudo-filesystems are freed without RCU.
 *
 * A rename changes a name in place, inside the dentry's d_seq. That writer may be the very task
 * that we have interrupted, so the name is dropped instead of being read again.
 */
static void name_inode(struct inode *inode, struct iolat_caller *caller)
{
	struct dentry *path[DEPTH], *dentry;
	struct hlist_node *alias;
	unsigned int seq[DEPTH];
	struct inode *back;
	bool changed;
	unsigned int i;

	if (get_kernel_nofault(alias, &inode->i_dentry.first) || !alias)
		return;
	dentry = iolat_dentry_of_alias(alias);
	/* A file that NFS has opened by its handle has a dentry with no parent and no name. */
	if (get_kernel_nofault(back, &dentry->d_inode) || back != inode ||
	    READ_ONCE(dentry->d_parent) == dentry)
		return;

	for (i = 0; i < DEPTH; i++) {
		path[i] = i ? READ_ONCE(path[i - 1]->d_parent) : dentry;
		seq[i] = raw_read_seqcount(iolat_dentry_seq(path[i]));
	}
	iolat_name_file(dentry, caller);
	changed = READ_ONCE(dentry->d_inode) != inode;
	for (i = 0; i < DEPTH; i++)
		changed |= seq[i] & 1 || read_seqcount_retry(iolat_dentry_seq(path[i]), seq[i]);
	if (changed)
		caller->file[0] = '\0';
}

/*
 * Returns the mapping that @page is being read into or written back from, or NULL.
 *
 * Completions are traced before bi_end_io runs. So a page that is being read into the cache is
 * still locked and not up to date, and one that is being written back still has that flag.
 * Truncation waits for both, which keeps the mapping in place.
 *
 * The buffer of a direct I/O can be a page of some other file. That page is up to date, so it does
 * not pass for a read, but it may be under writeback by chance. The filesystem's own disk tells
 * such a write by REQ_IDLE. Layers such as raid1 have dropped that flag, and no clone has
 * BIO_PAGE_PINNED, so elsewhere a page that a process has mapped counts for nothing.
 */
static struct address_space *mapping_of(const struct iolat_dev *dev, struct bio *bio,
					struct page *page)
{
	bool write = op_is_write(bio_op(bio));
	struct address_space *mapping = page ? iolat_mapping_under_io(page, write) : NULL;
	struct block_device *bdev;
	struct super_block *sb;
	struct gendisk *disk;
	struct inode *inode;

	if (!mapping || !write || !iolat_page_is_mapped(page))
		return mapping;
	if (get_kernel_nofault(inode, &mapping->host) || get_kernel_nofault(sb, &inode->i_sb) ||
	    get_kernel_nofault(bdev, &sb->s_bdev) || !bdev ||
	    get_kernel_nofault(disk, &bdev->bd_disk))
		return NULL;
	return disk == READ_ONCE(dev->disk) ? mapping : NULL;
}

static bool agrees(struct address_space **common, struct address_space *mapping)
{
	if (!*common)
		*common = mapping;
	return mapping && mapping == *common;
}

/*
 * Tells whether every segment of @bio begins in the mapping *@common, which the first one sets.
 * f2fs mixes files in a bio. A segment can have any number of pages, so only its first is read.
 */
static bool is_cached_in(const struct iolat_dev *dev, struct bio *bio,
			 struct address_space **common)
{
	struct bio_vec *vector = READ_ONCE(bio->bi_io_vec), segment;
	unsigned int i, count = READ_ONCE(bio->bi_vcnt);
	struct bvec_iter iter;

	/* Other ops can have a size that their vector does not cover. */
	if ((bio_op(bio) != REQ_OP_READ && bio_op(bio) != REQ_OP_WRITE) || !vector ||
	    bio->bi_opf & (REQ_META | REQ_IDLE))
		return false;

	/* Splits and flush sequences use up a bio's iterator, but leave its own vector whole. */
	if (!bio_flagged(bio, BIO_CLONED)) {
		for (i = 0; i < count; i++)
			if (!agrees(common, mapping_of(dev, bio, vector[i].bv_page)))
				return false;
		return count;
	}

	/*
	 * A clone has only its iterator, and borrows the vector of a bio that outlives it. If it
	 * was passed down in pieces, another CPU may be advancing that iterator.
	 */
	if (dev->kind == IOLAT_KIND_BIO && dev->bio_driver != IOLAT_DRIVER_KEEPS)
		return false;
	bio_for_each_bvec(segment, bio, iter)
		if (!agrees(common, mapping_of(dev, bio, segment.bv_page)))
			return false;
	return bio->bi_iter.bi_size;
}

/* A request may have merged the bios of several files. Outside a request, bi_next is not ours. */
static struct bio *next_bio(const struct iolat_dev *dev, struct bio *bio)
{
	return dev->kind == IOLAT_KIND_BIO ? NULL : bio->bi_next;
}

static struct inode *buffered_inode(const struct iolat_dev *dev, struct bio *bio)
{
	struct address_space *mapping = NULL;
	struct inode *inode;

	for (; bio; bio = next_bio(dev, bio))
		if (!is_cached_in(dev, bio, &mapping))
			return NULL;
	return get_kernel_nofault(inode, &mapping->host) ? NULL : inode;
}

/*
 * A direct I/O counts in i_dio_count until its bios have ended, and its caller holds the file. But
 * a note can outlive the I/O that it was made for, and then the inode may be gone or be another.
 */
static struct inode *direct_inode(const struct iolat_dev *dev, struct bio *bio)
{
	struct iolat_direct_file first, other;
	struct inode *inode;
	u64 number;
	int count;

	if (!(READ_ONCE(dev->tables) & IOLAT_BY_SUBMITTER) || bio->bi_opf & REQ_META ||
	    !iolat_submitter_file(bio, &first))
		return NULL;
	while ((bio = next_bio(dev, bio)))
		if (!iolat_submitter_file(bio, &other) || other.inode != first.inode)
			return NULL;

	inode = first.inode;
	if (get_kernel_nofault(count, &inode->i_dio_count.counter) || count <= 0 ||
	    copy_from_kernel_nofault(&number, &inode->i_ino, sizeof(number)))
		return NULL;
	return (u32)number == first.number ? inode : NULL;
}

/* This leaves out the caches of block devices, and the inodes in which metadata is kept. */
static bool is_file_on_disk(struct inode *inode)
{
	struct file_system_type *type;
	struct super_block *sb;
	struct inode *host;
	umode_t mode;
	int flags;

	return !get_kernel_nofault(host, &inode->i_data.host) && host == inode &&
	       !get_kernel_nofault(mode, &inode->i_mode) && S_ISREG(mode) &&
	       !get_kernel_nofault(sb, &inode->i_sb) && !get_kernel_nofault(type, &sb->s_type) &&
	       !get_kernel_nofault(flags, &type->fs_flags) && flags & FS_REQUIRES_DEV;
}

void iolat_find_file(const struct iolat_dev *dev, struct bio *bio, struct iolat_caller *caller)
{
	struct inode *inode;

	BUILD_BUG_ON(sizeof(inode->i_ino) != sizeof(caller->inode));
	rcu_read_lock();
	inode = buffered_inode(dev, bio) ?: direct_inode(dev, bio);
	if (inode && is_file_on_disk(inode) &&
	    !copy_from_kernel_nofault(&caller->inode, &inode->i_ino, sizeof(caller->inode)))
		name_inode(inode, caller);
	rcu_read_unlock();
}
