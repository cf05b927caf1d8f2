// SPDX-License-Identifier: GPL-2.0
// Times on the wall clock. They are in the zone where the report was made, so that every reader sees the same ones.

const DAY = 864e5;
// The length of a time's text for each unit, in ms, to which it can be rounded.
const TIME_LENGTHS = { 1000: 19, 100: 21, 1: 23 };

const roundTo = (unit, ms) => Math.round(ms / unit) * unit;
// An event's time is rounded down with this, so that it never seems to begin late.
const secondOf = (ms) => ms - ms % 1000;
const localText = (ms) => new Date(ms + 1000 * report.utcOffset).toISOString().replace("T", " ");
const formatDate = (ms) => localText(ms).slice(0, 10);
const spansDates = formatDate(whole.start) !== formatDate(roundTo(1000, whole.end));

function formatTime(ms, { date = spansDates, unit = 1000 } = {}) {
	return localText(roundTo(unit, ms)).slice(date ? 0 : 11, TIME_LENGTHS[unit]);
}

// The coarsest unit in which a range still stands for the same columns, so that typing it gives the same figures.
function unitOf(range) {
	const columns = columnsIn(range);
	return [1000, 100].find((unit) => {
		const start = roundTo(unit, range.start), end = roundTo(unit, range.end), others = columnsIn({ start, end });
		return start < end && others.length === columns.length && others[0] === columns[0];
	}) ?? 1;
}

function formatRange({ start, end }, { date = spansDates, unit = unitOf({ start, end }) } = {}) {
	const endsLater = formatDate(roundTo(unit, start)) !== formatDate(roundTo(unit, end));
	return `${formatTime(start, { date, unit })} to ${formatTime(end, { date: endsLater, unit })}`;
}

const formatDated = (range) => formatRange(range, { date: true, unit: 1000 });

function formatZone() {
	const offset = new Date(1000 * Math.abs(report.utcOffset)).toISOString().slice(11, 16);
	return report.utcOffset ? `UTC${report.utcOffset < 0 ? "-" : "+"}${offset}` : "UTC";
}
