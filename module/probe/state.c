// SPDX-License-Identifier: GPL-2.0
/*
 * The state of a device: whether it serves I/O, and why not. The structures of the drivers are
 * private, so this file calls the functions behind their sysfs attributes. Those that are read
 * here neither sleep nor send a command.
 */
#include "probe/probe.h"

/* The words in the "state" attribute of a disk's parent. Any other word means running. */
static const struct {
	const char *subsystem;
	const char *word;
	enum iolat_state state;
} parent_states[] = {
	{ "scsi", "blocked", IOLAT_STATE_BLOCKED },
	{ "scsi", "offline", IOLAT_STATE_OFFLINE },
	{ "scsi", "transport-offline", IOLAT_STATE_OFFLINE },
	{ "nvme", "resetting", IOLAT_STATE_BLOCKED },
	{ "nvme", "connecting", IOLAT_STATE_BLOCKED },
	{ "nvme", "dead", IOLAT_STATE_OFFLINE },
};

static DEFINE_MUTEX(states_lock);
static DEFINE_MUTEX(page_lock);

/* The start of an attribute's text, which is long enough for every word that is looked for. */
struct word {
	char text[24];
};

static bool says(struct word word, const char *text)
{
	return sysfs_streq(word.text, text);
}

/* The word is empty if there is no such attribute. */
static struct word show(struct kobject *kobj, struct attribute *attr)
{
	/* sysfs_emit() demands a whole page. */
	static char page[PAGE_SIZE] __aligned(PAGE_SIZE);
	struct word word = {};

	if (!attr)
		return word;
	mutex_lock(&page_lock);
	if (kobj->ktype->sysfs_ops->show(kobj, attr, page) > 0)
		memcpy(word.text, page, sizeof(word.text) - 1);
	mutex_unlock(&page_lock);
	return word;
}

static struct attribute *find_attribute(const struct attribute_group *const *group,
					const char *name)
{
	struct attribute **attr;

	for (; group && *group; group++)
		for (attr = (*group)->attrs; attr && *attr; attr++)
			if (!strcmp((*attr)->name, name))
				return *attr;
	return NULL;
}

static struct word show_of_device(struct device *device, const char *name)
{
	struct attribute *attr = find_attribute(device->groups, name);

	if (!attr && device->type)
		attr = find_attribute(device->type->groups, name);
	return show(&device->kobj, attr);
}

/* A disk holds a reference on its parent. */
static enum iolat_state state_of_parent(struct device *parent)
{
	struct word word = {};
	const char *subsystem;
	unsigned int i;

	if (!parent || (!parent->bus && !parent->class))
		return IOLAT_STATE_RUNNING;
	subsystem = parent->bus ? parent->bus->name : parent->class->name;
	for (i = 0; i < ARRAY_SIZE(parent_states); i++) {
		if (strcmp(subsystem, parent_states[i].subsystem))
			continue;
		if (!word.text[0])
			word = show_of_device(parent, "state");
		if (says(word, parent_states[i].word))
			return parent_states[i].state;
	}
	return IOLAT_STATE_RUNNING;
}

/*
 * Device-mapper adds its folder after the disk. The kobject of that folder is part of the mapped
 * device, which is freed only after the disk has left the table, so it needs no reference.
 */
bool iolat_dev_is_suspended(struct iolat_dev *dev)
{
	struct kernfs_node *folder, *file;

	if (!dev->dm.attr && iolat_dev_is_dm(dev)) {
		folder = sysfs_get_dirent(disk_to_dev(dev->disk)->kobj.sd, "dm");
		file = folder ? sysfs_get_dirent(folder, "suspended") : NULL;
		if (file)
			dev->dm = (struct iolat_attribute){ folder->priv, file->priv };
		sysfs_put(file);
		sysfs_put(folder);
	}
	return says(show(dev->dm.kobj, dev->dm.attr), "1");
}

/* The parent of an NVMe path is its controller. */
static bool is_usable_path(struct device *path)
{
	struct word ana;

	if (!path->parent || !says(show_of_device(path->parent, "state"), "live"))
		return false;
	ana = show_of_device(path, "ana_state");
	return !ana.text[0] || says(ana, "optimized") || says(ana, "non-optimized");
}

/* A driver that stops its device also freezes or quiesces the queue, so the driver comes first. */
static enum iolat_state state_of(struct iolat_dev *dev)
{
	enum iolat_state state = state_of_parent(disk_to_dev(dev->disk)->parent);

	if (state != IOLAT_STATE_RUNNING)
		return state;
	if (dev->kind == IOLAT_KIND_HEAD && !dev->has_usable_path)
		return IOLAT_STATE_NO_PATH;
	if (iolat_dev_is_suspended(dev))
		return IOLAT_STATE_SUSPENDED;
	if (iolat_disk_is_frozen(dev->disk))
		return IOLAT_STATE_FROZEN;
	return blk_queue_quiesced(dev->disk->queue) ? IOLAT_STATE_QUIESCED : IOLAT_STATE_RUNNING;
}

/* The bios that waited complete after the thaw, so the first look after it counts too. */
static void note_missed_waits(struct iolat_dev *dev, u64 now)
{
	bool frozen = dev->kind == IOLAT_KIND_REQUEST && iolat_disk_is_frozen(dev->disk);
	struct iolat_dev *head;

	if (frozen || dev->was_frozen) {
		WRITE_ONCE(dev->missed_waits_at_ns, now);
		rcu_read_lock_sched();
		head = rcu_dereference_sched(dev->head);
		if (head)
			WRITE_ONCE(head->missed_waits_at_ns, now);
		rcu_read_unlock_sched();
	}
	dev->was_frozen = frozen;
}

void iolat_states_update(void)
{
	struct iolat_dev *dev, *head;
	enum iolat_state state;
	unsigned int id;
	u64 now;

	mutex_lock(&states_lock);
	now = ktime_get_ns();
	iolat_for_each_locked_dev(dev, id) {
		if (!rcu_access_pointer(dev->head) || !is_usable_path(disk_to_dev(dev->disk)))
			continue;
		rcu_read_lock_sched();
		head = rcu_dereference_sched(dev->head);
		if (head)
			head->has_usable_path = true;
		rcu_read_unlock_sched();
	}

	iolat_for_each_locked_dev(dev, id) {
		state = iolat_dev_is_live(dev) ? state_of(dev) : IOLAT_STATE_RUNNING;
		if (dev->has_usable_path)
			dev->has_usable_path = false;
		if (state != IOLAT_STATE_RUNNING) {
			if (dev->state == IOLAT_STATE_RUNNING)
				dev->state_since_ns = now;
			WRITE_ONCE(dev->stopped_at_ns, now);
		}
		if (state != dev->state)
			WRITE_ONCE(dev->state, state);
		if (IOLAT_FROZEN_WAITS_ARE_UNSEEN)
			note_missed_waits(dev, now);
	}
	mutex_unlock(&states_lock);
}
