// SPDX-License-Identifier: GPL-2.0
#include "view/findings.h"
#include "view/page.h"

/* tool.mk builds the template from the files in page/. */
extern const char page_template[];
asm(".pushsection .rodata; page_template: .incbin \"build/page.html\"; .byte 0; .popsection");

#define DATA_MARK "@DATA@"
#define MAX_OUTLIERS 1000 /* of each ring */
#define MAX_MESSAGES 500

static void add_time(json_object *object, const char *key, uint64_t ns)
{
	json_add_number(object, key, PAGE_TIME(ns));
}

static void add_range(json_object *object, uint64_t start_ns, uint64_t end_ns)
{
	add_time(object, "start", start_ns);
	add_time(object, "end", end_ns);
}

/* The scripts know ops, phases, states and buckets only from these. */
static void add_constants(json_object *data)
{
	json_object *list = json_add(data, "ops", json_object_new_array());

	json_add_text(data, "version", IOLAT_VERSION);
	for_each_op(op, ALL_OPS)
		json_add_text(list, NULL, op_table[op].name);
	list = json_add(data, "opPlurals", json_object_new_array());
	for_each_op(op, ALL_OPS)
		json_add_text(list, NULL, op_table[op].plural);
	json_add_number(data, "blockOps", BLOCK_OPS);
	list = json_add(data, "phases", json_object_new_array());
	for_each_phase(phase, ALL_PHASES)
		json_add_text(list, NULL, phase_table[phase].name);
	json_add_number(data, "waitPhases", WAIT_PHASES);
	list = json_add(data, "states", json_object_new_array());
	for (int state = 0; state < NR_ALL_STATES; state++)
		json_add_text(list, NULL, state_table[state].words);
	list = json_add(data, "bucketStarts", json_object_new_array());
	for (unsigned int bucket = 0; bucket <= IOLAT_TIME_BUCKETS; bucket++)
		json_add_number(list, NULL, iolat_bucket_first_ns(bucket));
}

/*
 * The findings as "iolat why -j" has them, each with the place on the page that it leads to. A disk
 * that one touches gets a lane even if it was not selected, such as one beneath a selected volume.
 */
static void add_findings(struct page *page)
{
	json_object *why = json_add(page->data, "why", json_of_findings(page->findings));

	page->finding_list = json_object_object_get(why, "findings");
	for (size_t i = 0; i < page->findings->count; i++) {
		const struct finding *finding = &page->findings->list[i];
		json_object *object = json_object_array_get_idx(page->finding_list, i), *touched;

		add_range(object, finding->start_ns, finding->end_ns);
		add_range(json_add(object, "figures", json_object_new_object()),
			  finding->figures_start_ns, finding->figures_end_ns);
		add_time(object, "worst", finding->worst_at_ns);
		touched = json_add(object, "touched", json_object_new_array());
		for_each_disk(disk, &finding->touched) {
			json_add_number(touched, NULL, disk->index);
			page->packer.has_lane[disk->index] = true;
		}
	}
}

/* If there are too many, every second, third and so on is kept. */
static void add_messages(struct page *page, const struct facts *all, const struct interval *whole)
{
	__autofree const struct fact **shown = NULL;
	json_object *list = json_add(page->data, "messages", json_object_new_array());
	size_t count = 0;

	for_each_item(fact, all->list, all->count)
		if (fact->count && fact_is_in(fact, whole->start_ns, whole->end_ns) &&
		    (!fact->disk || page->packer.has_lane[fact->disk->index]))
			*APPEND(shown, count) = fact;
	for (size_t i = 0; i < count; i += (count + MAX_MESSAGES - 1) / MAX_MESSAGES)
		json_add_message(list, shown[i]);
	json_add_number(page->data, "nrMessages", count);
	json_add_number(page->data, "nrQuoted", QUOTED_MESSAGES);
}

