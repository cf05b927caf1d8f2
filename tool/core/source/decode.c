// SPDX-License-Identifier: GPL-2.0
/* Decoding the module's replies. */
#include <sys/sysmacros.h>

#include "source/client.h"

static const char malformed[] = "it is malformed";

/*
 * The attributes of a message or of a nest, by type. A function that finds one of them wrong says
 * so in @why and goes on as if it were absent, so only the end of a decoder looks for errors.
 */
struct attrs {
	const char **why;
	struct nlattr *of[IOLAT_A_DEV_MAX + 1]; /* no other set has as many types */
};

_Static_assert((int)IOLAT_A_DEV_MAX >=
		       MAX(MAX((int)IOLAT_A_STATS_MAX, (int)IOLAT_A_ROW_MAX), (int)IOLAT_A_IO_MAX),
	       "struct attrs has no room for a set of attributes");

static bool require(const struct attrs *attrs, bool condition)
{
	if (!condition)
		*attrs->why = malformed;
	return condition;
}

static struct attrs attrs_of_reply(struct nlmsghdr *reply, const char **why)
{
	struct attrs attrs = { why };

	require(&attrs, !genlmsg_parse(reply, 0, attrs.of, IOLAT_A_DEV_MAX, NULL));
	return attrs;
}

static struct attrs attrs_of_nest(struct nlattr *nest, const char **why)
{
	struct attrs attrs = { why };

	require(&attrs, nest && !nla_parse_nested(attrs.of, IOLAT_A_DEV_MAX, nest, NULL));
	return attrs;
}

/* An unsigned integer of any width. */
static uint64_t number_or(const struct attrs *attrs, int type, uint64_t absent)
{
	struct nlattr *attr = attrs->of[type];
	int size = attr ? nla_len(attr) : 0;

	if (!attr || !require(attrs, size == 8 || size == 4 || size == 1))
		return absent;
	return size == 8 ? nla_get_u64(attr) : size == 4 ? nla_get_u32(attr) : nla_get_u8(attr);
}

static uint64_t number(const struct attrs *attrs, int type)
{
	return number_or(attrs, type, 0);
}

/* Returns NULL if the attribute is absent. */
static const char *text(const struct attrs *attrs, int type)
{
	struct nlattr *attr = attrs->of[type];

	return attr && require(attrs, memchr(nla_data(attr), 0, nla_len(attr))) ? nla_data(attr) :
										  NULL;
}

const char *decode_module(struct nlmsghdr *reply, struct module_state *state)
{
	const char *why = NULL;
	struct attrs attrs = attrs_of_reply(reply, &why);

	state->enabled = number(&attrs, IOLAT_A_MODULE_ENABLED);
	state->untracked = number(&attrs, IOLAT_A_MODULE_UNTRACKED);
	if (text(&attrs, IOLAT_A_MODULE_VERSION))
		nla_strlcpy(state->version, attrs.of[IOLAT_A_MODULE_VERSION],
			    sizeof(state->version));
	return why;
}

/* Most of a dump is buckets, so this walks them without a call to libnl for each. */
static struct hist hist_of(const struct attrs *attrs, int type, unsigned int nr_buckets)
{
	struct nlattr *nest = attrs->of[type], *attr = nest ? nla_data(nest) : NULL;
	int left = nest ? nla_len(nest) : 0;
	struct iolat_bucket bucket;
	struct hist hist = {};
	unsigned int next = 0;

	hist_reserve(&hist, left / (sizeof(*attr) + sizeof(bucket)));
	for (; left >= NLA_HDRLEN && attr->nla_len >= NLA_HDRLEN && attr->nla_len <= left;
	     left -= NLA_ALIGN(attr->nla_len), attr += NLA_ALIGN(attr->nla_len) / sizeof(*attr)) {
		if ((attr->nla_type & NLA_TYPE_MASK) == IOLAT_A_HIST_SUM_NS)
			hist.sum_ns = nla_get_u64(attr);
		if ((attr->nla_type & NLA_TYPE_MASK) != IOLAT_A_HIST_BUCKET ||
		    !require(attrs, attr->nla_len >= sizeof(*attr) + sizeof(bucket)))
			continue;
		memcpy(&bucket, attr + 1, sizeof(bucket));
		if (bucket.index < next || bucket.index >= nr_buckets) {
			*attrs->why = "a bucket is out of order or out of range";
			break;
		}
		if (bucket.count)
			hist.buckets[hist.nr_buckets++] = bucket;
		hist.count += bucket.count;
		next = bucket.index + 1;
	}
	return hist;
}

