// SPDX-License-Identifier: GPL-2.0
/* The cgroups and processes of an interval as sections of the host's sample, and back. */
#include "model/blocked.h"
#include "store/codec.h"

/* The numbers in the id of a section of cgroups or of blocked tasks, and in that of processes. */
enum { ID_DEVICE, ID_KNOWN, ID_WAIT };
enum { ID_PID, ID_PPID, ID_UID };
/* For processes, the uid shares its number with the mask of known figures. */
#define UID_SHIFT 16

/*
 * Only earlier releases write this type, with the sums 0 and 1. Its id has the pid, its start in clock
 * ticks since boot, and the uid. Its text is its cgroup's path if known, a newline and its name.
 */
#define SECTION_ONE_PID 10

/* A role has a line of its own before the cgroup. Its mark cannot begin a path. */
#define ROLE_MARK ":"

static const size_t of_a_cgroup[] = { WHO_AT(cgroup), 0 };
static const size_t of_a_pid[] = { WHO_AT(cgroup), WHO_AT(comm), 0 };
static const size_t of_processes[] = { WHO_AT(cgroup), WHO_AT(parent), WHO_AT(comm), 0 };
static const size_t of_a_wait[] = {
	WHO_AT(cgroup), WHO_AT(comm), WHO_AT(call), WHO_AT(function), WHO_AT(mount), WHO_AT(file), 0
};

/*
 * The types from FIRST_WHO_SECTION on, so none may move. Each has the names that are the lines of its
 * text, up to a 0. Only the last name may hold newlines. docs/recording-format.md lists them.
 */
static const struct {
	enum who_kind kind;
	const size_t *lines;
} layouts[] = {
	{ WHO_CGROUP_DISK, of_a_cgroup }, { WHO_CGROUP, of_a_cgroup },
	{ WHO_PROCESS, of_a_pid }, /* SECTION_ONE_PID */
	{ WHO_PROCESS, of_processes },	  { WHO_BLOCKED, of_a_wait },
	{ WHO_FILE, of_a_wait },	  { WHO_REFAULTS, of_a_wait },
};

/* The caller frees the name, which a remainder lacks. */
static struct section_id id_of(const struct who *who, uint64_t device)
{
	size_t layout = who->kind + (who->kind >= WHO_PROCESS);
	struct section_id id = { FIRST_WHO_SECTION + layout, { device, who->known, who->wait } };

	if (who->kind == WHO_PROCESS)
		id = (struct section_id){ id.type,
					  { who->pid, who->ppid,
					    (uint64_t)who->uid << UID_SHIFT | who->known } };
	if (who_is_rest(who))
		return id;
	if (who->role)
		text_append(&id.name, ROLE_MARK "%s\n", who->role);
	for (const size_t *line = layouts[layout].lines; *line; line++) {
		const char *name = who_name(who, *line) ?: "";

		if (line[1])
			text_append(&id.name, "%s\n", strchr(name, '\n') ? "" : name);
		else
			text_append(&id.name, "%s", name);
	}
	return id;
}

static void take_names(struct who *who, const size_t *line, const char *text)
{
	__autofree char *copy = xstrdup(text);
	char *rest = copy;

	if (line[1] && rest && starts_with(rest, ROLE_MARK)) {
		const char *role = strsep(&rest, "\n") + strlen(ROLE_MARK);

		who->role = *role ? xstrdup(role) : NULL;
	}
	for (; rest && *line; line++) {
		const char *name = line[1] ? strsep(&rest, "\n") : rest;

		/* A process can have an empty name. */
		if (*name || (*line == WHO_AT(comm) && who->kind != WHO_REFAULTS))
			who_name(who, *line) = xstrdup(name);
	}
}

static void code_figures(struct coder *c, struct who *who, unsigned int figures)
{
	for_each_who_figure(figure, figures)
		CODE(c, TAG(MERGE_SUM, figure), who->value[figure]);
	CODE(c, TAG(MERGE_SUM, 31), who->nr_new);
	CODE(c, TAG(MERGE_MAX, 0), who->nr_at_once);
}

