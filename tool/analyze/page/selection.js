// SPDX-License-Identifier: GPL-2.0
// Which columns the chosen ranges stand for, and what they are compared with.

// The part of the page that a finding's figures are of. They can be of a time that the page lacks.
const rangeOf = (finding) => clip(finding.figures) ?? clip(finding) ?? whole;

// A side is made of whole columns, so the range that it covers can differ from the one asked for.
function sideOf(name, asked) {
	const columns = columnsIn(asked);
	const columnAround = (ms) => report.columns.find(({ start, end }) => start < ms && ms < end);
	const first = columnAround(asked.start), last = columnAround(asked.end);
	const range = { start: (columns.includes(first) ? first.start : first?.end) ?? asked.start,
		end: (columns.includes(last) ? last.end : last?.start) ?? asked.end };
	return { name, asked, range, columns, missing: unrecorded(range, columns) };
}

// No I/O is compared with itself: the side with more columns gives up those that both have.
function separate(sides) {
	const [longer, shorter] = sides[1].columns.length > sides[0].columns.length ? [sides[1], sides[0]] : sides;
	const kept = longer.columns.filter((column) => !shorter.columns.includes(column));
	if (kept.length < longer.columns.length)
		Object.assign(longer, { columns: kept, without: shorter.name });
}

function baselineOf([a, b]) {
	if (b)
		return { title: "range A", columns: a.columns };
	if (state.finding?.baselineColumn)
		return { title: `the finding's baseline, ${formatDated(state.finding.baselineColumn)}`, columns: [state.finding.baselineColumn] };
	const columns = report.columns.filter((column) => !a.columns.includes(column));
	return columns.length ? { title: "the time outside range A", columns } : null;
}

// Returns side A, then B if there is one. The last side is the subject. The periods are it and its baseline, if any.
function currentSelection() {
	const finding = state.a ? null : state.finding;
	const sides = [{ ...sideOf("a", finding ? rangeOf(finding) : state.a ?? (state.b ? whole : state.view)), finding }];
	if (state.b) {
		sides.push(sideOf("b", state.b));
		separate(sides);
	}
	const subject = sides.at(-1), baseline = baselineOf(sides);
	return { sides, subject, baseline, periods: baseline ? [subject, baseline] : [subject] };
}
