// SPDX-License-Identifier: GPL-2.0
// The slowest single I/Os of the chosen ranges.

const MOST_OUTLIERS = 12;

// The columns of an outlier after its start and its device: a title, a value, and whether that is text.
const BLOCK_COLUMNS = [["total", (io) => formatLatency(io.total_ns)], ["admit", (io) => formatLatency(io.admit_ns)],
	["disk", (io) => formatLatency(io.disk_ns)], ["op", (io) => io.op, true], ["flags", (io) => io.flags.join(" "), true],
	["sector", (io) => io.sector], ["bytes", (io) => formatCount(io.bytes)], ["error", (io) => io.error || null],
	["file", (io) => io.file, true], ["cgroup", (io) => formatCgroup(io.cgroup, io), true]];
const FSYNC_COLUMNS = [["total", (io) => formatLatency(io.total_ns)], ["error", (io) => io.error || null], ["pid", (io) => io.pid],
	["uid", (io) => io.uid], ["process", (io) => io.comm, true], ["file", (io) => io.file, true], ["cgroup", (io) => formatCgroup(io.cgroup, io), true]];

const endsIn = (io, columns) => columns.some(({ start, end }) => io.end >= start && io.end < end);

// Stuck I/O is past any threshold before it is counted, so there is no all-clear while any was stuck.
function outliersNote(sum, nrShown) {
	if (sum.outliers)
		return `${plural(sum.outliers, "outlier")}. ${nrShown ? "The slowest that this page has:" : "This page has the details of none."}`;
	return sum.count && !sum.stuck && !sum.lacking ? "No I/O that completed here passed its threshold." : "";
}

// The outliers of the chosen kind that completed in those columns, slowest first, each with its time and its start.
function outliersIn(columns) {
	const { devices, ops, phase } = chosen(), ring = state.op === "fsync" ? "fsync" : withWaits(phase) ? "full" : "total";
	const names = new Map(devices.map(({ device, name }) => [device, name]));
	return report.outliers[ring].filter((io) => names.has(io.device) && ops.includes(OPS.indexOf(io.op)) && endsIn(io, columns))
		.map((io) => ({ ...io, name: names.get(io.device), ns: timeOf(io, ring), start: io.end - timeOf(io, ring) / 1e6 }));
}

function drawOutliers({ sides }) {
	const all = sides.flatMap((side) => side.columns), shown = outliersIn(all).slice(0, MOST_OUTLIERS);
	const columns = state.op === "fsync" ? FSYNC_COLUMNS : BLOCK_COLUMNS;
	const text = [1, 2, ...columns.flatMap(([, , isText], i) => isText ? [i + 3] : [])];

	show("outliers-note", outliersNote(total(all, chosen()), shown.length));
	showIfAny("outliers", shown.length && tableRows([["", "began", "device", ...columns.map(([title]) => title)],
		...shown.map((io) => [tag(sides.find((side) => endsIn(io, side.columns)).name), formatTime(io.start, { unit: 1 }),
			io.name, ...columns.map(([, valueOf]) => String(valueOf(io) ?? "–"))])], text));
}
