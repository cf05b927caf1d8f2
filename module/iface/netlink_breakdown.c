// SPDX-License-Identifier: GPL-2.0
/* The commands for breakdowns. */
#include "iface/netlink.h"

#define ALL_OPS (BIT(IOLAT_NR_OPS) - 1)
/* A dump that has had to start again gets this long to finish before more rows are folded. */
#define READING_PATIENCE (HZ / 4)

struct dump_state {
	u32 dev_id;
	u32 dev_serial;
	u64 generation;
	u64 nr_folded;
	enum iolat_by by;
	unsigned int next; /* a row's place in the dump times IOLAT_NR_OPS, plus an op */
	bool detailed;
};

struct row_reply {
	const struct iolat_breakdown *table;
	const struct iolat_row *row;
	unsigned int known; /* IOLAT_NEEDS_* */
	unsigned int ops; /* the mask of those to add up */
	bool detailed;
	struct iolat_cell_counts counts;
};

const struct nla_policy iolat_nl_breakdown_policy[IOLAT_A_DEV_BY + 1] = {
	[IOLAT_A_DEV_NAME] = IOLAT_NAME_POLICY,
	[IOLAT_A_DEV_BY] = NLA_POLICY_MAX(NLA_U32, IOLAT_NR_BY - 1),
};

const struct nla_policy iolat_nl_rows_policy[IOLAT_A_DEV_DETAILED + 1] = {
	[IOLAT_A_DEV_NAME] = IOLAT_NAME_POLICY,
	[IOLAT_A_DEV_BY] = NLA_POLICY_MAX(NLA_U32, IOLAT_NR_BY - 1),
	[IOLAT_A_DEV_DETAILED] = { .type = NLA_FLAG },
};

static int get_by(struct nlattr **attrs, struct netlink_ext_ack *extack)
{
	if (attrs[IOLAT_A_DEV_BY])
		return nla_get_u32(attrs[IOLAT_A_DEV_BY]);
	NL_SET_ERR_MSG(extack, "the by attribute is missing");
	return -EINVAL;
}

int iolat_nl_hold_breakdown(struct iolat_dev *dev, struct genl_info *info)
{
	int by = get_by(info->attrs, info->extack);

	return by < 0 ? by : iolat_nl_lease(dev, by, info);
}

static struct dump_state *dump_state(struct netlink_callback *cb)
{
	BUILD_BUG_ON(sizeof(struct dump_state) > sizeof(cb->ctx));
	return (struct dump_state *)cb->ctx;
}

int iolat_nl_breakdown_get_start(struct netlink_callback *cb)
{
	struct dump_state *state = dump_state(cb);
	struct nlattr *attrs[IOLAT_A_DEV_DETAILED + 1];
	struct iolat_dev *dev;
	int err, by;

	/* Each kernel keeps a dump's parsed attributes somewhere else. */
	err = nlmsg_parse(cb->nlh, GENL_HDRLEN, attrs, IOLAT_A_DEV_DETAILED, iolat_nl_rows_policy,
			  cb->extack);
	by = err ?: get_by(attrs, cb->extack);
	if (by < 0)
		return by;
	err = iolat_breakdowns[by].names_owners ? iolat_nl_check_admin(cb->skb, cb->extack) : 0;
	if (err)
		return err;

	dev = iolat_nl_get_dev(attrs, cb->extack);
	if (IS_ERR(dev))
		return PTR_ERR(dev);
	*state = (struct dump_state){
		.dev_id = dev->id,
		.dev_serial = dev->serial,
		.by = by,
		.detailed = attrs[IOLAT_A_DEV_DETAILED],
	};
	iolat_dev_put(dev);
	return 0;
}

static void put_hist(struct iolat_msg *msg, int type, const u64 *counter, enum iolat_cell_hist hist,
		     u64 sum_ns)
{
	iolat_nl_put_hist(msg, type, &sum_ns, &counter[IOLAT_CELL_HIST(hist)], IOLAT_LOG2_BUCKETS,
			  ULONG_MAX);
}

static void put_phase(struct iolat_msg *msg, enum iolat_phase phase, const u64 *counter,
		      enum iolat_cell_hist hist, u64 sum_ns)
{
	struct nlattr *nest = iolat_nest_start(msg, IOLAT_A_ROW_TIMES);

