// SPDX-License-Identifier: GPL-2.0
#include "view/page.h"

/* tool.mk builds the template from the files in page/. */
extern const char page_template[];
asm(".pushsection .rodata; page_template: .incbin \"build/page.html\"; .byte 0; .popsection");

#define DATA_MARK "@DATA@"
#define MAX_OUTLIERS 1000 /* of each ring */
#define MAX_MESSAGES 500

static void add_range(json_object *object, uint64_t start_ns, uint64_t end_ns)
{
	json_add_time(object, "from", start_ns);
	json_add_time(object, "to", end_ns);
}

/* The scripts know ops, phases, states and buckets only from these. */
static void add_constants(json_object *data)
{
	json_object *ops = json_add(data, "ops", json_object_new_object());
	json_object *phases = json_add(data, "phases", json_object_new_array());
	json_object *states = json_add(data, "states", json_object_new_array());
	json_object *buckets = json_add(data, "bucketStarts", json_object_new_array());

	for_each_op(op, ALL_OPS)
		json_add_text(ops, op_table[op].name, op_table[op].plural);
	for_each_phase(phase, ALL_PHASES)
		json_add_text(phases, NULL, phase_table[phase].name);
	for (int state = 0; state < NR_ALL_STATES; state++)
		json_add_text(states, NULL, state_table[state].words);
	for (unsigned int bucket = 0; bucket <= IOLAT_TIME_BUCKETS; bucket++)
		json_add_number(buckets, NULL, iolat_bucket_first_ns(bucket));
	json_add_text(data, "version", IOLAT_VERSION);
	json_add_number(data, "blockOps", BLOCK_OPS);
	json_add_number(data, "waitPhases", WAIT_PHASES);
	json_add_number(data, "nrQuoted", QUOTED_MESSAGES);
}

/* A selected disk has a lane unless it is idle. Its host is on the page either way. */
static void add_hosts(struct page *page, const struct interval *whole)
{
	json_object *hosts = json_add(page->data, "hosts", json_object_new_array());

	for_each_item(sample, whole->samples, whole->nr_samples) {
		const struct entry *entry = selection_find(page->disks, sample->disk->name);

		if (!entry->selected)
			continue;
		page->has_lane[entry->disk->index] =
			entry->named ||
			!sample_is_idle(entry->sample, ALL_OPS | STUCK_BIT | STATE_BIT);
		if (page_host_number(page, entry->disk->host) == page->nr_hosts) {
			*APPEND(page->hosts, page->nr_hosts) = entry->disk;
			json_add_text(hosts, NULL, entry->disk->host);
		}
	}
}

/*
 * The findings as "iolat why -j" has them, each with the place on the page that it leads to. A disk
 * that one touches gets a lane even if it was not selected, such as one beneath a selected volume.
 */
static void add_findings(struct page *page, const struct findings *findings)
{
	json_object *why = json_add(page->data, "why", json_of_findings(findings));

	page->findings = json_object_object_get(why, "findings");
	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *finding = &findings->list[i];
		json_object *object = json_object_array_get_idx(page->findings, i), *touched;

		add_range(json_add(object, "figures", json_object_new_object()),
			  finding->figures_start_ns, finding->figures_end_ns);
		json_add_number(object, "worst", PAGE_TIME(finding->worst_at_ns));
		touched = json_add(object, "touched", json_object_new_array());
		for_each_disk(disk, &finding->touched) {
			json_add_number(touched, NULL, disk->index);
			page->has_lane[disk->index] = true;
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
		    (!fact->disk || page->has_lane[fact->disk->index]))
			*APPEND(shown, count) = fact;
	for (size_t i = 0; i < count; i += (count + MAX_MESSAGES - 1) / MAX_MESSAGES)
		json_add_message(list, shown[i]);
	json_add_number(page->data, "nrMessages", count);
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
	json_add_number(object, "host", page_host_number(page, disk->host));
	json_add_text(object, "model", disk->identity.model);
	json_add_text(object, "serial", disk->identity.serial);
	json_add_mounts(object, disk, tops->interval->start_ns, tops->interval->end_ns);
	json_add_bool(object, "top", selection_has(tops, disk));
	json_add_bool(object, "leaf", !disk->nr_lower);
	list = json_add(object, "beneath", json_object_new_array());
	for_each_disk(lower, &node_of(&tops->topology, disk)->beneath)
		if (page->has_lane[lower->index])
			json_add_number(list, NULL, lower->index);
	list = json_add(object, "thresholds", json_object_new_array());
	for_each_op(op, ALL_OPS)
		json_add_number(list, NULL, sample->op[op].threshold_ns);
}

