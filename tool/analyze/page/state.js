// SPDX-License-Identifier: GPL-2.0
// What the reader has chosen. It lives in the page's address, so reloading, Back and a link all keep it.

// A range is { start, end } in ms. Returns the part of it that lies within the bounds, or null.
function clip(range, bounds = whole) {
	const start = Math.round(Math.max(range.start, bounds.start)), end = Math.round(Math.min(range.end, bounds.end));
	return start < end ? { start, end } : null;
}

function rangeField(initial) {
	return {
		initial,
		write: ({ start, end }) => `${Math.round(start)}-${Math.round(end)}`,
		read: (text) => clip({ start: Number(text.split("-")[0]), end: Number(text.split("-")[1]) }),
	};
}

function listField(names) {
	return { initial: names[0], write: String, read: (text) => names.find((name) => name === text) };
}

// Reading gives nothing for a text that does not fit this report, and the field then has its initial value.
const FIELDS = {
	device: listField(["top", "leaf", ...report.devices.map(({ device }) => device)]),
	op: listField(["all", ...OPS]),
	phase: listField(PHASES),
	view: rangeField(whole),
	a: rangeField(null),
	b: rangeField(null),
	finding: { initial: null, write: (finding) => String(findings.indexOf(finding) + 1), read: (text) => findings[text - 1] },
};

const state = {};
const WHOLE_RANGE = { view: null, a: null, b: null, finding: null };
const isInView = (ms) => ms >= state.view.start && ms <= state.view.end;

// Returns the words of the address that do not fit this report.
function readAddress() {
	const words = new URLSearchParams(location.hash.slice(1));
	for (const [name, { initial, read }] of Object.entries(FIELDS))
		state[name] = read(words.get(name) ?? "") ?? initial;
	return Object.keys(FIELDS).filter((name) => words.get(name) && !FIELDS[name].read(words.get(name)))
		.map((name) => `${name}=${words.get(name)}`);
}

function addressOf(values) {
	const words = Object.entries(FIELDS).filter(([name, { initial, write }]) =>
		values[name] && (!initial || write(values[name]) !== write(initial)));
	return `#${new URLSearchParams(words.map(([name, { write }]) => [name, write(values[name])]))}`;
}

// A value of null resets its field. A chosen finding stands for range A, so a new A ends that choice.
function update(change) {
	const address = addressOf({ ...state, ...change.a && { finding: null }, ...change });
	if (address === (location.hash || "#"))
		return;
	history.pushState("seen", "", address);
	dispatchEvent(new Event("hashchange"));
}

// The keyboard follows the reader there.
function goToMap() {
	byId("map").scrollIntoView();
	byId("heatmap").focus({ preventScroll: true });
}

// The chosen devices, ops and phase, as total() takes them.
function chosen() {
	const isLayer = ["top", "leaf"].includes(state.device);
	return { devices: report.devices.filter((device) => isLayer ? device[state.device] : device.device === state.device),
		withIdle: isLayer, ops: state.op === "all" ? BLOCK_OPS : [OPS.indexOf(state.op)], phase: PHASES.indexOf(state.phase) };
}
