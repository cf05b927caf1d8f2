// SPDX-License-Identifier: GPL-2.0
// Drawing the heat map. A cell covers whole buckets and columns, and is shaded by its count divided by its area.

const MARGIN = { left: 56, right: 8, top: 16, bottom: spansDates ? 40 : 26 };
const TICK_SECONDS = [0.001, 0.01, 0.1, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200];
const TICK_WIDTH = 90;
const MAX_ROWS = 100;
const LAST_RAMP_STOP = 4;
const NR_SHADES = 64;
// The most by which a bucket's end exceeds a time in it, as a share of that time.
const BUCKET_WIDTH = 1 / 16;

// The layout of the heat map as it was last drawn. Its axis goes from the latency "low" to "high".
const plot = {};

// Divide the buckets in use into equal rows. The first row also counts every faster I/O.
function latencyRows(counts, most) {
	const used = [...counts.keys()].filter((index) => counts[index]);
	const bucketAt = (ns) => report.bucketStarts.findIndex((start) => start >= ns);
	const low = Math.max((used[0] ?? bucketAt(13e3)) - 8, bucketAt(1e3)), high = Math.max(used.at(-1) ?? bucketAt(265e6), low + 24) + 8;
	const size = [1, 2, 4, 8, 16].find((buckets) => (high - low) / buckets <= most);
	const rows = [];
	for (let first = low - low % size; first <= high && first < BUCKETS; first += size)
		rows.push({ first: rows.length ? first : 0, end: first + size, low: bucketStart(first), high: bucketStart(first + size) });
	return rows.map((row) => ({ ...row, countIn: (sum) => sum.counts.subarray(row.first, row.end).reduce((x, y) => x + y) }));
}

const xOf = (ms) => MARGIN.left + plot.width * (clamp(ms, state.view.start, state.view.end) - state.view.start) / lengthOf(state.view);
const timeAt = (x) => state.view.start + lengthOf(state.view) * (x - MARGIN.left) / plot.width;
const yOf = (ns) => MARGIN.top + plot.height * Math.log(plot.high / ns) / Math.log(plot.high / plot.low);
// The I/Os a second in a cell. Columns differ in length, so their counts cannot share a scale.
const rateOf = (group, row) => 1000 * row.countIn(group.sum) / Math.max(group.sum.span, 1);

// The pixels of a range, or of one row of it.
function areaOf({ start, end }, { low, high } = plot) {
	const [x, right, y, bottom] = [xOf(start), xOf(end), yOf(high), yOf(low)].map(Math.round);
	return { x, y, width: Math.max(right - x, 2), height: bottom - y };
}

const band = (name, range) => range && clip(range, state.view) && rect(name, { ...areaOf(range), class: "band" });

// Columns too narrow to see are added together, so the worst I/O is never lost between pixels.
function groupColumns(choice) {
	const perPixel = lengthOf(state.view) / plot.width;
	const least = report.step < 10 * perPixel ? 0.9 * report.step : 3 * perPixel;
	return runsOf((run, column) => run.end === column.start && lengthOf(run) < least && lengthOf(column) < least)
		.filter((group) => clip(group, state.view)).map((group) => ({ ...group, sum: total(group.columns, choice) }));
}

function rampColour(shade) {
	const at = Math.min(shade, 0.9999) * LAST_RAMP_STOP, stop = Math.floor(at);
	return `color-mix(in srgb, var(--ramp${stop}), var(--ramp${stop + 1}) ${100 * (at - stop)}%)`;
}

// The shading follows the tool's heat.c. Both arguments are multiples of the lowest density.
function shadeOf(density, peak) {
	return (Math.log(density) / Math.log(peak) + (Math.sqrt(density) - 1) / (Math.sqrt(peak) - 1)) / 2;
}

function marksOf(group) {
	return [(group.sum.off || unrecorded(group, group.columns)) && rect("gap", areaOf(group)),
		markOf(group.sum) && rect(markOf(group.sum), { ...areaOf(group), y: MARGIN.top - 10, height: 6 })];
}

// There can be 50,000 cells, so those of one shade are one path. The legend gets the lowest and the highest rate in view.
function drawCells() {
	const cells = plot.groups.flatMap((group) => plot.rows.map((row) => ({ group, row, rate: rateOf(group, row) })))
		.filter((cell) => cell.rate);
	const densityOf = ({ row, rate }) => rate / (yOf(row.low) - yOf(row.high));
	const endsOf = (valueOf) => cells.map(valueOf).reduce(([x, y], value) => [Math.min(x, value), Math.max(y, value)], [Infinity, 0]);
	const [lowest, highest] = endsOf(densityOf);
	const shades = Map.groupBy(cells, (cell) => Math.round(NR_SHADES * shadeOf(densityOf(cell) / lowest, Math.max(highest / lowest, 2))));
	const outline = ({ x, y, width, height }) => `M${x} ${y}h${width}v${height}H${x}z`;

	byId("scale").hidden = !cells.length;
	[byId("scale-low").textContent, byId("scale-high").textContent] = endsOf((cell) => cell.rate).map(formatRate);
	return [...shades].map(([shade, own]) =>
		shape("path", { class: "shade", style: `--own: ${rampColour(shade / NR_SHADES)}`, d: own.map(({ group, row }) => outline(areaOf(group, row))).join("") }));
}

