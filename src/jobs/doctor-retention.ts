/** Whether an input topic keeps its rows for as long as the contract relies on them. */
import type { TopicSettings } from '../bus/kafka/inspector.ts';
import type { TopicInfo } from '../bus/port.ts';
import { DAYS } from '../core/baselines/slots.ts';
import type { Contract } from '../core/contract/contract.ts';
import type { Table } from '../core/contract/table.ts';
import { formatDuration } from '../core/time/duration.ts';
import { DAY_MS } from '../core/time/zone.ts';
import { type Finding, fail, orElse, warn } from './doctor-findings.ts';

export function examineRetention(
  { historyMs }: Contract,
  table: Table,
  { partitions }: TopicInfo,
  {
    retentionMs,
    retentionBytes = Infinity,
    compact,
  }: Pick<TopicSettings, 'retentionMs'> & Partial<TopicSettings>,
): Finding[] {
  const keeps = `Topic ${table.topic} keeps rows for ${retentionMs < Infinity ? formatDuration(retentionMs) : 'ever'}`;
  const problems: Finding[] = [];
  if (
    table.asParent?.parts.length &&
    !table.asParent.seedFile &&
    !compact &&
    partitions.some(({ start }) => start > 0)
  ) {
    const effect = 'Unless a run has read them, rows that refer to them cannot be judged';
    problems.push(
      warn(`Topic ${table.topic} has lost its first rows. ${effect}. Set "seedKeys" on the table.`),
    );
  }
  if (retentionBytes < Infinity) {
    const limit = `Topic ${table.topic} deletes rows past ${retentionBytes} bytes a partition, however new`;
    problems.push(warn(`${limit}. Make sure that retention.bytes holds the open windows and a replay.`));
  }
  if (table.static) {
    if (retentionMs < Infinity)
      problems.push(
        warn(`${keeps}, but a static table is read whole. Set its retention.ms to -1, or compact it.`),
      );
    return orElse(problems, `${keeps}.`);
  }

  const { sizeMs } = table.grid;
  const openMs = sizeMs + table.rules.graceMs + (table.idleMs ?? 0);
  const learningMs = Math.max(
    DAYS * Math.max(DAY_MS, sizeMs),
    ...table.checks.map(({ referenceDays = 0 }) => referenceDays * DAY_MS),
  );
  if (retentionMs <= openMs) {
    const need = `a restart reads open windows again, and one stays open for ${formatDuration(openMs)}`;
    return [
      ...problems,
      fail(`${keeps}, but ${need}. Raise its retention.ms, or shorten "window" or "grace".`),
    ];
  }
  if (retentionMs < learningMs) {
    const effect = 'so a first run says "unknown" or judges on less until it has learned the rest';
    const need = `baselines span ${formatDuration(learningMs)}, ${effect}`;
    problems.push(warn(`${keeps}, but ${need}. Raise its retention.ms, or print baselines in the contract.`));
  }
  if (retentionMs < historyMs) {
    const need = `"history" is ${formatDuration(historyMs)}, so a replay cannot reach that far`;
    problems.push(warn(`${keeps}, but ${need}. Raise its retention.ms, or lower "history".`));
  }
  return orElse(problems, `${keeps}: enough for open windows, baselines and "history".`);
}