	iolat_put_u32(msg, IOLAT_A_TIMES_PHASE, phase);
	put_hist(msg, IOLAT_A_TIMES_HIST, counter, hist, sum_ns);
	iolat_nest_end(msg, nest);
}

static void put_counts(struct iolat_msg *msg, const u64 *counter, unsigned int known)
{
	u64 total_ns = counter[IOLAT_CELL_TOTAL_NS], admit_ns = counter[IOLAT_CELL_ADMIT_NS];

	iolat_put_u64(msg, IOLAT_A_ROW_BYTES, counter[IOLAT_CELL_BYTES]);
	iolat_put_u64(msg, IOLAT_A_ROW_UNTIMED, counter[IOLAT_CELL_UNTIMED]);
	iolat_put_u64(msg, IOLAT_A_ROW_OUTLIERS, counter[IOLAT_CELL_OUTLIERS]);
	put_hist(msg, IOLAT_A_ROW_TOTAL, counter, IOLAT_CELL_TOTAL, total_ns);
	if (known & IOLAT_NEEDS_WAITS) {
		put_phase(msg, IOLAT_PHASE_ADMIT, counter, IOLAT_CELL_ADMIT, admit_ns);
		put_phase(msg, IOLAT_PHASE_FULL, counter, IOLAT_CELL_FULL, admit_ns + total_ns);
		iolat_put_u64(msg, IOLAT_A_ROW_FULL_OUTLIERS,
			      counter[IOLAT_CELL_OUTLIERS] + counter[IOLAT_CELL_WAITED_OUTLIERS]);
	}
	if (known & IOLAT_NEEDS_LIMITS) {
		iolat_put_u64(msg, IOLAT_A_ROW_LIMITED_COUNT, counter[IOLAT_CELL_LIMITED_COUNT]);
		iolat_put_u64(msg, IOLAT_A_ROW_LIMITED_SUM_NS, counter[IOLAT_CELL_LIMITED_NS]);
	}
}

static void put_identity(struct iolat_msg *msg, const struct row_reply *reply)
{
	const struct iolat_breakdown *table = reply->table;
	unsigned int shift = table->by == IOLAT_BY_OFFSET ? table->offset_shift : 0;
	unsigned int i = reply->row - table->rows;

	if (table->by == IOLAT_BY_OFFSET)
		iolat_put_u64(msg, IOLAT_A_ROW_SECTORS, BIT_ULL(shift));
	if (reply->detailed)
		iolat_put_u32(msg, IOLAT_A_ROW_OP, __ffs(reply->ops));
	iolat_put_flag(msg, IOLAT_A_ROW_OTHER, i == table->nr_keys + IOLAT_ROW_OTHER);
	iolat_put_flag(msg, IOLAT_A_ROW_GONE, i == table->nr_keys + IOLAT_ROW_GONE);
	if (i >= table->nr_keys)
		return;

	iolat_put_u64(msg, IOLAT_A_ROW_KEY, iolat_row_key(table, i) << shift);
	iolat_put_u64(msg, IOLAT_A_ROW_SERIAL, (u64)reply->row->uses * table->nr_keys + i);
	if (table->by == IOLAT_BY_PROCESS)
		iolat_nl_put_process(msg, IOLAT_A_ROW_PID, &reply->row->process);
}

static void put_row(struct iolat_msg *msg, const void *data)
{
	const struct row_reply *reply = data;
	const struct iolat_breakdown *table = reply->table;
	struct nlattr *nest;

	iolat_put_u64(msg, IOLAT_A_DEV_GENERATION, table->generation);
	iolat_put_u64(msg, IOLAT_A_DEV_SPAN_NS, ktime_get_ns() - table->since_ns);
	if (reply->detailed)
		iolat_put_u64(msg, IOLAT_A_DEV_RETIRED, table->nr_folded);

	nest = iolat_nest_start(msg, IOLAT_A_DEV_ROW);
	put_identity(msg, reply);
	put_counts(msg, reply->counts.counter, reply->known);
	iolat_nest_end(msg, nest);
}

/*
 * Find what to send for the place that a dump has reached, and return false if that is nothing.
 * The fixed rows come first. Every dump has the rows "none" and "other", so that even an empty
 * table tells its generation.
 */
