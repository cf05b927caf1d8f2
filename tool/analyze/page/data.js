// SPDX-License-Identifier: GPL-2.0
// Unpacking the columns that view/page_column.c packed.

// As on a terminal, \xNN stands for the bytes of a character that is not printable. Times become ms.
function revive(key, value) {
	if (typeof value === "string")
		return value.replace(/[\p{Cc}\p{Cn}\p{Zl}\p{Zp}\p{Bidi_Control}\u206a-\u206f]/gu, (c) => encodeURIComponent(c).toLowerCase().replaceAll("%", "\\x"));
	return value?.from || value?.time ? { ...value, start: Date.parse(value.from), end: Date.parse(value.to ?? value.time) } : value;
}

const report = JSON.parse(document.getElementById("data").textContent, revive);
const findings = report.why.findings;
const OPS = Object.keys(report.ops);
const PHASES = report.phases;
// fsync is no block I/O, so it is in no sum of ops.
const BLOCK_OPS = [...OPS.keys()].filter((op) => report.blockOps >> op & 1);
const BUCKETS = report.bucketStarts.length - 1;
const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

const withWaits = (phase) => report.waitPhases >> phase & 1;
const bucketStart = (index) => report.bucketStarts[index];
const deviceOf = (id) => report.devices.find((device) => device.id === id);
// The time that made an I/O an outlier of that ring.
const timeOf = (io, ring) => io.total_ns + (ring === "full" ? io.admit_ns : 0);

// Returns nothing for a histogram that repeats that of the total time.
function unpackHist(number) {
	const size = number() - 1;
	if (size < 0)
		return null;
	const hist = { sum: number(), count: 0, max: 0, indexes: new Uint16Array(size), counts: new Float64Array(size) };
	for (let i = 0, index = -1, count = 0; i < size; i++) {
		const change = number();
		hist.indexes[i] = index += 1 + (change % 2 ? number() : 0);
		hist.counts[i] = count += Math.floor(change / 4) * (change % 4 < 2 ? 1 : -1);
		hist.count += count;
		hist.max = bucketStart(index + 1) - 1;
	}
	return hist;
}

function unpackColumn(text) {
	let position = 0;
	// Values can exceed 32 bits, so this multiplies where C would shift.
	const number = () => {
		const digit = DIGITS.indexOf(text[position++]);
		return digit < 32 ? digit : digit - 32 + 32 * number();
	};
	// A figure that is unknown is NaN, and so is any sum that it is part of.
	const record = (kind) => Object.fromEntries(Object.keys(report.records[kind]).map((name) => [name, (number() || NaN) - 1]));
	const unpackOp = () => {
		const stats = record("op"), first = unpackHist(number);
		first.max = Math.max(first.max, stats.max);
		return { ...stats, time: PHASES.map((_, phase) => phase && unpackHist(number) || first) };
	};
	const column = { ...record("column"), hosts: report.hosts.map(() => record("host")), samples: {} };

	column.who = Array.from({ length: column.nrWho }, () => record("who")).map((entry) => ({ ...entry, owner: report.owners[entry.owner] }));
	while (position < text.length) {
		const sample = record("sample");
		column.samples[sample.id] = { ...sample, ops: sample.idle ? [] : OPS.map(unpackOp) };
	}
	return column;
}

// A maximum is the end of the highest bucket. It becomes exact if the page has each I/O of that bucket as an outlier.
function sharpenMaxima(ring, outliers) {
	const ids = new Map(report.devices.map(({ device, id }) => [device, id])), highest = new Map();
	for (const io of outliers) {
		const column = report.columns.find(({ end }) => io.end < end);
		const hist = column?.samples[ids.get(io.device)]?.ops[OPS.indexOf(io.op)]?.time[PHASES.indexOf(ring === "full" ? "full" : "total")];
		if (hist?.count && timeOf(io, ring) >= bucketStart(hist.indexes.at(-1)))
			highest.set(hist, [...highest.get(hist) ?? [], timeOf(io, ring)]);
	}
	for (const [hist, times] of highest)
		if (times.length === hist.counts.at(-1))
			hist.max = Math.max(...times);
}

report.columns = report.columns.map(unpackColumn);
for (const finding of findings)
	finding.baselineColumn &&= unpackColumn(finding.baselineColumn);
for (const [ring, outliers] of Object.entries(report.outliers))
	sharpenMaxima(ring, outliers);
const whole = { start: report.columns[0].start, end: report.columns.at(-1).end };
