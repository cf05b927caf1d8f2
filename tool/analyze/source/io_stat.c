// SPDX-License-Identifier: GPL-2.0
/*
 * A cgroup's io.stat includes its descendants, even deleted ones. So its own I/O is what its
 * children do not explain. A subtree whose top has not changed need not be read, and neither need
 * the idle children of a cgroup whose active ones explain all of its I/O.
 *
 * The kernel prints no counts for a cgroup that has neither read from a disk nor written to it, but
 * only the disk's number. The discards of such a blank line show in an ancestor alone.
 */
#include <sys/sysmacros.h>

#include "source/machine.h"
#include "source/processes.h"

/* The root counts a discard when it completes, which can be this many readings after it was sent. */
#define DISCARD_LAG 2

/* A cgroup's counts on one disk. */
struct line {
	uint64_t id; /* the disk's number */
	const struct disk *disk; /* its stand-in, once that is needed */
	uint64_t round; /* in which io.stat last had it */
	uint64_t blank_until; /* the last reading in which it may hide discards */
	uint64_t sender_until; /* the last in which it is taken for their sender */
	uint64_t seen[NR_WHO_FIGURES];
	uint64_t grown[NR_WHO_FIGURES]; /* in this reading */
	/* Children are read after their parent, so they can be ahead of it until the next reading. */
	uint64_t of_children[NR_WHO_FIGURES];
};

struct cgroup {
	uint64_t id;
	char *path; /* empty for the root */
	int fd; /* of io.stat */
	int control_fd; /* of cgroup.subtree_control */
	uint64_t round; /* in which its parent's folder last had it */
	bool active; /* it had changed when it was last read, or may be hiding discards */
	char *text; /* of io.stat, as last read */
	struct line *lines;
	size_t nr_lines;
	struct cgroup *children;
	size_t nr_children;
};

static struct cgroup root = { .path = "", .fd = -1, .control_fd = -1 };
static const char *hierarchy; /* its folder */
static uint64_t this_round; /* the number of readings that have begun */

static void cgroup_free(struct cgroup *cgroup)
{
	for (size_t i = 0; i < cgroup->nr_children; i++)
		cgroup_free(&cgroup->children[i]);
	procfile_forget(&cgroup->fd);
	procfile_forget(&cgroup->control_fd);
	free(cgroup->children);
	free(cgroup->lines);
	free(cgroup->text);
	free(cgroup->path);
}

/* The kernel prints these first on a line, and in this order. */
static void parse_counts(struct line *line, const char *text)
{
	static const enum who_figure order[] = { WHO_READ_BYTES, WHO_WRITE_BYTES,   WHO_READS,
						 WHO_WRITES,	 WHO_DISCARD_BYTES, WHO_DISCARDS };
	uint64_t now[NR_WHO_FIGURES] = {};
	bool restarted = false;

	for (size_t i = 0; i < ARRAY_SIZE(order) && (text = strchr(text, '=')); i++)
		while (*++text >= '0' && *text <= '9')
			now[order[i]] = 10 * now[order[i]] + (*text - '0');
	for_each_who_figure(figure, WHO_DISK_FIGURES)
		restarted |= now[figure] < line->seen[figure];
	/* Another disk has taken the number. */
	if (restarted)
		*line = (struct line){ line->id };
	/* The discards that were hidden until now have been counted through an ancestor. */
	if (line->blank_until == UINT64_MAX) {
		line->blank_until = this_round;
		for_each_who_figure(figure, WHO_DISCARD_FIGURES)
			line->seen[figure] = now[figure];
	}
	for_each_who_figure(figure, WHO_DISK_FIGURES) {
		line->grown[figure] = now[figure] - line->seen[figure];
		line->seen[figure] = now[figure];
	}
}

/* Some kernels print no newline after a blank line, so its number precedes the next. */
static void parse_line(struct cgroup *cgroup, char *text)
{
	uint64_t until = this_round > 1 ? this_round + DISCARD_LAG : 0;

	while (*text >= '0' && *text <= '9') {
		unsigned long major = strtoul(text, &text, 10);
		unsigned long minor = strtoul(text + !!*text, &text, 10);
		struct line *line = GET_ID(makedev(major, minor), cgroup->lines, cgroup->nr_lines);

		text += strspn(text, " ");
		if (starts_with(text, "rbytes="))
			parse_counts(line, text);
		else if (line->blank_until != UINT64_MAX)
			*line = (struct line){ line->id, .blank_until = UINT64_MAX,
					       .sender_until = until };
		line->round = this_round;
	}
}

