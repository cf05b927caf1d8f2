// SPDX-License-Identifier: GPL-2.0
/* Single I/Os: iolat slow. */
#include <limits.h>

#include "view/json.h"
#include "view/report.h"

static const struct {
	unsigned int bit;
	char letter; /* blktrace's, where that has one */
	const char *name;
} flags[] = {
	{ IOLAT_IO_SYNC, 'S', "sync" },	      { IOLAT_IO_META, 'M', "metadata" },
	{ IOLAT_IO_FUA, 'F', "fua" },	      { IOLAT_IO_READAHEAD, 'A', "readahead" },
	{ IOLAT_IO_LIMITED, 'L', "limited" },
};

/* The columns of each table, by the titles in put_io(). */
static const char stuck_layout[] = "device op flags sector size age disk";
static const char *const layouts[IOLAT_NR_RINGS] = {
	[IOLAT_RING_TOTAL] =
		"time device op flags sector size total disk err cpu pid comm file cgroup",
	[IOLAT_RING_FULL] =
		"time device op flags sector size full admit total err pid comm file cgroup",
	[IOLAT_RING_FSYNC] = "time device op total err pid uid comm file cgroup",
};

/* Scripts rely on the places of the fields, so every outlier has them all. New ones go last. */
static const char scripted_layout[] =
	"time device op flags sector size total disk err cpu cgroup dropped admit pid uid comm inode file";

/* In local time. Scripts always get the date and never an offset; people get what they need. */
static void put_time(struct table *table, uint64_t ns)
{
	bool scripted = table->view->style.scripted;
	bool today = !strcmp(format_when("%F", ns).text, format_when("%F", realtime_ns()).text);

	__autofree char *format = xformat("%s.%03" PRIu64, scripted || !today ? "%F %T" : "%T",
					  ns % NSEC_PER_SEC / NSEC_PER_MSEC);

	TABLE_PUT(table, "time", 12,
		  TEXT((scripted ? format_when : format_clock)(format, ns).text));
}

/* Returns NULL if @set is empty, and otherwise the zeroed buffer @letters. */
static const char *spell_flags(unsigned int set, char *letters)
{
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		if (set & flags[i].bit)
			letters[strlen(letters)] = flags[i].letter;
	return *letters ? letters : NULL;
}

/* An older C library has no names for errors, so there they are shown by their numbers. */
#if !__GLIBC_PREREQ(2, 32)
#define strerrorname_np(error) ((void)(error), NULL)
#endif

/* Put the I/O into a row of @table, or if that is NULL into @object. */
static void put_io(const struct io *io, struct table *table, json_object *object)
{
	/* People see an error by its name, such as ENOSPC. */
	bool named = table && !table->view->style.scripted && io->error && io->error <= INT_MAX;
	unsigned int lacks = table ? ~table->view->names : 0;
	__autofree char *gone = xformat("(cgroup %" PRIu64 ")", io->cgroup_id);
	struct container container = container_of_cgroup(io->cgroup);
	bool titled = *container.title && table && !table->view->style.scripted;
	const char *cgroup = titled ? container.title : io->cgroup ?: gone;
	char letters[ARRAY_SIZE(flags) + 1] = {};
	const struct table_cell cells[] = {
		{ NULL, 0, TEXT(io->disk), "device" },
		{ "device", 7, TEXT(io->label), "name" },
		{ "op", 5, TEXT(op_table[io->op].name), "op" },
		{ "flags", 0, TEXT(spell_flags(io->flags, letters)), "flags" },
		{ "sector", 10, VALUE(AS_INTEGER, io->sector), "sector" },
		{ "size", 5, VALUE_IF(io->op != IOLAT_OP_FSYNC, AS_BYTES, io->bytes), "bytes" },
		{ "full", 6, VALUE(AS_TIME, io_full_ns(io)) },
		{ "total", 6, VALUE(AS_TIME, io->total_ns), "total_ns" },
		{ "age", 6, VALUE(AS_TIME, io->total_ns) },
		{ "disk", 6, VALUE(AS_TIME, io->disk_ns), "disk_ns" },
		{ "err", 0,
		  VALUE(AS_INTEGER, io->error,
			.text = named ? strerrorname_np((int)io->error) : NULL),
		  "error" },
		{ "cpu", 0, VALUE(AS_INTEGER, io->cpu), "cpu" },
		{ "cgroup", 0, TEXT(io->cgroup_id == IO_UNKNOWN ? NULL : cgroup) },
		{ NULL, 0, TEXT(io->cgroup), "cgroup" },
		{ NULL, 0, VALUE(AS_INTEGER, io->cgroup_id), "cgroup_id" },
		{ "dropped", 0, VALUE(AS_INTEGER, io->dropped), "dropped" },
		{ "admit", 6, VALUE(AS_TIME, io->admit_ns), "admit_ns" },
		{ "pid", 7, VALUE(AS_INTEGER, io->pid), "pid", .hidden = lacks & NAMES_COMM },
		{ "comm", 8, TEXT(io->comm), "comm", .hidden = lacks & NAMES_COMM },
		{ "uid", 0, VALUE(AS_INTEGER, io->uid), "uid" },
		{ "file", 0, TEXT(io->file), "file", .hidden = lacks & NAMES_FILE },
		{ "inode", 0, VALUE(AS_INTEGER, io->inode), "inode" },
	};

	if (table)
		put_time(table, io->time_ns);
	else
		json_add_time(object, "time", io->time_ns);
	for (size_t i = 0; i < ARRAY_SIZE(cells); i++)
		table ? table_put(table, &cells[i]) : json_add_cell(object, &cells[i]);
}