/* The disks that are selected in @tops are drawn together. */
static void add_device(json_object *devices, const struct page *page, const struct selection *tops,
		       const struct sample *sample)
{
	json_object *object = json_add(devices, NULL, json_object_new_object()), *list;
	const struct disk *disk = sample->disk;

	json_add_number(object, "id", disk->index);
	json_add_text(object, "name", disk->label);
	json_add_text(object, "device", disk->name);
	json_add_number(object, "host", page_host_number(&page->packer, disk->host));
	json_add_text(object, "model", disk->identity.model);
	json_add_text(object, "serial", disk->identity.serial);
	json_add_mounts(object, disk, tops->interval->start_ns, tops->interval->end_ns);
	json_add_bool(object, "top", selection_has(tops, disk));
	json_add_bool(object, "leaf", !disk->nr_lower);
	list = json_add(object, "beneath", json_object_new_array());
	for_each_disk(lower, &node_of(&tops->topology, disk)->beneath)
		if (page->packer.has_lane[lower->index])
			json_add_number(list, NULL, lower->index);
	list = json_add(object, "thresholds", json_object_new_array());
	for_each_op(op, ALL_OPS)
		json_add_number(list, NULL, sample->op[op].threshold_ns);
}

void page_start(struct page *page, const struct selection *disks, const struct source *source,
		const struct findings *findings)
{
	const struct interval *whole = disks->interval;
	struct selection tops = selection_of(whole, source);
	json_object *data = must(json_object_new_object()), *devices;

	*page = (struct page){ .findings = findings, .data = data };
	page_packer_start(&page->packer, disks, data);
	add_constants(data);
	json_add(data, "utcOffset", json_object_new_int64(utc_offset(whole->start_ns)));
	add_findings(page);
	add_messages(page, &source->catalog->facts[FACT_MESSAGE], whole);
	stack_select_layer(&tops, false);
	devices = json_add(data, "devices", json_object_new_array());
	for (size_t i = 0; i < whole->nr_samples; i++)
		if (page->packer.has_lane[whole->samples[i].disk->index])
			add_device(devices, page, &tops, &whole->samples[i]);
	selection_free(&tops);
	page->losses = json_add(data, "damaged", json_object_new_array());
	page->columns = json_add(data, "columns", json_object_new_array());
}

size_t page_add_column(struct page *page, const struct interval *interval)
{
	return page_pack(&page->packer, interval, page->columns, NULL);
}

size_t page_add_baseline(struct page *page, size_t finding, const struct interval *interval)
{
	return page_pack(&page->packer, interval,
			 json_object_array_get_idx(page->finding_list, finding), "baselineColumn");
}

void page_add_outliers(struct io_list *list, void *page)
{
	struct io_list *kept = ((struct page *)page)->outliers;

	for (size_t i = 0; i < list->count; i++) {
		struct io_list *own = &kept[list->ios[i].ring];

		*APPEND(own->ios, own->count) = io_copy(&list->ios[i]);
	}
	for_each_ring(ring, ALL_RINGS) {
		io_list_sort_by_time(&kept[ring]);
		while (kept[ring].count > MAX_OUTLIERS)
			io_free(&kept[ring].ios[--kept[ring].count]);
	}
}

void page_add_loss(uint64_t from_ns, uint64_t to_ns, void *page)
{
	json_object *loss = json_add(((struct page *)page)->losses, NULL, json_object_new_object());

	add_range(loss, from_ns, to_ns);
}

void page_finish(struct page *page, FILE *out)
{
	static const char *const ring_names[IOLAT_NR_RINGS] = { [IOLAT_RING_TOTAL] = "total",
								[IOLAT_RING_FULL] = "full",
								[IOLAT_RING_FSYNC] = "fsync" };
	json_object *rings = json_add(page->data, "outliers", json_object_new_object());
	const char *mark = strstr(page_template, DATA_MARK);

	add_time(page->data, "step", page->step_ns);
	for_each_ring(ring, ALL_RINGS) {
		json_object *list = json_add(rings, ring_names[ring], json_object_new_array());

		for (size_t i = 0; i < page->outliers[ring].count; i++)
			json_add(list, NULL, json_of_io(&page->outliers[ring].ios[i]));
		io_list_free(&page->outliers[ring]);
	}

	fwrite(page_template, 1, mark - page_template, out);
	/* Escape every <, so that no name can close the script element that holds the data. */
	for (const char *c = json_text(json_printable(page->data)); *c; c++) {
		if (*c == '<')
			fputs("\\u003c", out);
		else
			fputc_unlocked(*c, out);
	}
	fputs(mark + strlen(DATA_MARK), out);
	json_object_put(page->data);
	page_packer_free(&page->packer);
}