struct page page_of(const struct selection *disks, const struct source *source,
		    const struct findings *findings)
{
	const struct interval *whole = disks->interval;
	struct selection tops = selection_of(whole, source);
	json_object *data = must(json_object_new_object());
	json_object *devices = json_add(data, "devices", json_object_new_array());
	struct page page = {
		.disks = disks,
		.has_lane = must(calloc(disks->topology.nr_nodes + 1, sizeof(bool))),
		.data = data,
		.columns = json_add(data, "columns", json_object_new_array()),
		.records = json_add(data, "records", json_object_new_object()),
		.owners = json_add(data, "owners", json_object_new_array()),
		.owner_numbers = must(json_object_new_object()),
	};

	add_constants(data);
	json_add(data, "utcOffset", json_object_new_int64(utc_offset(whole->start_ns)));
	add_hosts(&page, whole);
	add_findings(&page, findings);
	add_messages(&page, &source->catalog->facts[FACT_MESSAGE], whole);
	stack_select_layer(&tops, false);
	for_each_item(sample, whole->samples, whole->nr_samples)
		if (page.has_lane[sample->disk->index])
			add_device(devices, &page, &tops, sample);
	selection_free(&tops);
	return page;
}

static void keep_slowest(struct io_list *list, void *page)
{
	struct io_list *kept = ((struct page *)page)->outliers;

	for_each_item(io, list->ios, list->count)
		*APPEND(kept[io->ring].ios, kept[io->ring].count) = io_copy(io);
	for_each_ring(ring, ALL_RINGS) {
		io_list_sort_by_time(&kept[ring]);
		while (kept[ring].count > MAX_OUTLIERS)
			io_free(&kept[ring].ios[--kept[ring].count]);
	}
}

static void add_loss(uint64_t from_ns, uint64_t to_ns, void *page)
{
	json_object *losses = json_object_object_get(((struct page *)page)->data, "damaged");

	add_range(json_add(losses, NULL, json_object_new_object()), from_ns, to_ns);
}

void page_add_outliers(struct page *page, struct source *source)
{
	static const char *const names[IOLAT_NR_RINGS] = { [IOLAT_RING_TOTAL] = "total",
							   [IOLAT_RING_FULL] = "full",
							   [IOLAT_RING_FSYNC] = "fsync" };
	struct visit visit = {
		.own_range = true, .on_ios = keep_slowest, .on_loss = add_loss, .data = page
	};
	json_object *rings = json_add(page->data, "outliers", json_object_new_object());

	json_add(page->data, "damaged", json_object_new_array());
	source->ops->revisit(source, &visit);
	for_each_ring(ring, ALL_RINGS) {
		json_object *list = json_add(rings, names[ring], json_object_new_array());

		for_each_item(io, page->outliers[ring].ios, page->outliers[ring].count)
			json_add(list, NULL, json_of_io(io));
		io_list_free(&page->outliers[ring]);
	}
}

void page_finish(struct page *page, FILE *out)
{
	__autofree char *data = text_safe_json(json_text(page->data));
	const char *mark = strstr(page_template, DATA_MARK);

	fwrite(page_template, 1, mark - page_template, out);
	/* Escape every <, so that no name can close the script element that holds the data. */
	for (const char *c = data; *c; c++) {
		if (*c == '<')
			fputs("\\u003c", out);
		else
			fputc_unlocked(*c, out);
	}
	fputs(mark + strlen(DATA_MARK), out);
	json_object_put(page->data);
	json_object_put(page->owner_numbers);
	free(page->has_lane);
	free(page->hosts);
}
