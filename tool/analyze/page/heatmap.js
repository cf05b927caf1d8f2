// SPDX-License-Identifier: GPL-2.0
// Drawing the heat map. A cell covers whole buckets and columns, and is shaded by its count divided by its area.

const MARGIN = { left: 56, right: 8, top: 16, bottom: spansDates ? 40 : 26 };
const TICK_SECONDS = [0.001, 0.01, 0.1, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200];
const TICK_WIDTH = 90;
const MAX_ROWS = 100;
const LAST_RAMP_STOP = 4;
// The most by which a bucket's end exceeds a time in it, as a share of that time.
const BUCKET_WIDTH = 1 / 16;

// The layout of the heat map as it was last drawn.
const plot = { canvas: byId("heatmap") };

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

const xOf = (ms) => MARGIN.left + plot.width * (ms - state.view.start) / (state.view.end - state.view.start);
const timeAt = (x) => state.view.start + (state.view.end - state.view.start) * (x - MARGIN.left) / plot.width;
const yOf = (ns) => MARGIN.top + plot.height * Math.log(plot.rows.at(-1).high / ns) / Math.log(plot.rows.at(-1).high / plot.rows[0].low);
const middleOf = ({ start, end }) => (start + end) / 2;
// The I/Os a second in a cell. Columns differ in length, so their counts cannot share a scale.
const rateOf = (group, row) => 1000 * row.countIn(group.sum) / Math.max(group.sum.span, 1);

// Columns too narrow to see are added together, so the worst I/O is never lost between pixels.
// The groups fill the view, and a gap is a group without columns.
function groupColumns(choice) {
	const perPixel = (state.view.end - state.view.start) / plot.width;
	const least = report.step < 10 * perPixel ? 0.9 * report.step : 3 * perPixel, groups = [];
	report.columns.forEach((column, i) => {
		const gap = { start: report.columns[i - 1]?.end ?? column.start, end: column.start, columns: [] }, last = groups.at(-1);
		if (clip(gap, state.view))
			groups.push(gap);
		if (!clip(column, state.view))
			return;
		if (last?.end === column.start && last.end - last.start < least && column.end - column.start < least)
			Object.assign(last, { end: column.end }).columns.push(column);
		else
			groups.push({ start: column.start, end: column.end, columns: [column] });
	});
	return groups.map((group) => ({ ...group, sum: total(group.columns, choice) }));
}

// A canvas knows no variables, so the browser works the colour out as that of the canvas's own text.
function resolve(colour) {
	plot.canvas.style.color = colour;
	return getComputedStyle(plot.canvas).color;
}

const colourNamed = (name) => resolve(`var(--${name})`);

function rampColour(shade) {
	const at = Math.min(shade, 0.9999) * LAST_RAMP_STOP, stop = Math.floor(at);
	return resolve(`color-mix(in srgb, var(--ramp${stop}), var(--ramp${stop + 1}) ${100 * (at - stop)}%)`);
}

function box(pen, colour, start, end, top, bottom) {
	const left = Math.round(Math.max(xOf(start), MARGIN.left));
	const right = Math.round(Math.min(xOf(end), MARGIN.left + plot.width));
	pen.fillStyle = colour;
	pen.fillRect(left, Math.round(top), Math.max(right - left, 2), Math.round(bottom) - Math.round(top));
}

function hatch(pen) {
	const tile = Object.assign(document.createElement("canvas"), { width: 6, height: 6 }).getContext("2d");
	tile.strokeStyle = colourNamed("edge");
	tile.stroke(new Path2D("M0 6L6 0"));
	return pen.createPattern(tile.canvas, "repeat");
}

// The shading follows the tool's heat.c. Both arguments are multiples of the lowest density.
function shadeOf(density, peak) {
	return (Math.log(density) / Math.log(peak) + (Math.sqrt(density) - 1) / (Math.sqrt(peak) - 1)) / 2;
}

function drawMarks(pen) {
	const gap = hatch(pen);
	for (const group of plot.groups) {
		const { start, end, sum } = group;
		if (sum.off || unrecorded(group, group.columns))
			box(pen, gap, start, end, MARGIN.top, MARGIN.top + plot.height);
		if (markOf(sum))
			box(pen, colourNamed(markOf(sum)), start, end, MARGIN.top - 10, MARGIN.top - 4);
	}
}

// The legend's ends are the lowest and the highest rate of the cells in view.
function drawCells(pen) {
	const cells = plot.groups.flatMap((group) => plot.rows.map((row) => ({ group, row, rate: rateOf(group, row) })))
		.filter((cell) => cell.rate);
	const densityOf = ({ row, rate }) => rate / (yOf(row.low) - yOf(row.high));
	const endsOf = (valueOf) => cells.map(valueOf).reduce(([x, y], value) => [Math.min(x, value), Math.max(y, value)], [Infinity, 0]);
	const [lowest, highest] = endsOf(densityOf), palette = Array.from({ length: 64 }, (_, i) => rampColour(i / 63));

	for (const cell of cells) {
		const shade = shadeOf(densityOf(cell) / lowest, Math.max(highest / lowest, 2));
		box(pen, palette[Math.round(63 * shade)], cell.group.start, cell.group.end, yOf(cell.row.high), yOf(cell.row.low));
	}
	byId("scale").hidden = !cells.length;
	[byId("scale-low").textContent, byId("scale-high").textContent] = endsOf((cell) => cell.rate).map(formatRate);
	byId("ramp").style.background = `linear-gradient(to right, ${palette})`;
}

