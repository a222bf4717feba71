/** The digest in words, for Slack and the terminal. */
import { counted } from '../core/checks/wording.ts';
import { flagText } from '../core/lineage/impact.ts';
import { Zone } from '../core/time/zone.ts';
import type { Digest, DigestFinding, DigestQuarantine } from './digest.ts';
import { checkText, clockText, listed, oneLine } from './story.ts';

export interface DigestSection {
  readonly heading: string;
  readonly lines: readonly string[];
}

export function digestTitle({ name, quarantines, warnings, unknown, orderChanges }: Digest): string {
  const parts = [
    counted(quarantines.length, 'open quarantine'),
    counted(warnings.length, 'warning'),
    counted(unknown.length, 'unknown check'),
    ...(orderChanges.length > 0 ? [counted(orderChanges.length, 'order change')] : []),
  ];
  return `Digest for ${name}: ${parts.join(', ')}`;
}

/** Sections with nothing in them are left out. */
export function digestSections(digest: Digest, mostLines = Infinity): DigestSection[] {
  const time = (at: string): string => clockText(at, Zone.named(digest.timezone), digest.timezone);
  const subject = ({ table, owner }: Digest['tables'][number] | DigestFinding | DigestQuarantine): string =>
    owner === null ? table : `${table} (${owner})`;
  const finding = (each: DigestFinding): string => {
    const when = each.last === null ? '' : `, ${counted(each.windows, 'window')}, last ${time(each.last)}`;
    return `${subject(each)} ${checkText(each)}${when}: ${each.reason}`;
  };
  const quarantine = (each: DigestQuarantine): string[] => [
    ...each.incidents.map(
      (incident) =>
        `${subject(each)} ${checkText(incident)}${incident.since ? ` since ${time(incident.since)}` : ''}: ${incident.reason}`,
    ),
    ...(each.heldRows > 0 ? [`${subject(each)} holds ${counted(each.heldRows, 'row')} at its gate`] : []),
  ];
  const windows = digest.tables.reduce((sum, each) => sum + each.windows, 0);
  const unjudged = digest.tables.filter((each) => each.windows === 0).map(({ table }) => table);
  const covered = [
    `${counted(windows, 'verdict')} written from ${time(digest.from)} to ${time(digest.to)}`,
    ...(unjudged.length > 0 ? [`None for ${listed(unjudged, mostLines)}`] : []),
  ];
  const sections: [string, string[]][] = [
    ['Open quarantines', digest.quarantines.flatMap(quarantine)],
    ['Flagged reports and models', digest.flagged.map((each) => flagText(each, time))],
    ['Changes of interaction order', digest.orderChanges.map(({ table, message }) => `${table}: ${message}`)],
    ['Warnings', digest.warnings.map(finding)],
    ['Checks that are unknown', digest.unknown.map(finding)],
    ['Covered', covered],
  ];
  return sections
    .filter(([, lines]) => lines.length > 0)
    .map(([heading, lines]) => {
      const more = lines.length > mostLines ? [`and ${lines.length - mostLines} more`] : [];
      return { heading, lines: [...lines.slice(0, mostLines).map(oneLine), ...more] };
    });
}