struct json_object *json_of_io(const struct io *io)
{
	struct json_object *object = must(json_object_new_object()), *names;

	put_io(io, NULL, object);
	json_add_container(object, io->cgroup);
	/* The names of the flags take the place of their letters. */
	names = json_add(object, "flags", json_object_new_array());
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		if (io->flags & flags[i].bit)
			json_add_text(names, NULL, flags[i].name);
	return object;
}

/* The columns of a process or a file appear with the first I/O that has one, under a new header. */
static void look_for_names(struct view *view, const struct io_list *list, enum iolat_ring ring)
{
	unsigned int found = view->style.scripted || ring == IOLAT_RING_FSYNC ? ~0U : 0;

	for (size_t i = 0; i < list->count; i++)
		found |= !!list->ios[i].comm * NAMES_COMM | !!list->ios[i].file * NAMES_FILE;
	if (found & ~view->names) {
		view->names |= found;
		view->header_printed = false;
		memset(view->widths, 0, sizeof(view->widths));
	}
}

static void print_table(struct view *view, const struct io_list *list, const char *layout)
{
	struct table table = { view, .repeats = true, layout };

	put_io(&(struct io){}, &table, NULL);
	for (size_t i = 0; i < list->count; i++) {
		table_row(&table, list->ios[i].error && list->ios[i].error != IO_UNKNOWN);
		put_io(&list->ios[i], &table, NULL);
	}
	table_print(&table);
}

static const char *words_for_none(const struct io_list *list, enum io_listing listing,
				  enum iolat_ring ring)
{
	if (ring == IOLAT_RING_FSYNC)
		return "No fsync has been slower than its threshold; 'iolat threshold' shows those.";
	if (listing != LIST_STUCK)
		return "No I/O has been slower than its threshold; 'iolat threshold' shows those.";
	return list->nr_unknown ? "No stuck I/O was found, but not every device can tell." :
				  "No I/O is stuck.";
}

void view_ios(struct view *view, const struct io_list *list, enum io_listing listing,
	      enum iolat_ring ring)
{
	const char *layout = view->style.scripted ? scripted_layout : layouts[ring];

	if (view->style.json) {
		for (size_t i = 0; i < list->count; i++)
			json_print(json_of_io(&list->ios[i]), view->out);
		view_unknown(view, list->unknown, list->nr_unknown, true);
		return;
	}

	look_for_names(view, list, ring);
	if (list->count || listing == LIST_STREAM || view->header_printed)
		print_table(view, list, listing == LIST_STUCK ? stuck_layout : layout);
	else if (!view->style.scripted)
		fprintf(view->out, "%s\n", words_for_none(list, listing, ring));
	view_unknown(view, list->unknown, list->nr_unknown, true);

	for (size_t i = 0; i < list->count && !view->style.scripted; i++)
		if (list->ios[i].dropped)
			view_remark(view, list->ios[i].label,
				    "%" PRIu64 " more outliers were counted but dropped",
				    list->ios[i].dropped);
}
