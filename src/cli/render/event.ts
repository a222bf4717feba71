import type { Alert, QuarantineEvent, SentinelEvent, Verdict } from '../../core/events.ts';
import { checkName, formatOffsets, formatTime, whereIn } from './format.ts';
import { clean, PLAIN, type RenderOptions, Style } from './text.ts';

/**
 * One line for a live run, or nothing for an event that is no news. It is never cut to a width: it
 * goes to logs, and may end with a command to copy.
 */
export function renderEvent(
  event: SentinelEvent,
  { color }: Pick<RenderOptions, 'color'> = PLAIN,
): string | undefined {
  const style = new Style({ ...PLAIN, color });
  switch (event.type) {
    case 'verdict':
      return verdictLine(style, event);
    case 'alert':
      return alertLine(style, event);
    case 'quarantine':
      return quarantineLine(style, event);
    case 'notice':
      return line(style, '', 'NOTICE', event.table, event.message);
  }
}

const TAG_COLORS = {
  WARN: 'yellow',
  CRITICAL: 'red',
  OPENED: 'red',
  ESCALATED: 'red',
  RESOLVED: 'green',
  CLEARED: 'green',
  HALTED: 'red',
  RESUMED: 'green',
  S0: 'cyan',
  RELEASED: 'green',
  DISCARDED: 'yellow',
  UNDECODABLE: 'yellow',
  NOTICE: 'cyan',
} as const;
const ACTION_TAGS = {
  cleared: 'CLEARED',
  released: 'RELEASED',
  discarded: 'DISCARDED',
  halted: 'HALTED',
  resumed: 'RESUMED',
} as const;
const TIME_WIDTH = '2024-01-01 00:00 UTC'.length;
const TAG_WIDTH = 'UNDECODABLE'.length;

function line(style: Style, time: string, tag: keyof typeof TAG_COLORS, table: string, text: string): string {
  const { colors } = style;
  const columns = [colors.dim(time.padEnd(TIME_WIDTH)), colors[TAG_COLORS[tag]](tag.padEnd(TAG_WIDTH))];
  return `${columns.join('  ')}  ${colors.bold(clean(table))}  ${clean(text)}`;
}

/** A static table's events carry the epoch for both ends of their window. */
function stamp({ start, end }: { start: string; end: string }, time = start): string {
  return start === end ? 'static' : `${formatTime(time)} UTC`;
}

function verdictLine(style: Style, verdict: Verdict): string | undefined {
  const critical = verdict.checks.filter(({ outcome }) => outcome === 'critical');
  const fired = [...critical, ...verdict.checks.filter(({ outcome }) => outcome === 'warn')];
  if (fired.length === 0) return undefined;
  const reasons = fired.map((result) => `${checkName(result)}: ${result.reason}`).join(' | ');
  const tag = critical.length > 0 ? 'CRITICAL' : verdict.severity === 'S0' ? 'S0' : 'WARN';
  return line(style, stamp(verdict), tag, verdict.table, reasons);
}

function alertLine(style: Style, alert: Alert): string {
  const time = stamp(alert, alert.at);
  if (alert.state === 'resolved') {
    return line(style, time, 'RESOLVED', alert.table, `${checkName(alert)}: ${alert.resolution ?? 'over'}`);
  }
  const parts = [`${checkName(alert)}: ${alert.reason}`, ...whereIn(alert)];
  if (alert.owner !== null) parts.push(`owner: ${alert.owner}`);
  parts.push(`replay: ${alert.replay}`);
  return line(style, time, alert.state === 'opened' ? 'OPENED' : 'ESCALATED', alert.table, parts.join(' | '));
}

function quarantineLine(style: Style, event: QuarantineEvent): string | undefined {
  // The window's CRITICAL verdict has said it already.
  if (event.action === 'quarantined') return undefined;
  if (event.action !== 'undecodable') {
    return line(style, stamp(event), ACTION_TAGS[event.action], event.table, event.reason);
  }
  return line(
    style,
    stamp(event),
    'UNDECODABLE',
    event.table,
    `${event.reason} | ${formatOffsets(event.offsets)}`,
  );
}
