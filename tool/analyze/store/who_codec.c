// SPDX-License-Identifier: GPL-2.0
#include "model/blocked.h"
#include "model/busiest.h"
#include "store/who_codec.h"

/* These follow the types in codec.c, and none may change. docs/recording-format.md lists them. */
#define SECTION_COVER 7
#define SECTION_CGROUP_DISK 8
#define SECTION_CGROUP 9
/*
 * Only earlier releases write this one, with the sums 0 and 1. Its id has the pid, its start in clock
 * ticks since boot, and the uid. Its text is its cgroup's path if known, a newline and its name.
 */
#define SECTION_ONE_PID 10
#define SECTION_PROCESSES 11
#define SECTION_BLOCKED 12
#define SECTION_FILE 13
#define SECTION_REFAULTS 14

#define WHO_VALUE(figure) TAG(MERGE_SUM, figure)
#define WHO_NR_NEW TAG(MERGE_SUM, 31)
#define WHO_NR_AT_ONCE TAG(MERGE_MAX, 0)
#define COVER_SPAN_NS(kind) TAG(MERGE_SUM, kind)
#define COVER_LACKS(lack) TAG(MERGE_MAX, lack)

/* The numbers in the id of a section of cgroups or of blocked tasks, and in that of processes. */
enum { ID_DEVICE, ID_KNOWN, ID_WAIT };
enum { ID_PID, ID_PPID, ID_UID };
/* In SECTION_PROCESSES, the uid shares its number with the mask of known figures. */
#define UID_SHIFT 16

/* A role has a line of its own before the cgroup. Its mark cannot begin a path. */
#define ROLE_MARK ":"

static char *with_role(const struct who *who, char *names)
{
	__autofree char *rest = who->role ? names : NULL;

	return rest ? xformat(ROLE_MARK "%s\n%s", who->role, rest) : names;
}

/* Returns a copy of the role, or NULL, and moves @names past it. */
static char *take_role(char **names)
{
	const char *line = *names && starts_with(*names, ROLE_MARK) ? strsep(names, "\n") : NULL;

	return line && line[1] ? xstrdup(line + 1) : NULL;
}

/* The sampler has escaped the newlines of all but the file. */
static char *blocked_names(const struct who *who)
{
	return with_role(who, xformat("%s\n%s\n%s\n%s\n%s\n%s", who->cgroup ?: "", who->comm ?: "",
				      who->call ?: "", who->function ?: "", who->mount ?: "",
				      who->file ?: ""));
}

static char *process_names(const struct who *who)
{
	const char *parent = who->parent && !strchr(who->parent, '\n') ? who->parent : "";

	return with_role(who, xformat("%s\n%s\n%s", who->cgroup ?: "", parent, who->comm));
}

/* The caller frees the name. A newline ends each of its parts but the last, which may hold more. */
static struct section_id id_of(const struct who *who, uint64_t device)
{
	if (who->kind >= WHO_BLOCKED)
		return (struct section_id){ SECTION_BLOCKED + who->kind - WHO_BLOCKED,
					    { device, who->known, who->wait },
					    who_is_rest(who) ? NULL : blocked_names(who) };
	if (who->kind != WHO_PROCESS)
		return (struct section_id){ SECTION_CGROUP_DISK + who->kind,
					    { device, who->known },
					    xstrdup(who->cgroup) };
	return (struct section_id){ SECTION_PROCESSES,
				    { who->pid, who->ppid,
				      (uint64_t)who->uid << UID_SHIFT | who->known },
				    who->comm ? process_names(who) : NULL };
}

void who_to_section(struct sections *sections, const struct who *who, uint64_t device)
{
	struct section_id id = id_of(who, device);
	struct section *section = sections_get(sections, &id);

	free(id.name);
	for_each_who_figure(figure, ~0U)
		section_add(section, &(struct field){ WHO_VALUE(figure), who->value[figure] });
	section_add(section, &(struct field){ WHO_NR_NEW, who->nr_new });
	section_add(section, &(struct field){ WHO_NR_AT_ONCE, who->nr_at_once });
}

