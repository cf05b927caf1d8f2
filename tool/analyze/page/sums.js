// SPDX-License-Identifier: GPL-2.0
// Adding up columns.

// Each figure of a host is the share of a part in a whole. The whole is 0 where it was not measured.
const HOST_FIGURES = [
	{ title: "CPU busy", part: "busy", all: "ticks", hasLane: true },
	{ title: "CPU stolen", part: "stolen", all: "ticks" },
	{ title: "CPU iowait", part: "iowait", all: "ticks" },
	{ title: "I/O pressure", part: "io", all: "ioSpan", hasLane: true },
	{ title: "memory pressure", part: "memory", all: "memorySpan", hasLane: true },
	{ title: "CPU pressure", part: "cpu", all: "cpuSpan", hasLane: true },
];

const columnsTouching = (range) => report.columns.filter(({ start, end }) => end > range.start && start < range.end);

// A column is in a range if its midpoint is. A range that holds no midpoint gets the columns that it touches.
function columnsIn(range) {
	const touched = columnsTouching(range);
	const held = touched.filter(({ start, end }) => start + end >= 2 * range.start && start + end < 2 * range.end);
	return held.length ? held : touched;
}

// Cut the report into runs of columns, where "continues" is false. A gap longer than the slack is a run without columns.
function runsOf(continues, slack = 0) {
	const runs = [];
	for (const column of report.columns) {
		const last = runs.at(-1), isApart = column.start - last?.end > slack;
		if (isApart)
			runs.push({ start: last.end, end: column.start, columns: [] });
		if (!last || isApart || !continues(last, column))
			runs.push({ start: column.start, columns: [] });
		Object.assign(runs.at(-1), { end: column.end }).columns.push(column);
	}
	return runs;
}

const runAt = (runs, ms) => runs.find(({ end }) => ms < end) ?? runs.at(-1);
const runFrom = (runs, ms, steps) => runs[clamp(runs.indexOf(runAt(runs, ms)) + steps, 0, runs.length - 1)];

// How much of a range its columns leave out, or 0 if rounding and the clock's drift explain that.
function unrecorded({ start, end }, columns) {
	const missing = end - start - sumOf(columns, (column) => column.span);
	return !columns.length || missing > 100 + columns.length + (end - start) / 1e5 ? missing : 0;
}

function addOp(sum, stats, phase) {
	const { indexes, counts, count, max } = stats.time[phase];
	for (let i = 0; i < indexes.length; i++)
		sum.counts[indexes[i]] += counts[i];
	sum.count += count;
	sum.max = Math.max(sum.max, max);
	sum.time += stats.time[phase].sum;
	sum.outliers += withWaits(phase) ? stats.fullOutliers : stats.outliers;
	sum.waited ||= stats.waited;
	sum.limited ||= stats.limited;
	sum.errors += stats.errors;
	sum.untimed += stats.untimed;
	if (!(stats.phases >> phase & 1))
		sum.lacking += stats.time[0].count;
}

function addSample(sum, sample, ops, phase) {
	sum.stuck = Math.max(sum.stuck, sample.stuck);
	sum.oldest = Math.max(sum.oldest, sample.stuck && sample.oldest);
	sum.off ||= sample.off;
	sum.unsure ||= sample.unsure;
	if (sample.stopped && sample.stoppedFor >= sum.stoppedFor)
		Object.assign(sum, { stopped: sample.stopped, stoppedFor: sample.stoppedFor });
	for (const stats of ops.flatMap((op) => sample.ops[op] ?? []))
		addOp(sum, stats, phase);
}

// The sum's "lacking" counts the I/Os that have no time in that phase, and "stuck" is the most on one device at once.
// "stopped" is the state of the longest stop.
// An idle device has no lane, but "withIdle" counts those whose I/O in flight was unknown, as all of it may have been stuck.
function total(columns, { devices, withIdle, ops, phase }) {
	const sum = { counts: new Float64Array(BUCKETS), count: 0, time: 0, max: 0, span: sumOf(columns, (column) => column.span),
		outliers: 0, errors: 0, untimed: 0, lacking: 0, stuck: 0, oldest: 0, off: false, stopped: 0, stoppedFor: 0,
		waited: false, limited: false };
	sum.unsureIdle = withIdle ? columns.reduce((most, column) => Math.max(most, column.unsure), 0) : 0;
	sum.unsure = sum.unsureIdle > 0;
	for (const device of devices) {
		const samples = columns.flatMap((column) => column.samples[device.id] ?? []);
		sum.unsure ||= !samples.length;
		for (const sample of samples)
			addSample(sum, sample, ops, phase);
	}
	return sum;
}

// The gravest thing about a sum that its latencies do not show. It names a class and a colour.
const markOf = (sum) => sum.stuck || sum.stopped ? "stuck" : sum.errors ? "failed" : sum.waited && "waited";
const meanOf = (sum) => sum.count ? sum.time / sum.count : null;

// As in the tool, a percentile is the middle of its bucket, or null if no I/O is slower.
function percentile(sum, percent) {
	let rank = Math.ceil(sum.count * Math.round(100 * percent) / 10000);
	if (rank >= sum.count)
		return null;
	const index = sum.counts.findIndex((count) => (rank -= count) <= 0);
	return Math.min(Math.floor((bucketStart(index) + bucketStart(index + 1)) / 2), sum.max);
}

// Returns a share for each of HOST_FIGURES, or null where that was not measured.
function hostShares(columns, host) {
	const sum = (name) => sumOf(columns, (column) => column.hosts[host][name]);
	return HOST_FIGURES.map(({ part, all }) => sum(all) ? Math.min(sum(part) / sum(all), 1) : null);
}
