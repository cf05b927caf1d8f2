// SPDX-License-Identifier: GPL-2.0
// Reading the samples, which are coded as in store/codec.c, and adding them up.
/* global report */
/* exported OPS, PHASES, BUCKETS, bucketStart, deviceOf, state, chosenDevices, chosenOps, total,
   percentile, columnsIn */
"use strict";

const OPS = ["read", "write", "flush", "discard"];
const PHASES = ["total", "disk", "queue"];
const BUCKETS = 544;
const FLAG_OFF = 1;

// What the reader has chosen. A range is { start, end } in ms.
const state = { device: "top", op: "all", phase: 0, view: null, a: null, b: null };

const bucketStart = (index) => index < 16 ? index : (16 + index % 16) * 2 ** (Math.floor(index / 16) - 1);
const deviceOf = (id) => report.devices.find((device) => device.id === id);

// Values can pass 32 bits, so this multiplies where C would shift.
class Bits {
	constructor(base64) {
		this.bytes = atob(base64);
		this.position = 0;
	}

	bit() {
		return this.bytes.charCodeAt(this.position >> 3) >> (7 - this.position++ % 8) & 1;
	}

	append(value, count) {
		for (; count > 0; count--)
			value = 2 * value + this.bit();
		return value;
	}

	code(order) {
		let length = 0;
		while (!this.bit() && length <= 64)
			length++;
		return length ? this.append(1, length + order - 1) : this.append(0, order);
	}

	number() {
		const length = this.code(0);
		return length ? this.append(1, length - 1) : 0;
	}

	hist() {
		const size = this.number();
		const hist = { sum: this.number(), indexes: new Uint16Array(size), counts: new Float64Array(size) };
		for (let i = 0, index = -1, count = 0; i < size; i++) {
			const length = count < 2 ** 32 ? 32 - Math.clz32(count) : count.toString(2).length;
			hist.indexes[i] = index += this.code(0) + 1;
			const change = this.code((length + 1) >> 1);
			hist.counts[i] = count += change % 2 ? -(change + 1) / 2 : change / 2;
		}
		return hist;
	}
}

function decodeSample(base64) {
	const bits = new Bits(base64);
	const numbers = (count) => Array.from({ length: count }, () => bits.number());
	const [flags, , , stuck, oldest] = numbers(5);
	const ops = OPS.map(() => {
		const [, errors, untimed, outliers] = numbers(4), time = PHASES.map(() => bits.hist());
		bits.hist();
		return { errors, untimed, outliers, time, openEnd: bits.number() };
	});
	return { off: Boolean(flags & FLAG_OFF), stuck, oldest, ops };
}

for (const column of report.columns)
	for (const id of Object.keys(column.samples))
		column.samples[id] = decodeSample(column.samples[id]);

function chosenDevices() {
	return report.devices.filter((device) => device[state.device] === true || String(device.id) === state.device);
}

const chosenOps = () => state.op === "all" ? [...OPS.keys()] : [OPS.indexOf(state.op)];

// A column belongs wherever its middle lies.
function columnsIn(range) {
	return report.columns.filter(({ start, end }) => start + end >= 2 * range.start && start + end < 2 * range.end);
}

// Of the chosen ops and phase. The maximum is the end of the highest bucket.
function total(columns, devices = chosenDevices(), ops = chosenOps(), phase = state.phase) {
	const sum = { counts: new Float64Array(BUCKETS), count: 0, time: 0, max: 0, span: 0, outliers: 0,
		errors: 0, untimed: 0, stuck: 0, oldest: 0, off: false };
	for (const column of columns) {
		sum.span += column.span;
		for (const sample of devices.map((device) => column.samples[device.id]).filter(Boolean)) {
			sum.stuck = Math.max(sum.stuck, sample.stuck);
			sum.oldest = Math.max(sum.oldest, sample.stuck && sample.oldest);
			sum.off ||= sample.off;
			for (const op of ops)
				addOp(sum, sample.ops[op], phase);
		}
	}
	return sum;
}

function addOp(sum, stats, phase) {
	const { indexes, counts } = stats.time[phase];
	for (let i = 0; i < indexes.length; i++) {
		sum.counts[indexes[i]] += counts[i];
		sum.count += counts[i];
	}
	if (indexes.length)
		sum.max = Math.max(sum.max, bucketStart(indexes.at(-1) + 1) - 1, phase ? 0 : stats.openEnd);
	sum.time += stats.time[phase].sum;
	sum.outliers += stats.outliers;
	sum.errors += stats.errors;
	sum.untimed += stats.untimed;
}

// As in the tool: the middle of its bucket, or null with no sample beyond it.
function percentile(sum, percent) {
	let rank = Math.ceil(sum.count * Math.round(100 * percent) / 10000);
	if (rank >= sum.count)
		return null;
	const index = sum.counts.findIndex((count) => (rank -= count) <= 0);
	return Math.floor((bucketStart(index) + bucketStart(index + 1)) / 2);
}