/* Returns the HAS_* bits of the counters that were sent. */
static unsigned int decode_counters(const struct attrs *attrs, struct op_stats *stats, bool of_row)
{
	unsigned int figures = 0;

	for_each_counter(counter) {
		int type = of_row ? counter->row_attribute : counter->attribute;

		if (type && attrs->of[type]) {
			*counter_in(counter, stats) = number(attrs, type);
			figures |= counter->figures;
		}
	}
	return figures;
}

static struct device *last_device(const struct device_decoder *decoder)
{
	return &decoder->reading->devices[decoder->reading->nr_devices - 1];
}

/* A disk has those phases for which the module sends a histogram, even an empty one. */
static void decode_phase(const struct attrs *attrs, int type, const struct device_decoder *decoder,
			 enum iolat_op op, enum iolat_phase phase)
{
	struct device *device = last_device(decoder);
	struct hist *hist = &device->sample.op[op].time[phase];

	hist_free(hist);
	*hist = hist_of(attrs, type, IOLAT_TIME_BUCKETS);
	if (attrs->of[type] && op != IOLAT_OP_FSYNC)
		device->disk.phases |= BIT(phase) & ~WAIT_PHASES;
	if (decoder->sums_only & BIT(phase)) {
		free(hist->buckets);
		*hist = (struct hist){ .sum_ns = hist->sum_ns };
	}
}

/* The phase of a TIMES, or IOLAT_NR_ALL_PHASES for one from a newer module, which is skipped. */
static enum iolat_phase phase_of(const struct attrs *times)
{
	uint64_t phase = number_or(times, IOLAT_A_TIMES_PHASE, IOLAT_NR_ALL_PHASES);

	require(times, times->of[IOLAT_A_TIMES_PHASE] && times->of[IOLAT_A_TIMES_HIST]);
	return MIN(phase, IOLAT_NR_ALL_PHASES);
}

/* STATS has the phases of a request. Each later phase comes in a TIMES of its own. */
static void decode_times(struct attrs times, const struct device_decoder *decoder)
{
	uint64_t op = number(&times, IOLAT_A_TIMES_OP);
	enum iolat_phase phase = phase_of(&times);

	if (require(&times, times.of[IOLAT_A_TIMES_OP]) && op < IOLAT_NR_OPS &&
	    phase < IOLAT_NR_ALL_PHASES)
		decode_phase(&times, IOLAT_A_TIMES_HIST, decoder, op, phase);
}

/* Returns the HAS_* bits of the op. */
static unsigned int decode_op(const struct attrs *attrs, const struct device_decoder *decoder,
			      enum iolat_op op)
{
	struct op_stats *stats = &last_device(decoder)->sample.op[op];

	hist_free(&stats->size);
	stats->size = hist_of(attrs, IOLAT_A_STATS_SIZE, IOLAT_SIZE_BUCKETS);
	for_each_phase(phase, REQUEST_PHASES)
		decode_phase(attrs, IOLAT_A_STATS_TOTAL + (int)phase, decoder, op, phase);
	return decode_counters(attrs, stats, false);
}

static void set_threshold(struct device *device, enum iolat_op op, uint64_t ns)
{
	device->disk.threshold_ns[op] = ns;
	device->sample.op[op].threshold_ns = ns;
}

static void decode_stats(struct attrs attrs, const struct device_decoder *decoder)
{
	struct device *device = last_device(decoder);
	uint64_t op = number(&attrs, IOLAT_A_STATS_OP);

	/* Skip an op from a newer module. */
	if (!require(&attrs, attrs.of[IOLAT_A_STATS_OP]) || op >= IOLAT_NR_OPS)
		return;
	set_threshold(device, op, number(&attrs, IOLAT_A_STATS_THRESHOLD_NS));
	/* The timing of waits can be switched during a dump, so every op must have them. */
	device->sample.figures &= ~COUNTER_FIGURES | decode_op(&attrs, decoder, op);
}

static void decode_fsync(struct attrs attrs, const struct device_decoder *decoder)
{
	struct sample *sample = &last_device(decoder)->sample;

	sample->figures |= HAS_FSYNC;
	sample->fsync_span_ns = number(&attrs, IOLAT_A_STATS_SPAN_NS);
	decode_op(&attrs, decoder, IOLAT_OP_FSYNC);
}

static struct inflight inflight_of(const struct attrs *attrs)
{
	return (struct inflight){
		.known = attrs->of[IOLAT_A_DEV_INFLIGHT],
		.stale = attrs->of[IOLAT_A_DEV_STALE],
		.count = number(attrs, IOLAT_A_DEV_INFLIGHT),
		.stuck = number(attrs, IOLAT_A_DEV_STUCK),
		.oldest_ns = number(attrs, IOLAT_A_DEV_OLDEST_NS),
	};
}