static bool choose_reply(const struct dump_state *state, struct row_reply *reply)
{
	const struct iolat_breakdown *table = reply->table;
	unsigned int place = state->next / IOLAT_NR_OPS, op = state->next % IOLAT_NR_OPS;
	bool fixed = place < IOLAT_NR_FIXED_ROWS;
	u64 updates = 0;

	reply->row = &table->rows[fixed ? table->nr_keys + place : place - IOLAT_NR_FIXED_ROWS];
	reply->ops = state->detailed ? BIT(op) : ALL_OPS;
	/* A reader that knows nothing of reuse would take the row "gone" for new I/O. */
	if (!state->detailed && (op || place == IOLAT_ROW_GONE))
		return false;
	iolat_row_read(reply->row, reply->ops, &updates, IOLAT_CELL_UPDATES + 1);
	if (!updates && (place >= IOLAT_ROW_GONE || op))
		return false;

	memset(&reply->counts, 0, sizeof(reply->counts));
	iolat_row_read(reply->row, reply->ops, reply->counts.counter, IOLAT_NR_CELL_COUNTERS);
	iolat_cell_complete(&reply->counts);
	return true;
}

/* After a reset in mid-dump, or a fold that would be seen by halves, the table is sent again. */
static void follow_changes(struct dump_state *state, struct iolat_breakdown *table)
{
	if (table->generation != state->generation) {
		state->next = 0;
	} else if (state->detailed && table->nr_folded != state->nr_folded) {
		state->next = 0;
		table->reading_until = (jiffies + READING_PATIENCE) | 1;
	}
	state->generation = table->generation;
	state->nr_folded = table->nr_folded;
}

/* Send the next row that has counts. Returns -ENODATA once there is none. */
static int dump_row(struct sk_buff *skb, struct netlink_callback *cb, struct iolat_breakdown *table,
		    struct row_reply *reply)
{
	unsigned int end = (table->nr_keys + IOLAT_NR_FIXED_ROWS) * IOLAT_NR_OPS;
	struct dump_state *state = dump_state(cb);
	int err;

	follow_changes(state, table);
	reply->table = table;
	for (; state->next < end; state->next++) {
		if (!choose_reply(state, reply))
			continue;
		err = iolat_nl_dump_one(skb, cb, put_row, reply);
		state->next += !err;
		return err;
	}
	return -ENODATA;
}

/* Only privileged readers can reach a table whose rows are reused, so only they ever spin here. */
static int dump_reused_row(struct sk_buff *skb, struct netlink_callback *cb,
			   struct iolat_breakdown *table, struct row_reply *reply)
{
	int err;

	raw_spin_lock(&table->lock);
	err = dump_row(skb, cb, table, reply);
	if (err == -ENODATA && reply->detailed)
		table->reading_until = 0;
	raw_spin_unlock(&table->lock);
	return err;
}

/* A busy row has counters on every CPU, so preemption is off for only one row at a time. */
static int dump_next(struct sk_buff *skb, struct netlink_callback *cb, struct row_reply *reply)
{
	struct dump_state *state = dump_state(cb);
	u64 blind_until_ns[IOLAT_NR_FEATURES];
	struct iolat_breakdown *table;
	struct iolat_dev *dev;
	int err;

	rcu_read_lock_sched();
	dev = iolat_dev_by_serial(state->dev_id, state->dev_serial);
	table = dev ? rcu_dereference_sched(dev->breakdown[state->by]) : NULL;
	if (table) {
		reply->known = reply->known ?: iolat_dev_knows(dev, blind_until_ns);
		err = iolat_breakdowns[state->by].names_owners ?
			      dump_reused_row(skb, cb, table, reply) :
			      dump_row(skb, cb, table, reply);
	} else {
		err = !dev || state->generation ? -ENODEV : -ENODATA;
	}
	rcu_read_unlock_sched();
	return err;
}

int iolat_nl_breakdown_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct row_reply *reply = kzalloc(sizeof(*reply), GFP_KERNEL | __GFP_NOWARN);
	int err;

	if (!reply)
		return -ENOMEM;
	reply->detailed = dump_state(cb)->detailed;
	while (!(err = dump_next(skb, cb, reply)))
		cond_resched();
	kfree(reply);

	if (err == -ENODEV) {
		NL_SET_ERR_MSG(cb->extack, "the device or its breakdown went away in mid-dump");
		return err;
	}
	return err == -ENODATA ? 0 : skb->len ?: -EMSGSIZE;
}
