/** What each reading should give, worked out slowly from the objects that avsc decodes. */

import { epochFromNumber, parseTime } from '../../../src/codecs/time-text.ts';
import { fingerprintBytes, fingerprintUtf8 } from '../../../src/core/fingerprint.ts';
import { Zone } from '../../../src/core/time/zone.ts';
import { keyOf, ZONE } from './support.ts';

const zone = Zone.named(ZONE);

/** avsc drops logical types, so the JSON is followed beside it. */
export function oracleOf(schema, root, plan) {
  const names = new Map();
  const index = (json, type) => {
    if (typeof json === 'string') return;
    if (type.name) names.set(type.name, json);
    if (Array.isArray(json)) for (const [i, branch] of json.entries()) index(branch, type.types[i]);
    for (const [i, field] of json.fields?.entries() ?? []) index(field.type, type.fields[i].type);
    if (type.itemsType) index(json.items, type.itemsType);
    if (type.valuesType) index(json.values, type.valuesType);
  };
  index(schema, root);

  const cell = (as, given, type, value, steps) => {
    if (value === null || value === undefined) return null;
    const json = names.get(type.name) ?? given;
    if (type.types) {
      const at = type.types.findIndex(({ branchName }) => Object.hasOwn(value, branchName));
      return cell(as, json[at], type.types[at], value[type.types[at].branchName], steps);
    }
    if (steps.length === 0) return leaf(as, json, type, value);
    const [step, ...rest] = steps;
    if (type.valuesType) return cell(as, json.values, type.valuesType, value[step], rest);
    const at = type.fields?.findIndex(({ name }) => name === step) ?? -1;
    return at < 0 ? null : cell(as, json.fields[at].type, type.fields[at].type, value[step], rest);
  };
  return (row) => plan.columns.map(({ as, column }) => cell(as, schema, root, row, column.split('.')));
}

function leaf(as, { logicalType = '', scale = 0 }, type, value) {
  if (Number.isNaN(value)) return null;
  if (as === 'presence') return true;
  if (typeof value === 'string' || typeof value === 'boolean') return text(`${value}`)[as];
  if (typeof value !== 'object') {
    const digits = Number.isInteger(value) ? `${BigInt(value)}` : `${value}`;
    return { key: keyOf(digits), value: Number(value) + 0, time: timeOf(value, logicalType) + 0 }[as];
  }
  if (!Buffer.isBuffer(value)) {
    return { key: hashOf(fingerprintBytes, type.toBuffer(value)), value: null, time: Number.NaN }[as];
  }
  const hex = value.toString('hex');
  if (logicalType === 'uuid') return text(hex.replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-'))[as];
  if (logicalType !== 'decimal')
    return { key: hashOf(fingerprintUtf8, value), value: hex, time: Number.NaN }[as];
  const unscaled = value.reduce((sum, byte) => sum * 256n + BigInt(byte), value[0] > 127 ? -1n : 0n);
  const size = unscaled < 0n ? -unscaled : unscaled;
  const unit = 10n ** BigInt(scale);
  const fraction = `.${`${unit + (size % unit)}`.slice(1)}`.replace(/\.?0*$/, '');
  const number = Number(`${unscaled}e-${scale}`);
  const digits = `${unscaled < 0n ? '-' : ''}${size / unit}${fraction}`;
  return { key: keyOf(digits), value: number, time: epochFromNumber(number) + 0 }[as];
}

export function text(value) {
  const number = /^-?(0|[1-9]\d*)(\.\d+)?$/.test(value) ? { numericText: Number(value) + 0 } : value;
  return { key: keyOf(value), value: number, time: parseTime(value, zone) + 0 };
}

function timeOf(value, logicalType) {
  const isInfinite = typeof value === 'bigint' && Math.abs(Number(value)) >= 9.2233720368e18;
  if (isInfinite || logicalType.startsWith('time-')) return Number.NaN;
  const [, local, unit] = /^(local-)?timestamp-(.*)/.exec(logicalType) ?? [];
  if (!unit && typeof value === 'bigint' && Math.abs(Number(value)) >= 1e17)
    return timeOf(value, 'timestamp-nanos');
  if (!unit && logicalType !== 'date') return epochFromNumber(Number(value));
  const divisor = { millis: 1n, micros: 1000n, nanos: 1_000_000n }[unit];
  const long = BigInt(value);
  const ms = Number(unit ? long / divisor - (long % divisor < 0n ? 1n : 0n) : long * 86_400_000n);
  if (Number.isNaN(new Date(ms).getTime())) return Number.NaN;
  return local || !unit ? zone.toEpoch(ms) : ms;
}

function hashOf(fingerprint, bytes) {
  const out = new Int32Array(2);
  fingerprint(bytes, 0, bytes.length, out, 0);
  return out.join();
}