static void add_device(const struct attrs *attrs, struct reading *reading)
{
	struct device *device = APPEND(reading->devices, reading->nr_devices);
	/* A state from a newer module counts as unknown. */
	uint64_t state = number_or(attrs, IOLAT_A_DEV_STATE, IOLAT_NR_STATES);

	device->head = xstrdup(text(attrs, IOLAT_A_DEV_HEAD));
	device->disk = (struct disk){
		.name = xstrdup(text(attrs, IOLAT_A_DEV_NAME)),
		.devt = makedev(number(attrs, IOLAT_A_DEV_MAJOR), number(attrs, IOLAT_A_DEV_MINOR)),
		.phases = TOTAL_PHASE,
		.breakdowns = number(attrs, IOLAT_A_DEV_BREAKDOWNS),
		.stuck_threshold_ns = number(attrs, IOLAT_A_DEV_STUCK_THRESHOLD_NS),
	};
	device->sample = (struct sample){
		.span_ns = number(attrs, IOLAT_A_DEV_SPAN_NS),
		.off = !attrs->of[IOLAT_A_DEV_TRACKING],
		.inflight = inflight_of(attrs),
		.generation = number(attrs, IOLAT_A_DEV_GENERATION),
		.waits_blind_until_ns = number(attrs, IOLAT_A_DEV_WAITS_BLIND_UNTIL_NS),
		.fsync_blind_until_ns = number(attrs, IOLAT_A_DEV_FSYNC_BLIND_UNTIL_NS),
		.disabled = !number(attrs, IOLAT_A_DEV_ENABLED),
		.knows_shared_ops = attrs->of[IOLAT_A_DEV_SHARED_OPS],
		.shared_ops = number(attrs, IOLAT_A_DEV_SHARED_OPS) & ALL_OPS,
		/* It has the figures of the counters until an op lacks them. */
		.figures = COUNTER_FIGURES | (state < IOLAT_NR_STATES ? HAS_STATE : 0),
	};
	if (state != IOLAT_STATE_RUNNING && state < IOLAT_NR_STATES)
		device->sample.state = (struct state){ state, number(attrs, IOLAT_A_DEV_STATE_NS) };
	set_threshold(device, IOLAT_OP_FSYNC, NO_THRESHOLD);
}

const char *decode_device(struct nlmsghdr *reply, struct device_decoder *decoder)
{
	const char *why = NULL;
	struct attrs attrs = attrs_of_reply(reply, &why);
	struct nlattr *attr;
	int left;

	if (why || !text(&attrs, IOLAT_A_DEV_NAME))
		return malformed;
	if (number(&attrs, IOLAT_A_DEV_STEP_BITS) != IOLAT_STEP_BITS ||
	    number(&attrs, IOLAT_A_DEV_TIME_BUCKETS) != IOLAT_TIME_BUCKETS)
		return "it has another bucket layout; install the tool of the module's release";

	if (!decoder->more)
		add_device(&attrs, decoder->reading);
	decoder->more = attrs.of[IOLAT_A_DEV_MORE];
	if (attrs.of[IOLAT_A_DEV_FSYNC_THRESHOLD_NS])
		set_threshold(last_device(decoder), IOLAT_OP_FSYNC,
			      number(&attrs, IOLAT_A_DEV_FSYNC_THRESHOLD_NS));

	nlmsg_for_each_attr(attr, reply, GENL_HDRLEN, left) {
		int type = nla_type(attr);

		if (type == IOLAT_A_DEV_STATS)
			decode_stats(attrs_of_nest(attr, &why), decoder);
		else if (type == IOLAT_A_DEV_TIMES)
			decode_times(attrs_of_nest(attr, &why), decoder);
		else if (type == IOLAT_A_DEV_FSYNC)
			decode_fsync(attrs_of_nest(attr, &why), decoder);
	}
	if (!decoder->more)
		sample_keep(&last_device(decoder)->sample, ALL_FIGURES);
	return why;
}

