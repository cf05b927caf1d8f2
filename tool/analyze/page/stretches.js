// SPDX-License-Identifier: GPL-2.0
// The timeline's axis, which stretches the time around findings and compresses the rest. It always fits its room.

// The columns on each side of a finding's moment that are stretched with it.
const CONTEXT = 3;
const MOMENT_WIDTH = 5;

// The times at which findings begin, are at their worst and end, in the order in which they earn a heading.
const landmarks = ["start", "worst", "end"].flatMap((key) => findings.map((finding) => finding[key]))
	.filter((ms) => ms > whole.start && ms < whole.end);

// A column next to a landmark is drawn with the landmark, unless the column is far longer.
function isDetailed(column, i) {
	return report.columns.slice(Math.max(i - CONTEXT, 0), i + CONTEXT + 1).some(({ start, end }) =>
		lengthOf(column) < 1.5 * (end - start) && landmarks.some((ms) => ms >= start && ms < end));
}

// Split the time into detailed stretches, compressed ones and gaps.
function findStretches() {
	const kinds = new Map(report.columns.map((column, i) => [column, isDetailed(column, i) ? "detailed" : "compressed"]));
	return runsOf((run, column) => kinds.get(run.columns[0]) === kinds.get(column), 100)
		.map((run) => ({ ...run, kind: kinds.get(run.columns[0]) ?? "gap" }));
}

// A moment is one bar, which adds up as many columns as it must to be seen.
function momentsOf({ start, end, columns, x, width }) {
	const count = Math.max(Math.min(columns.length, Math.floor(width / MOMENT_WIDTH)), 1);
	return Array.from({ length: count }, (_, i) => {
		const own = columns.slice(Math.floor(i * columns.length / count), Math.floor((i + 1) * columns.length / count));
		return { start: own[0]?.start ?? start, end: own.at(-1)?.end ?? end, columns: own, x: x + i * width / count, width: width / count };
	});
}

// Returns the stretches, each with its place, its moments and the first of the landmarks that it holds, if any.
function layOutStretches(room) {
	const stretches = findStretches();
	const greedOf = ({ kind, columns }) => ({ gap: 4, compressed: 2 + Math.sqrt(columns.length), detailed: 1.5 * columns.length })[kind];
	const unit = room / sumOf(stretches, greedOf);
	let x = 0;
	for (const stretch of stretches) {
		const width = unit * greedOf(stretch);
		Object.assign(stretch, { x, width: width - Math.min(3, width / 10) });
		stretch.moments = momentsOf(stretch);
		stretch.rank = landmarks.findIndex((ms) => ms >= stretch.start && ms < stretch.end);
		stretch.landmark = landmarks[stretch.rank];
		x += width;
	}
	return stretches;
}