void who_to_section(struct sections *sections, const struct who *who, uint64_t device)
{
	struct section_id id = id_of(who, device);

	code_figures(&(struct coder){ .section = sections_get(sections, &id) }, (struct who *)who,
		     ~0U);
	free(id.name);
}

/* Returns false if a number is out of range, or if the text ends too soon. */
static bool take_process(const struct section_id *id, struct who *who)
{
	bool old = id->type == SECTION_ONE_PID;
	uint64_t pid = id->numbers[ID_PID], ppid = old ? 0 : id->numbers[ID_PPID];
	uint64_t uid = id->numbers[ID_UID] >> (old ? 0 : UID_SHIFT);

	who->pid = pid;
	who->ppid = ppid;
	who->uid = uid;
	who->known = old ? ~BIT(WHO_CANCELLED_BYTES) : id->numbers[ID_UID];
	return (pid | ppid | uid) <= UINT32_MAX && (who->comm || (!id->name && !pid));
}

bool who_from_section(struct section *section, struct who *who, uint64_t *device)
{
	const struct section_id *id = &section->id;
	uint64_t layout = id->type - FIRST_WHO_SECTION;
	struct who found = { .known = id->numbers[ID_KNOWN] };

	if (layout >= ARRAY_SIZE(layouts))
		return false;
	found.kind = layouts[layout].kind;
	found.wait = found.kind >= WHO_BLOCKED ? MIN(id->numbers[ID_WAIT], NR_WAITS) : 0;
	take_names(&found, layouts[layout].lines, id->name);
	if (found.wait == NR_WAITS || (found.kind == WHO_PROCESS && !take_process(id, &found))) {
		who_free(&found);
		return false;
	}
	found.known &= who_figures(found.kind);
	code_figures(&(struct coder){ .taking = true, .section = section }, &found,
		     who_figures(found.kind));
	*device = found.kind == WHO_PROCESS || found.kind == WHO_CGROUP ? 0 :
									  id->numbers[ID_DEVICE];
	*who = found;
	return true;
}

/* Each section moves to the id of the entry that it has become a part of, with all of its fields. */
void sections_keep_busiest(struct sections *sections, size_t processes)
{
	/* An entry that stays zeroed is of a section of another type. */
	__autofree struct who *entries = must(calloc(sections->count + 1, sizeof(*entries)));
	/* The choice only tells disks apart, so these stand for the devices, which come in order. */
	__autofree struct disk *disks = must(calloc(sections->count + 1, sizeof(*disks)));
	uint64_t device, last_device = 0;
	struct who_set all = {}, busiest;
	struct sections kept = {};
	size_t disk = 0;

	for (size_t i = 0; i < sections->count; i++) {
		if (!who_from_section(&sections->list[i], &entries[i], &device))
			continue;
		disk += device != last_device;
		last_device = device;
		disks[disk].index = disk;
		entries[i].disk = &disks[disk];
		who_add(&all, &entries[i]);
	}
	busiest = busiest_of(&all, processes);
	for (size_t i = 0; i < sections->count; i++) {
		const struct who *sum = entries[i].disk ? who_find(&busiest, &entries[i]) : NULL;
		struct who rest = who_as_rest(&entries[i]);
		struct section one = sections->list[i];

		if (entries[i].kind == WHO_PROCESS)
			one.id = id_of(sum ?: &rest, 0);
		else if (entries[i].disk && !sum)
			one.id.name = NULL;
		sections_add(&kept, &(struct sections){ &one, 1 });
		if (entries[i].kind == WHO_PROCESS)
			free(one.id.name);
		who_free(&entries[i]);
	}
	who_set_free(&all);
	who_set_free(&busiest);
	sections_free(sections);
	*sections = kept;
}