// In a report over several dates, the first time of each date has that date beneath it.
function timeAxis() {
	const { start, end } = state.view, bottom = MARGIN.top + plot.height, shift = 1000 * report.utcOffset;
	const least = TICK_WIDTH * (end - start) / plot.width, ticks = [];
	const step = 1000 * TICK_SECONDS.find((seconds) => 1000 * seconds > least) || DAY * Math.ceil(least / DAY);

	for (let ms = Math.ceil((start + shift) / step) * step - shift; ms <= end; ms += step) {
		const x = Math.min(xOf(ms), MARGIN.left + plot.width - 30);
		ticks.push(line("edge", `M${xOf(ms)} ${bottom}v5`),
			label(formatTime(ms, { date: false, unit: step < 1000 ? 1 : 1000 }).slice(0, step < 6e4 ? 12 : 5), x, bottom + 19),
			spansDates && (!ticks.length || formatDate(ms) !== formatDate(ms - step)) && label(formatDate(ms), x, bottom + 34));
	}
	return ticks;
}

const across = (name, ns) => line(name, `M${MARGIN.left} ${Math.round(yOf(ns)) + 0.5}h${plot.width}`);

function latencyAxis() {
	return latencyTicks(plot.low, plot.high, plot.height / 36)
		.map((ns) => [across("grid", ns), label(formatLatency(ns), MARGIN.left - 8, yOf(ns) + 4, "end")]);
}

function thresholdOf({ devices, ops }) {
	const thresholds = devices.flatMap((device) => ops.map((op) => device.thresholds[op])), ns = Math.min(...thresholds);
	return ns >= plot.low && ns <= plot.high && [fill(across("alarm", ns), { "stroke-dasharray": "6 4" }),
		label(`${new Set(thresholds).size > 1 ? "lowest " : ""}threshold, ${formatLatency(ns)}`, MARGIN.left + 6, yOf(ns) - 6, "start", "alarm")];
}

// If the slowest I/O is among the outliers, the ring is where it completed, and a line leads there from its start.
function ringSlowest() {
	const { columns, sum } = plot.slowest, y = yOf(Math.max(sum.max, plot.rows[0].high)) + 1;
	const io = outliersIn(columns).find(({ ns }) => Math.abs(ns / sum.max - 1) < BUCKET_WIDTH);
	const ms = io?.end ?? middleOf(clip(plot.slowest, state.view));

	return isInView(ms) && [shape("circle", { ...stroked("ink"), cx: xOf(ms), cy: y, r: 9 }), io && line("ink", `M${xOf(io.start)} ${y}H${xOf(ms)}`)];
}

function sayWhyEmpty() {
	return label(plot.groups.some(({ sum }) => sum.lacking) ? "No I/O here has that time." : "No I/O was counted here.",
		MARGIN.left + plot.width / 2, MARGIN.top + plot.height / 2, "middle", "ink");
}

function sideBand({ name, range }) {
	return clip(range, state.view) && [band(name, range),
		shape("g", { "font-weight": 700 }, label(name.toUpperCase(), xOf(range.end) - 5, yOf(plot.low) - 6, "end", name))];
}

// Side A has no band while it only follows the view.
function drawHeatmap({ sides }) {
	const { clientWidth, clientHeight } = byId("heatmap"), choice = chosen();

	plot.width = clientWidth - MARGIN.left - MARGIN.right;
	plot.height = clientHeight - MARGIN.top - MARGIN.bottom;
	plot.rows = latencyRows(total(report.columns, choice).counts, MAX_ROWS);
	[plot.low, plot.high] = [plot.rows[0].low, plot.rows.at(-1).high];
	plot.groups = groupColumns(choice);
	plot.slowest = plot.groups.reduce((x, y) => y.sum.max > x.sum.max ? y : x);
	show("cells", latencyAxis(), plot.groups.map(marksOf), drawCells(), shape("rect", { ...stroked("edge"), ...areaOf(state.view) }));
	show("notes", timeAxis(), sides.slice(state.a ?? state.finding ? 0 : 1).map(sideBand), thresholdOf(choice),
		plot.slowest.sum.count ? ringSlowest() : sayWhyEmpty());
}