static void decode_io(struct attrs attrs, struct io_list *list)
{
	/* Skip an op from a newer module. The I/O then counts as dropped. */
	if (number(&attrs, IOLAT_A_IO_OP) >= IOLAT_NR_ALL_OPS)
		return;

	*APPEND(list->ios, list->count) = (struct io){
		.seq = number(&attrs, IOLAT_A_IO_SEQ),
		.time_ns = number(&attrs, IOLAT_A_IO_TIME_NS),
		.op = number(&attrs, IOLAT_A_IO_OP),
		.flags = number(&attrs, IOLAT_A_IO_FLAGS),
		.bytes = number(&attrs, IOLAT_A_IO_BYTES),
		.total_ns = number(&attrs, IOLAT_A_IO_TOTAL_NS),
		.sector = number_or(&attrs, IOLAT_A_IO_SECTOR, IO_UNKNOWN),
		.disk_ns = number_or(&attrs, IOLAT_A_IO_DISK_NS, IO_UNKNOWN),
		.error = number_or(&attrs, IOLAT_A_IO_ERROR, IO_UNKNOWN),
		.cpu = number_or(&attrs, IOLAT_A_IO_CPU, IO_UNKNOWN),
		.cgroup_id = number_or(&attrs, IOLAT_A_IO_CGROUP, IO_UNKNOWN),
		.admit_ns = number_or(&attrs, IOLAT_A_IO_ADMIT_NS, IO_UNKNOWN),
		.pid = number_or(&attrs, IOLAT_A_IO_PID, IO_UNKNOWN),
		.uid = number_or(&attrs, IOLAT_A_IO_UID, IO_UNKNOWN),
		.inode = number_or(&attrs, IOLAT_A_IO_INODE, IO_UNKNOWN),
		.comm = xstrdup(text(&attrs, IOLAT_A_IO_COMM)),
		.file = xstrdup(text(&attrs, IOLAT_A_IO_FILE)),
	};
}

const char *decode_ios(struct nlmsghdr *reply, struct io_reply *head, struct io_list *list)
{
	const char *why = NULL;
	struct attrs attrs = attrs_of_reply(reply, &why);
	struct nlattr *attr;
	int left;

	if (why || !text(&attrs, IOLAT_A_DEV_NAME))
		return malformed;

	nla_strlcpy(head->name, attrs.of[IOLAT_A_DEV_NAME], sizeof(head->name));
	head->generation = number(&attrs, IOLAT_A_DEV_GENERATION);
	head->seq = number(&attrs, IOLAT_A_DEV_SEQ);
	head->inflight = inflight_of(&attrs);
	nlmsg_for_each_attr(attr, reply, GENL_HDRLEN, left)
		if (nla_type(attr) == IOLAT_A_DEV_IO)
			decode_io(attrs_of_nest(attr, &why), list);
	return why;
}

static void decode_row_times(struct attrs times, struct op_stats *stats)
{
	enum iolat_phase phase = phase_of(&times);

	if (!(BIT(phase) & ROW_PHASES))
		return;
	hist_free(&stats->time[phase]);
	stats->time[phase] = hist_of(&times, IOLAT_A_TIMES_HIST, IOLAT_LOG2_BUCKETS);
}

const char *decode_row(struct nlmsghdr *reply, struct breakdown_row *row)
{
	const char *why = NULL;
	struct attrs device = attrs_of_reply(reply, &why);
	struct attrs attrs = attrs_of_nest(device.of[IOLAT_A_DEV_ROW], &why);
	uint64_t op = number(&attrs, IOLAT_A_ROW_OP);
	struct nlattr *attr;
	int left;

	if (why)
		return why;

	row->generation = number(&device, IOLAT_A_DEV_GENERATION);
	row->age_ns = number(&device, IOLAT_A_DEV_SPAN_NS);
	row->retired = number(&device, IOLAT_A_DEV_RETIRED);
	if (attrs.of[IOLAT_A_ROW_GONE])
		row->kind = ROW_GONE;
	else if (!attrs.of[IOLAT_A_ROW_KEY])
		row->kind = attrs.of[IOLAT_A_ROW_OTHER] ? ROW_OTHER : ROW_NONE;
	/* An op from a newer module is counted, but cannot be chosen. */
	row->ops = attrs.of[IOLAT_A_ROW_OP] ? BIT(MIN(op, 31)) : 0;
	row->key = number(&attrs, IOLAT_A_ROW_KEY);
	row->serial = number(&attrs, IOLAT_A_ROW_SERIAL);
	row->sectors = number(&attrs, IOLAT_A_ROW_SECTORS);
	row->pid = number(&attrs, IOLAT_A_ROW_PID);
	row->uid = number(&attrs, IOLAT_A_ROW_UID);
	row->title = xstrdup(text(&attrs, IOLAT_A_ROW_COMM));

	row->figures = decode_counters(&attrs, &row->stats, true);
	row->stats.time[IOLAT_PHASE_TOTAL] = hist_of(&attrs, IOLAT_A_ROW_TOTAL, IOLAT_LOG2_BUCKETS);
	nla_for_each_nested(attr, device.of[IOLAT_A_DEV_ROW], left)
		if (nla_type(attr) == IOLAT_A_ROW_TIMES)
			decode_row_times(attrs_of_nest(attr, &why), &row->stats);
	return why;
}