/*
 * Returns whether the file has changed. It is missing where the io controller is off. Unless the
 * cgroup has just been @listed, its path may lead to a successor and must not be opened.
 */
static bool read_lines(struct cgroup *cgroup, bool listed)
{
	char *text = procfile_reread(&cgroup->fd, "%s%s/io.stat", hierarchy, cgroup->path);

	/* If the controller went off and on again, the descriptor is stale and the counts are new. */
	if (!text) {
		cgroup->nr_lines = 0;
		if (listed)
			text = procfile_reread(&cgroup->fd, "%s%s/io.stat", hierarchy,
					       cgroup->path);
	} else if (cgroup->text && !strcmp(text, cgroup->text)) {
		return false;
	}
	free(cgroup->text);
	cgroup->text = xstrdup(text);

	while (text)
		parse_line(cgroup, strsep(&text, "\n"));
	KEEP_IF(line, cgroup->lines, cgroup->nr_lines, line->round == this_round, 0);
	return cgroup->text;
}

static bool children_count_io(struct cgroup *cgroup)
{
	return cgroup_lists_io(procfile_reread(&cgroup->control_fd, "%s%s/cgroup.subtree_control",
					       hierarchy, cgroup->path));
}

static bool is_explained(const struct cgroup *cgroup)
{
	for (size_t i = 0; i < cgroup->nr_lines; i++)
		for_each_who_figure(figure, WHO_DISK_FIGURES)
			if (cgroup->lines[i].grown[figure] > cgroup->lines[i].of_children[figure])
				return false;
	return true;
}

static bool may_hide_sender(const struct cgroup *cgroup)
{
	for (size_t i = 0; i < cgroup->nr_lines; i++)
		if (cgroup->lines[i].sender_until >= this_round)
			return true;
	return false;
}

/* A cgroup that is deleted and created again has a new id, and so starts from nothing. */
static void list_children(struct cgroup *cgroup)
{
	DIR *folder = procfile_list("%s%s", hierarchy, cgroup->path);

	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));) {
		struct cgroup *child;

		if (entry->d_type != DT_DIR || !strcmp(entry->d_name, ".") ||
		    !strcmp(entry->d_name, ".."))
			continue;
		child = GET_ID(entry->d_ino, cgroup->children, cgroup->nr_children);
		if (!child->path)
			*child = (struct cgroup){ child->id,
						  xformat("%s/%s", cgroup->path, entry->d_name), -1,
						  -1 };
		child->round = this_round;
	}
	closedir(folder);
	KEEP_IF(child, cgroup->children, cgroup->nr_children, child->round == this_round,
		cgroup_free(child));
}

