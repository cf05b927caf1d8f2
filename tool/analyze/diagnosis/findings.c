// SPDX-License-Identifier: GPL-2.0
#include "diagnosis/inquiry.h"

/* Each episode takes readings of its own, so only the worst of each host are examined. */
#define MAX_EPISODES 50
#define MAX_HANGS 500
#define MAX_NOTICES 5

const struct query diagnosis_query = {
	.whole_stack = true,
	.identity = true,
	.mounts = true,
	.busy_time = true,
	.fsync = FSYNC_IF_POSSIBLE,
	.warnings = WARN_DISKS,
	.patient = true,
	.archival = true,
};

/* How a disk compared with its peers, in a time when all was as usual. */
struct comparison {
	struct effect effect; /* it has no disk unless the disk was slower */
	double peers_ns;
	struct stretch baseline; /* empty for the whole range */
};

struct survey {
	struct findings *findings;
	struct topology topology;
	struct timeline timeline; /* of one host at a time */
	struct comparison *compared; /* by the index of the disk */
	size_t omitted; /* the episodes that were too small to examine or to show */
};

static void compare_peers(struct survey *survey, const struct disk_list *disks,
			  const struct interval *interval, struct stretch baseline)
{
	__autofree struct peer_verdict *reads =
		compare_with_peers(&survey->topology, interval, NULL, IOLAT_OP_READ);
	__autofree struct peer_verdict *writes =
		compare_with_peers(&survey->topology, interval, NULL, IOLAT_OP_WRITE);

	for_each_disk(disk, disks) {
		enum iolat_op op = reads[disk->index].slower ? IOLAT_OP_READ : IOLAT_OP_WRITE;
		struct peer_verdict verdict = (op == IOLAT_OP_READ ? reads : writes)[disk->index];

		survey->compared[disk->index] = (struct comparison){
			{ verdict.slower ? disk : NULL, op }, (double)verdict.peers_ns, baseline
		};
	}
}

static bool judge(struct survey *survey, const struct inquiry *inquiry)
{
	const struct finding *finding = inquiry->finding;

	if (inquiry->episode->symptom != SYMPTOM_BLOCKED) {
		divide_time(inquiry);
		return finding->start_ns < finding->end_ns && judge_harm(inquiry);
	}
	return judge_holdup(inquiry) &&
	       (finding->disk ? asks_for(&survey->timeline, finding->disk) :
				!survey->timeline.source->named) &&
	       prevails(survey->findings, &survey->topology, finding);
}

static void examine(struct survey *survey, const struct episode *episode)
{
	struct finding finding;
	struct inquiry inquiry = inquiry_read(&survey->timeline, episode, &finding);

	if (judge(survey, &inquiry)) {
		tell_story(&inquiry);
		*APPEND(survey->findings->list, survey->findings->count) = finding;
	} else {
		finding_free(&finding);
	}
	/* The baseline of a stack's worst episode is a better time for peers than the whole range. */
	if (inquiry.felt && episode->window[BASELINE].end && !episode->nested &&
	    !survey->compared[inquiry.felt->disk->index].baseline.end)
		compare_peers(survey, episode->stack, &inquiry.in[BASELINE],
			      episode->window[BASELINE]);
	inquiry_free(&inquiry);
}

/* This frees @episodes. */
static void examine_worst(struct survey *survey, struct episodes episodes)
{
	SORT_DOWN(episodes.list, episodes.count, harm);
	for_each_item(episode, episodes.list, episodes.count) {
		if ((episode->all_along && episode->symptom != SYMPTOM_BLOCKED) ||
		    episode - episodes.list <
			    (episode->worst_ns >= HANG_NS ? MAX_HANGS : MAX_EPISODES))
			examine(survey, episode);
		else
			survey->omitted++;
		free(episode->effects);
	}
	free(episodes.list);
}

static void examine_host(struct survey *survey)
{
	const struct timeline *timeline = &survey->timeline;

	examine_worst(survey, find_episodes(timeline));
	for_each_item(one, survey->compared, survey->topology.nr_nodes) {
		struct stretch calm = one->baseline.end ? one->baseline : timeline->asked;
		const struct disk *disk = one->effect.disk;

		/* Unlike a mean, the median time in the median column cannot come from one burst. */
		if (disk && disk->host_index == timeline->host->host_index &&
		    asks_for(&survey->timeline, disk) &&
		    stretch_quantile(calm, disk, BIT(one->effect.op), GAUGE_MEDIAN, 0.5) >
			    one->peers_ns)
			examine(survey, &(struct episode){ SYMPTOM_UNLIKE,
							   node_of(&survey->topology, disk)->stack,
							   { calm },
							   &one->effect,
							   1,
							   .worst_column = calm.first,
							   .all_along = true });
	}
	examine_worst(survey, find_holdups(timeline));
}

static void survey_range(const struct interval *whole, void *data)
{
	struct survey *survey = data;

	compare_peers(survey, &survey->topology.all, whole, (struct stretch){});
	tell_blind_spots(survey->findings, &survey->timeline, whole);
}

struct findings diagnose(struct source *source)
{
	struct findings findings = { .start_ns = source->start_ns, .end_ns = source->end_ns };
	struct survey survey = { &findings,
				 topology_of(source->catalog),
				 { source, &survey.topology } };
	struct disk_list hosts = {};
	uint64_t coarse_ns = 0;

	survey.compared = must(calloc(survey.topology.nr_nodes + 1, sizeof(*survey.compared)));
	source->ops->revisit(source,
			     &(struct visit){ source->start_ns, source->end_ns, .who = true,
					      .on_interval = survey_range, .data = &survey });
	for_each_disk(disk, &survey.topology.all) {
		const struct disk *first = disk;

		for_each_disk(host, &hosts)
			first = host->host_index == disk->host_index ? host : first;
		disk_list_add(&hosts, first);
	}
	for_each_disk(host, &hosts) {
		timeline_read(&survey.timeline, host, hosts.count);
		examine_host(&survey);
		coarse_ns = MAX(coarse_ns, survey.timeline.coarse_ns);
		timeline_free(&survey.timeline);
	}
	merge_all(&findings);
	for (; findings.count > findings.nr_incidents + MAX_NOTICES; survey.omitted++)
		finding_free(&findings.list[--findings.count]);
	for_each_item(finding, findings.list, findings.count)
		quote_kernel(finding, &survey.topology, &source->catalog->facts[FACT_MESSAGE]);
	if (survey.omitted)
		say(&findings.remarks,
		    "Not shown: %zu smaller episodes. A shorter range or a device's name brings them up.",
		    survey.omitted);
	if (coarse_ns)
		say(&findings.remarks,
		    "The steadiest %s of the range was read in minutes or longer steps, which show a stall but can hide a few slow seconds. A shorter range is read more finely.",
		    format_span(coarse_ns).text);
	free(hosts.disks);
	free(survey.compared);
	topology_free(&survey.topology);
	return findings;
}

bool findings_cover(const struct findings *findings, const struct finding *finding,
		    const struct interval *interval)
{
	return !finding->notice && finding->start_ns < interval->end_ns &&
	       (finding->end_ns > interval->start_ns || finding->end_ns >= findings->end_ns);
}

void findings_free(struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++)
		finding_free(&findings->list[i]);
	free(findings->list);
	free_strings(findings->remarks.list, findings->remarks.count);
}
