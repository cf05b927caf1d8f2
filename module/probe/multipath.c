// SPDX-License-Identifier: GPL-2.0
/*
 * NVMe multipath. The namespace that users open, the head, passes its bios to
 * hidden disks, one for each path, and reports no reliable completion. So each
 * request on a path is counted a second time, for its head.
 *
 * The driver's structures are private, but the names tell the relation:
 * nvme<subsystem>c<controller>n<id> is a path of nvme<subsystem>n<id>.
 */
#include "probe/probe.h"

void iolat_multipath_identify(struct iolat_dev *dev)
{
	unsigned int subsystem, controller, id;
	char more;

	if (dev->kind == IOLAT_KIND_BIO &&
	    sscanf(dev->name, "nvme%un%u%c", &subsystem, &id, &more) == 2)
		dev->kind = IOLAT_KIND_HEAD;
	if (dev->disk->flags & GENHD_FL_HIDDEN &&
	    sscanf(dev->name, "nvme%uc%un%u%c", &subsystem, &controller, &id, &more) == 3)
		snprintf(dev->head_name, sizeof(dev->head_name), "nvme%un%u", subsystem, id);
}

void iolat_multipath_visit(struct iolat_dev *dev,
			   void (*visit)(struct iolat_dev *path, struct iolat_dev *head))
{
	struct iolat_dev *other, *head, *path;
	unsigned int id;

	if (dev->kind != IOLAT_KIND_HEAD && !dev->head_name[0])
		return;

	iolat_for_each_dev(other, id) {
		head = dev->kind == IOLAT_KIND_HEAD ? dev : other;
		path = dev->kind == IOLAT_KIND_HEAD ? other : dev;
		if (head->kind == IOLAT_KIND_HEAD && !strcmp(path->head_name, head->name))
			visit(path, head);
	}
}

/* A path points to its head only while the head is being counted. @head may be NULL. */
static void set_head(struct iolat_dev *path, struct iolat_dev *head)
{
	if (head && !iolat_dev_is_live(head))
		head = NULL;
	if (!rcu_access_pointer(path->head) != !head)
		iolat_queue_stamp_issue(path->disk->queue, head);
	if (head && !iolat_is_plain())
		iolat_queue_stamp_bios(path->disk->queue, true);
	rcu_assign_pointer(path->head, head);
	assign_bit(IOLAT_FEEDS_HEAD, &path->flags, head);
}

/* Call this when @dev is new, or has been started or stopped. Paths come in any order. */
void iolat_multipath_update(struct iolat_dev *dev)
{
	iolat_multipath_visit(dev, set_head);
}

void iolat_multipath_leave(struct iolat_dev *dev)
{
	set_head(dev, NULL);
}
