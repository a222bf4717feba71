/** The doctor's steps that read a table's newest records: decoding, columns and times. */
import type { TopicInfo } from '../bus/port.ts';
import type { RecordBatch } from '../codecs/record-batch.ts';
import { amount, counted } from '../core/checks/wording.ts';
import { requireColumns } from '../core/contract/contract.ts';
import { planOf, type Table } from '../core/contract/table.ts';
import { eventTimes, isUsableTime } from '../core/engine/neighbours.ts';
import { DECODED, UNDECODABLE } from '../core/rows.ts';
import { formatDuration, iso } from '../core/time/duration.ts';
import { MINUTE_MS } from '../core/time/zone.ts';
import { FETCH_BYTES } from '../runtime/read.ts';
import type { Context } from '../runtime/task.ts';
import { type Finding, fail, ok, skipped, warn } from './doctor-findings.ts';

const SAMPLED_PARTITIONS = 16;
const SAMPLED_OFFSETS = 500;
const FETCHES_PER_PARTITION = 4;
/** Where the `readable` check turns CRITICAL by default. */
const TOLERATED_SHARE = 0.01;
/** Seconds that are read as milliseconds land in January 1970. */
const IMPLAUSIBLE_BEFORE_MS = Date.UTC(1971, 0);

export interface Sample {
  readonly records: number;
  readonly faults: readonly string[];
  /** The event times of each partition's rows, in order. */
  readonly times: readonly (readonly number[])[];
  readonly columns: readonly string[] | undefined;
}

export async function takeSample({ bus, catalog }: Context, table: Table, info: TopicInfo): Promise<Sample> {
  const scanner = await catalog.scanner(table, planOf(table.reads, table.rules));
  const filled = [...info.partitions.entries()].filter(([, { start, end }]) => end > start);
  const faults: string[] = [];
  const times: number[][] = [];
  let newest: readonly RecordBatch[] = [];
  let records = 0;
  for (const [partition, { start, end }] of filled.slice(0, SAMPLED_PARTITIONS)) {
    const own: number[] = [];
    times.push(own);
    let offset = Math.max(start, end - SAMPLED_OFFSETS);
    for (let fetches = 0; fetches < FETCHES_PER_PARTITION && offset < end; fetches++) {
      const position = { topic: table.topic, partition, offset };
      const [{ batches, next }] = await bus.fetch([position], { maxBytes: FETCH_BYTES, waitMs: 0 });
      await scanner.scan(batches, offset, end, (block) => {
        const blockTimes = eventTimes(block, table.reads.length);
        records += block.count;
        for (let row = 0; row < block.count; row++) {
          if (block.states[row] === DECODED) own.push(blockTimes[row]);
          if (block.states[row] === UNDECODABLE)
            faults.push(`partition ${partition}, offset ${block.offsets[row]}: ${block.faults.get(row)}`);
        }
      });
      const lastMs = (some: readonly RecordBatch[]) => some.at(-1)?.maxTimestamp ?? -Infinity;
      if (lastMs(batches) >= lastMs(newest)) newest = batches;
      offset = next;
    }
  }
  return { records, faults, times, columns: await scanner.columns(newest) };
}

const bySize = (count: number, total: number) => (count > total * TOLERATED_SHARE ? fail : warn);

export function examineDecoding({ records, faults }: Sample): Finding {
  if (records === 0) return skipped('The topic has no records to try.');
  if (faults.length === 0) return ok(`Decoded the newest ${counted(records, 'record')}.`);
  const first = faults[0].replace(/\.$/, '');
  return bySize(
    faults.length,
    records,
  )(
    `${amount(faults.length)} of the newest ${counted(records, 'record')} cannot be decoded (${first}). ` +
      'Check "registry", and the table\'s "schema" and "framing".',
  );
}

export function examineColumns({ contract }: Context, table: Table, { columns }: Sample): Finding {
  if (!columns) return skipped('No record has shown a schema.');
  requireColumns(contract, table.mentions, columns, table.schemaFile ?? `the schema on topic ${table.topic}`);
  const named = new Set(table.mentions.map(({ column }) => column));
  return ok(`Found the ${counted(named.size, 'column')} that the contract names.`);
}

export function examineTimes({ rules, grid }: Table, sample: Sample, nowMs: number): Finding[] {
  const all = sample.times.flat();
  if (all.length === 0) return [skipped('There are no rows to take times from.')];
  const source = rules.time === null ? "the record's timestamp" : `"${rules.time}"`;
  const limitMs = nowMs + Math.max(rules.graceMs, 5 * MINUTE_MS);
  const problems: Finding[] = [];
  const of = (count: number) => `${amount(count)} of ${counted(all.length, 'row')}`;

  const usable = all.filter(isUsableTime);
  const unusable = all.length - usable.length;
  if (unusable > 0) {
    const advice = 'Set "time" to a column that always holds a timestamp.';
    problems.push(bySize(unusable, all.length)(`In ${of(unusable)}, ${source} is no time. ${advice}`));
  }
  const ahead = usable.filter((timeMs) => timeMs > limitMs);
  if (ahead.length > 0) {
    const seen = `In ${of(ahead.length)}, ${source} is ahead of the clock, such as ${iso(ahead[0])}.`;
    const advice = `Times without a zone are read in ${rules.timezone}: check "timezone", and the producer's clock.`;
    problems.push(bySize(ahead.length, all.length)(`${seen} ${advice}`));
  }
  const early = usable.filter((timeMs) => timeMs >= 0 && timeMs < IMPLAUSIBLE_BEFORE_MS);
  if (early.length > 0) {
    const advice = 'Check that it is a time, and its unit.';
    problems.push(warn(`In ${of(early.length)}, ${source} is in 1970, such as ${iso(early[0])}. ${advice}`));
  }

  let late = 0;
  let furthestMs = 0;
  let newestMs = -Infinity;
  for (const times of sample.times) {
    let latestMs = -Infinity;
    for (const timeMs of times.filter((each) => isUsableTime(each) && each <= limitMs)) {
      if (grid.startOf(grid.indexOf(timeMs) + 1) <= latestMs - rules.graceMs) {
        late++;
        furthestMs = Math.max(furthestMs, latestMs - timeMs);
      }
      latestMs = Math.max(latestMs, timeMs);
    }
    newestMs = Math.max(newestMs, latestMs);
  }
  if (late > 0) {
    const seen = `${of(late)} would be late: they come up to ${formatDuration(furthestMs)} out of order.`;
    problems.push(
      warn(`${seen} Raise "grace" (now ${formatDuration(rules.graceMs)}) to count them in their windows.`),
    );
  }
  return problems.length > 0
    ? problems
    : [ok(`Times from ${source} are within grace; the newest is ${iso(newestMs)}.`)];
}