function label(pen, text, x, y, align, colour = "faint") {
	Object.assign(pen, { textAlign: align, fillStyle: colourNamed(colour), strokeStyle: colourNamed("paper"), lineWidth: 3 });
	pen.strokeText(text, x, y);
	pen.fillText(text, x, y);
}

// In a report over several dates, the first time of each date has that date beneath it.
function drawTimes(pen) {
	const { start, end } = state.view, bottom = MARGIN.top + plot.height, shift = 1000 * report.utcOffset;
	const least = TICK_WIDTH * (end - start) / plot.width;
	const step = 1000 * TICK_SECONDS.find((seconds) => 1000 * seconds > least) || DAY * Math.ceil(least / DAY);
	let date = null;

	for (let ms = Math.ceil((start + shift) / step) * step - shift; ms <= end; ms += step) {
		const x = Math.min(xOf(ms), MARGIN.left + plot.width - 30);
		box(pen, colourNamed("edge"), ms, ms, bottom, bottom + 5);
		label(pen, formatTime(ms, { date: false, unit: step < 1000 ? 1 : 1000 }).slice(0, step < 6e4 ? 12 : 5), x, bottom + 19, "center");
		if (spansDates && formatDate(ms) !== date)
			label(pen, date = formatDate(ms), x, bottom + 34, "center");
	}
}

function drawAxes(pen) {
	for (const ns of latencyTicks(plot.rows[0].low, plot.rows.at(-1).high, plot.height / 36)) {
		box(pen, colourNamed("grid"), state.view.start, state.view.end, yOf(ns), yOf(ns) + 1);
		label(pen, formatLatency(ns), MARGIN.left - 8, yOf(ns) + 4, "right");
	}
	drawTimes(pen);
	Object.assign(pen, { strokeStyle: colourNamed("edge"), lineWidth: 1 });
	pen.strokeRect(MARGIN.left - 0.5, MARGIN.top - 0.5, plot.width + 1, plot.height + 1);
}

function drawThreshold(pen, { devices, ops }) {
	const thresholds = devices.flatMap((device) => ops.map((op) => device.thresholds[op]));
	const ns = Math.min(...thresholds);
	if (ns < plot.rows[0].low || ns > plot.rows.at(-1).high)
		return;
	Object.assign(pen, { strokeStyle: colourNamed("alarm"), lineWidth: 1 });
	pen.setLineDash([6, 4]);
	pen.stroke(new Path2D(`M${MARGIN.left} ${yOf(ns)}h${plot.width}`));
	pen.setLineDash([]);
	label(pen, `${new Set(thresholds).size > 1 ? "lowest " : ""}threshold, ${formatLatency(ns)}`, MARGIN.left + 6, yOf(ns) - 6, "left", "alarm");
}

// If the slowest I/O is among the outliers, the ring is where it completed, and a line leads there from its start.
function ringSlowest(pen) {
	const { columns, sum } = plot.slowest, y = yOf(Math.max(sum.max, plot.rows[0].high)) + 1;
	const io = outliersIn(columns).find(({ ns }) => Math.abs(ns / sum.max - 1) < BUCKET_WIDTH);
	const ms = io?.end ?? middleOf(clip(plot.slowest, state.view));

	if (ms < state.view.start || ms > state.view.end)
		return;
	Object.assign(pen, { strokeStyle: colourNamed("ink"), lineWidth: 1.5 });
	pen.beginPath();
	pen.arc(xOf(ms), y, 9, 0, 2 * Math.PI);
	if (io) {
		pen.moveTo(xOf(Math.max(io.start, state.view.start)), y);
		pen.lineTo(xOf(ms), y);
	}
	pen.stroke();
}

// Lay an element over a range, or over one row of it.
function placeBand(id, range, row = { low: plot.rows[0].low, high: plot.rows.at(-1).high }) {
	const band = byId(id), seen = range && clip(range, state.view);
	band.hidden = !seen;
	if (seen)
		Object.assign(band.style, { left: `${xOf(seen.start)}px`, width: `${Math.max(xOf(seen.end) - xOf(seen.start), 3)}px`,
			top: `${yOf(row.high)}px`, height: `${yOf(row.low) - yOf(row.high)}px` });
}

// The sharpness is the number of the canvas's pixels along one of the page's.
function drawHeatmap(sharpness) {
	const { canvas } = plot, pen = canvas.getContext("2d"), choice = chosen();

	plot.width = canvas.clientWidth - MARGIN.left - MARGIN.right;
	plot.height = canvas.clientHeight - MARGIN.top - MARGIN.bottom;
	plot.rows = latencyRows(total(report.columns, choice).counts, MAX_ROWS);
	plot.groups = groupColumns(choice);
	plot.slowest = plot.groups.reduce((x, y) => y.sum.max > x.sum.max ? y : x);
	canvas.width = canvas.clientWidth * sharpness;
	canvas.height = canvas.clientHeight * sharpness;
	pen.scale(sharpness, sharpness);
	pen.font = "12px system-ui, sans-serif";
	// Firefox prints a transparent canvas with dark fringes.
	pen.fillStyle = colourNamed("paper");
	pen.fillRect(0, 0, canvas.clientWidth, canvas.clientHeight);

	drawAxes(pen);
	drawMarks(pen);
	drawCells(pen);
	drawThreshold(pen, choice);
	if (plot.slowest.sum.count)
		ringSlowest(pen);
	else
		label(pen, plot.groups.some(({ sum }) => sum.lacking) ? "No I/O here has that time." : "No I/O was counted here.",
			MARGIN.left + plot.width / 2, MARGIN.top + plot.height / 2, "center", "ink");
}
