/** The logical types of Kafka Connect and Debezium, which Avro schemas carry in `connect.name`. */
import { isJsonObject, LIMITS, type Logical, type RecordType, UNITS_PER_MS } from './model.ts';

type Attributes = Readonly<Record<string, unknown>>;

const { millis, micros, nanos } = UNITS_PER_MS;
const CONNECT = 'org.apache.kafka.connect.data';
const DEBEZIUM = 'io.debezium.time';
const VARIABLE_DECIMAL = 'io.debezium.data.VariableScaleDecimal';

/** By name and base type. Debezium's timestamps stand for columns that have no zone. */
const LOGICALS = new Map<string, Logical>([
  [`${CONNECT}.Date int`, { name: 'date' }],
  [`${CONNECT}.Time int`, { name: 'time-of-day', unitsPerMs: millis }],
  [`${CONNECT}.Timestamp long`, { name: 'timestamp', unitsPerMs: millis, local: false }],
  [`${DEBEZIUM}.Date int`, { name: 'date' }],
  [`${DEBEZIUM}.Time int`, { name: 'time-of-day', unitsPerMs: millis }],
  [`${DEBEZIUM}.MicroTime long`, { name: 'time-of-day', unitsPerMs: micros }],
  [`${DEBEZIUM}.NanoTime long`, { name: 'time-of-day', unitsPerMs: nanos }],
  [`${DEBEZIUM}.Timestamp long`, { name: 'timestamp', unitsPerMs: millis, local: true }],
  [`${DEBEZIUM}.MicroTimestamp long`, { name: 'timestamp', unitsPerMs: micros, local: true }],
  [`${DEBEZIUM}.NanoTimestamp long`, { name: 'timestamp', unitsPerMs: nanos, local: true }],
]);

export function connectLogical(kind: string, attributes: Attributes): Logical | undefined {
  const { 'connect.name': name, 'connect.parameters': parameters } = attributes;
  if (typeof name !== 'string') return undefined;
  if (name !== `${CONNECT}.Decimal` || kind !== 'bytes') return LOGICALS.get(`${name} ${kind}`);
  const text = isJsonObject(parameters) ? parameters.scale : undefined;
  const scale = typeof text === 'string' || typeof text === 'number' ? Number(text) : Number.NaN;
  return Number.isInteger(scale) && Math.abs(scale) <= LIMITS.decimalScale
    ? { name: 'decimal', scale }
    : undefined;
}

export function isVariableDecimal({ name, fields }: RecordType, attributes: Attributes): boolean {
  if (name !== VARIABLE_DECIMAL && attributes['connect.name'] !== VARIABLE_DECIMAL) return false;
  return fields.map((field) => `${field.name} ${field.type.kind}`).join() === 'scale int,value bytes';
}
