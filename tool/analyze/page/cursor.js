// SPDX-License-Identifier: GPL-2.0
// Reading the heat map's cells and choosing ranges on it, with a pointer or with the keyboard.

// A pointer that moves by fewer pixels than this has clicked, and not dragged.
const LEAST_DRAG = 6;
const SHORTEST_VIEW = 10;

// The keyboard's place is a time and a latency, which outlast a zoom. Shift extends a range from the anchor.
const cursor = { ms: null, ns: 0, anchor: null, dragFrom: null };

const groupAt = (ms) => runAt(plot.groups, ms);
const rowAt = (ns) => plot.rows.find(({ high }) => ns < high) ?? plot.rows.at(-1);

// This also marks the cell, and the range that is being chosen.
function describeCell(group, row, range) {
	const { sum, columns } = group, missing = unrecorded(group, columns), count = row.countIn(sum);
	const heading = `${formatRange(group)} (${formatSpan(lengthOf(group))})`;

	show("pointed", band("ink", range), ["paper", "ink"].map((name, i) =>
		shape("rect", { ...stroked(name), ...areaOf(group, row), "stroke-width": 5 - 3 * i })));
	if (!columns.length)
		return [heading, "This time was not recorded."];
	return [heading,
		`${formatLatency(row.first && row.low)} to ${formatLatency(row.high)}: ${plural(count, "I/O")}` +
			(count ? `, ${formatRate(rateOf(group, row))} a second` : ""),
		`In this column: ${plural(sum.count, "I/O")}${sum.count ? `, the slowest up to ${formatLatency(sum.max)}` : ""}`,
		missing && `${formatSpan(missing)} of this time was not recorded.`,
		sum.stuck && `${sum.stuck} stuck, the oldest for ${formatLatency(sum.oldest)}`,
		sum.errors && `${plural(sum.errors, "I/O")} failed.`,
		sum.unsure && "I/O in flight was unknown.",
		sum.stopped && `A device was ${report.states[sum.stopped]}.`,
		sum.waited && "I/O waited for admission, which the full time includes."].filter(Boolean);
}

function draggedRange(event) {
	const [start, end] = [cursor.dragFrom, event.offsetX].map(timeAt).sort((x, y) => x - y);
	return cursor.dragFrom !== null && Math.abs(event.offsetX - cursor.dragFrom) >= LEAST_DRAG ? clip({ start, end }, state.view) : null;
}

function describePointed(event) {
	const ms = timeAt(event.offsetX);
	const row = plot.rows.find(({ low, high }) => event.offsetY <= yOf(low) && event.offsetY > yOf(high));
	return row && isInView(ms) ? describeCell(groupAt(ms), row, draggedRange(event)) : null;
}

function startDrag(event) {
	cursor.dragFrom = event.button ? null : event.offsetX;
	event.target.setPointerCapture(event.pointerId);
}

// A click selects one column or gap. It replaces no selection, since it is then mostly a slip.
function endDrag(event) {
	const field = document.querySelector("#drag :checked").value;
	const isFree = !{ view: true, a: state.a ?? state.finding ?? state.b, b: state.b }[field];
	const clicked = cursor.dragFrom !== null && isFree ? groupAt(timeAt(event.offsetX)) : null;
	const range = draggedRange(event) ?? clicked;

	cursor.dragFrom = null;
	if (range)
		update({ [field]: range });
}

// The keyboard's range, which is one column until Shift extends it.
function markedRange() {
	const [first, last] = [cursor.anchor ?? cursor.ms, cursor.ms].sort((x, y) => x - y);
	return { start: first < state.view.start ? first : groupAt(first).start, end: last > state.view.end ? last : groupAt(last).end };
}

// Centre the view on the cursor, as far as the report's ends allow.
function scaleView(factor) {
	const length = Math.min(Math.max(factor * lengthOf(state.view), SHORTEST_VIEW), lengthOf(whole));
	const start = clamp(cursor.ms - length / 2, whole.start, whole.end - length);
	update({ view: { start, end: start + length } });
}

// A step past the edge of the view moves the view.
function moveAcross(steps, { shiftKey }) {
	const from = groupAt(cursor.ms), to = runFrom(plot.groups, cursor.ms, steps);

	cursor.anchor = shiftKey ? cursor.anchor ?? middleOf(from) : null;
	cursor.ms = middleOf(clip(to, state.view));
	if (to === from && Number.isFinite(steps)) {
		cursor.ms = clamp(steps < 0 ? to.start - 1 : to.end, whole.start, whole.end - 1);
		scaleView(1);
	}
}

// Empty cells are passed over.
function moveUp(direction) {
	const rows = direction > 0 ? plot.rows : [...plot.rows].reverse(), { sum } = groupAt(cursor.ms);
	cursor.ns = rows.slice(rows.indexOf(rowAt(cursor.ns)) + 1).find((row) => row.countIn(sum))?.low ?? cursor.ns;
}

function choose(field) {
	const range = markedRange();
	cursor.anchor = null;
	update({ [field]: range });
}

const KEYS = {
	...stepKeys(moveAcross),
	ArrowUp: () => moveUp(1),
	ArrowDown: () => moveUp(-1),
	"+": () => scaleView(1 / 2),
	"=": () => scaleView(1 / 2),
	"-": () => scaleView(2),
	Enter: () => choose("view"),
	a: () => choose("a"),
	b: () => choose("b"),
	Escape: () => Object.assign(cursor, { anchor: null }),
};

// A cursor that is not in view starts at the slowest I/O.
function keepCursorInView() {
	if (cursor.ms === null || !isInView(cursor.ms))
		Object.assign(cursor, { ms: middleOf(clip(plot.slowest, state.view)), ns: plot.slowest.sum.max, anchor: null });
}

function showCursor() {
	keepCursorInView();
	const { left, top } = byId("heatmap").getBoundingClientRect(), row = rowAt(cursor.ns);
	showTooltip({ clientX: left + xOf(cursor.ms), clientY: top + yOf(row.low) }, describeCell(groupAt(cursor.ms), row, cursor.anchor && markedRange()));
}

function setUpCursor() {
	const map = byId("heatmap");
	let presses = 0;

	followPointer(map, describePointed);
	map.addEventListener("pointerdown", startDrag);
	map.onpointerup = endDrag;
	map.onpointercancel = () => {
		cursor.dragFrom = null;
		hideTooltip();
	};
	// A double click that began on a lane ends here, and must not undo the lane's zoom.
	addEventListener("pointerdown", ({ target }) => { presses = target === map ? presses + 1 : 0; });
	map.ondblclick = () => presses > 1 && update({ view: null });
	followKeys(map, KEYS, showCursor, keepCursorInView);
}