static bool processes_from_id(const struct section_id *id, struct who *who)
{
	__autofree char *names = xstrdup(id->name);
	bool old = id->type == SECTION_ONE_PID;
	uint64_t uid = id->numbers[ID_UID] >> (old ? 0 : UID_SHIFT);
	uint64_t ppid = old ? 0 : id->numbers[ID_PPID];
	char *comm = names;
	__autofree char *role = take_role(&comm);
	const char *cgroup = strsep(&comm, "\n");
	const char *parent = old ? "" : strsep(&comm, "\n");

	if ((id->numbers[ID_PID] | ppid | uid) > UINT32_MAX ||
	    (!comm && (names || id->numbers[ID_PID])))
		return false;
	*who = (struct who){ WHO_PROCESS, .pid = id->numbers[ID_PID], .uid = uid, .ppid = ppid,
			     .known = old ? ~BIT(WHO_CANCELLED_BYTES) : id->numbers[ID_UID] };
	if (comm) {
		who->comm = xstrdup(comm);
		who->role = xstrdup(role);
		who->cgroup = cgroup && *cgroup ? xstrdup(cgroup) : NULL;
		who->parent = parent && *parent ? xstrdup(parent) : NULL;
	}
	return true;
}

static struct who blocked_from_id(const struct section_id *id)
{
	struct who who = { WHO_BLOCKED + id->type - SECTION_BLOCKED, .wait = id->numbers[ID_WAIT],
			   .known = id->numbers[ID_KNOWN] };
	char **fields[] = { &who.cgroup, &who.comm, &who.call, &who.function, &who.mount };
	__autofree char *names = xstrdup(id->name);
	char *rest = names;

	who.role = take_role(&rest);
	for (size_t i = 0; rest && i < ARRAY_SIZE(fields); i++) {
		const char *name = strsep(&rest, "\n");

		/* A process can have an empty name. */
		if (*name || (fields[i] == &who.comm && who.kind != WHO_REFAULTS))
			*fields[i] = xstrdup(name);
	}
	who.file = rest && *rest ? xstrdup(rest) : NULL;
	return who;
}

bool who_from_section(struct section *section, struct who *who, uint64_t *device)
{
	const struct section_id *id = &section->id;

	if (id->type == SECTION_CGROUP_DISK || id->type == SECTION_CGROUP)
		*who = (struct who){ id->type - SECTION_CGROUP_DISK, .cgroup = xstrdup(id->name),
				     .known = id->numbers[ID_KNOWN] };
	else if (id->type >= SECTION_BLOCKED && id->type <= SECTION_REFAULTS &&
		 id->numbers[ID_WAIT] < NR_WAITS)
		*who = blocked_from_id(id);
	else if ((id->type != SECTION_ONE_PID && id->type != SECTION_PROCESSES) ||
		 !processes_from_id(id, who))
		return false;
	*device = who->kind == WHO_PROCESS || who->kind == WHO_CGROUP ? 0 : id->numbers[ID_DEVICE];
	who->known &= who_figures(who->kind);
	for_each_who_figure(figure, who_figures(who->kind))
		who->value[figure] = section_take(section, WHO_VALUE(figure)).value;
	who->nr_new = section_take(section, WHO_NR_NEW).value;
	who->nr_at_once = section_take(section, WHO_NR_AT_ONCE).value;
	return true;
}

void cover_to_section(struct sections *sections, const struct who_cover *cover)
{
	struct section *section = sections_get(sections, &(struct section_id){ SECTION_COVER });

	for (size_t kind = 0; kind < NR_WHO_KINDS; kind++)
		section_add(section, &(struct field){ COVER_SPAN_NS(kind), cover->span_ns[kind] });
	for_each_member(enum who_lack, lack, cover->lacks, NR_WHO_LACKS)
		section_add(section, &(struct field){ COVER_LACKS(lack), 1 });
}

bool cover_from_section(struct section *section, struct who_cover *cover)
{
	if (section->id.type != SECTION_COVER)
		return false;
	*cover = (struct who_cover){};
	for (size_t kind = 0; kind < NR_WHO_KINDS; kind++)
		cover->span_ns[kind] = section_take(section, COVER_SPAN_NS(kind)).value;
	for_each_member(enum who_lack, lack, ~0U, NR_WHO_LACKS)
		cover->lacks |= section_take(section, COVER_LACKS(lack)).value ? BIT(lack) : 0;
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