/* A setting for a disk gives a cgroup a blank line too, though it has sent nothing. */
static bool has_setting(const struct cgroup *cgroup, dev_t devt)
{
	__autofree char *number = xformat("%u:%u ", major(devt), minor(devt));
	static const char *const names[] = { "max", "latency", "weight", "bfq.weight" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (strstr(procfile_read("%s%s/io.%s", hierarchy, cgroup->path, names[i]) ?: "",
			   number))
			return true;
	return false;
}

/*
 * Whose are the discards that the children of @cgroup do not explain? They are its own if no child
 * has a blank line. They are a child's if its blank line appeared as they began, and no other did.
 * Otherwise the sender is unknown, and this returns NULL.
 */
static const struct cgroup *find_sender(const struct cgroup *cgroup, dev_t devt)
{
	const struct cgroup *sender = cgroup;
	size_t nr_senders = 0;

	for (size_t i = 0; i < cgroup->nr_children; i++) {
		const struct cgroup *child = &cgroup->children[i];
		struct line *line = FIND_ID(devt, child->lines, child->nr_lines);

		if (!line || line->blank_until < this_round)
			continue;
		if (line->sender_until >= this_round && !has_setting(child, devt)) {
			line->sender_until = this_round + DISCARD_LAG;
			sender = nr_senders++ ? NULL : find_sender(child, devt);
		} else if (!nr_senders) {
			sender = NULL;
		}
	}
	return sender;
}

/* Append those @figures of @all, unless they are 0. With no @cgroup, they go to the remainder. */
static void charge(struct who_set *set, const struct cgroup *cgroup, const struct who *all,
		   unsigned int figures)
{
	struct who who = { WHO_CGROUP_DISK, .disk = all->disk,
			   .known = WHO_DISK_FIGURES & (all->known | ~figures) };
	bool any = false;

	for_each_who_figure(figure, figures) {
		who.value[figure] = all->value[figure];
		any |= who.value[figure] != 0;
	}
	if (!any)
		return;
	who.cgroup = cgroup ? xstrdup(*cgroup->path ? cgroup->path : "/") : NULL;
	*APPEND(set->list, set->count) = who;
}

/*
 * The kernel fills the root's file from the disks' own statistics. Those count requests after
 * merging, while cgroups count bios, so only the bytes can be subtracted.
 */
static void take_own(const struct cgroup *cgroup, struct line *line, struct who_set *set)
{
	struct who who = { .known = WHO_DISK_FIGURES };

	if (!*cgroup->path && (line->of_children[WHO_READS] || line->of_children[WHO_WRITES]))
		who.known &= ~WHO_IO_COUNTS;
	if (!*cgroup->path && line->of_children[WHO_DISCARDS])
		who.known &= ~BIT(WHO_DISCARDS);
	for_each_who_figure(figure, ~who.known)
		line->of_children[figure] = 0;
	for_each_who_figure(figure, who.known) {
		uint64_t explained = MIN(line->grown[figure], line->of_children[figure]);

		who.value[figure] = line->grown[figure] - explained;
		line->of_children[figure] -= explained;
	}
	memset(line->grown, 0, sizeof(line->grown));
	if (!set) {
		memset(line->of_children, 0, sizeof(line->of_children));
		return;
	}
	line->disk = line->disk ?: stand_in(NULL, line->id);
	who.disk = line->disk;
	charge(set, cgroup, &who, WHO_STAT_FIGURES);
	if (who.value[WHO_DISCARD_BYTES])
		charge(set, find_sender(cgroup, line->id), &who, WHO_DISCARD_FIGURES);
}

/*
 * A reading with no @set only sets the counts from which the next begins. The root counts I/O when
 * it completes, so its children can change while it does not.
 */
static void visit(struct cgroup *cgroup, struct cgroup *parent, bool listed, struct who_set *set)
{
	bool changed = read_lines(cgroup, listed);
	bool hiding = may_hide_sender(cgroup);

	cgroup->active = changed || hiding;
	if (!cgroup->active && parent)
		return;
	for (size_t i = 0; i < cgroup->nr_children; i++) {
		struct cgroup *child = &cgroup->children[i];

		child->active &= child->fd >= 0;
		if (child->active)
			visit(child, cgroup, false, set);
	}
	if ((!parent || hiding || !is_explained(cgroup)) && children_count_io(cgroup)) {
		list_children(cgroup);
		for (size_t i = 0; i < cgroup->nr_children; i++)
			if (!cgroup->children[i].active)
				visit(&cgroup->children[i], cgroup, true, set);
	}
	for (size_t i = 0; i < cgroup->nr_lines; i++) {
		struct line *line = &cgroup->lines[i];
		struct line *above = parent ? GET_ID(line->id, parent->lines, parent->nr_lines) :
					      NULL;

		if (above)
			for_each_who_figure(figure, WHO_DISK_FIGURES)
				above->of_children[figure] += line->grown[figure];
		take_own(cgroup, line, set);
	}
}

void io_stat_read(const char *folder, struct who_set *set)
{
	static uint64_t
		read_ns; /* when the last reading began, or 0 if it found no io controller */
	struct who_cover cover = { .lacks = BIT(LACKS_IO_STAT) };
	uint64_t before_ns = read_ns, children = 0;

	hierarchy = folder;
	read_ns = 0;
	if (folder && cgroup_lists_io(procfile_read("%s/cgroup.controllers", folder))) {
		read_ns = monotonic_ns();
		this_round++;
		visit(&root, NULL, true, before_ns ? set : NULL);
		cover.span_ns[WHO_CGROUP_DISK] = before_ns ? read_ns - before_ns : 0;
		/* Until the root passes the controller on, it is charged with the I/O of all cgroups. */
		if (!children_count_io(&root))
			number_after(procfile_read("%s/cgroup.stat", folder), "nr_descendants ",
				     &children);
		/* The root of a cgroup namespace has a type, as every cgroup but the host's root does. */
		if (!children && !procfile_read("%s/cgroup.type", folder))
			cover.lacks = 0;
	}
	who_add_cover(set, &cover);
}
