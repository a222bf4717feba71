/** The headers that the gate adds after a row's own. */
import type { Header, LogRecord } from '../../codecs/record-batch.ts';

const NAMES = ['sentinel.source', 'sentinel.window', 'sentinel.reason'] as const;

export const UNDECODABLE_REASON = 'UNDECODABLE';

export interface GateMarks {
  /** topic:partition:offset */
  readonly source: string;
  /** The start of the row's window. */
  readonly window: string;
  /** The window's status, UNDECODABLE or RELEASED. */
  readonly reason: string;
}

/** Consecutive rows nearly always share their window and reason, so those two are encoded once. */
let shared: { window: string; reason: string; headers: Header[] } | undefined;

export function withMarks(own: readonly Header[], { source, window, reason }: GateMarks): Header[] {
  if (shared?.window !== window || shared.reason !== reason) {
    shared = {
      window,
      reason,
      headers: [
        [NAMES[1], Buffer.from(window)],
        [NAMES[2], Buffer.from(reason)],
      ],
    };
  }
  return [...own, [NAMES[0], Buffer.from(source)], shared.headers[0], shared.headers[1]];
}

/** Undefined for a record that the gate did not write. */
export function splitMarks({ headers }: LogRecord): { own: readonly Header[]; marks: GateMarks } | undefined {
  const last = headers.slice(-NAMES.length);
  if (!NAMES.every((name, at) => last[at]?.[0] === name)) return undefined;
  const [source, window, reason] = last.map(([, value]) => String(value));
  return { own: headers.slice(0, -NAMES.length), marks: { source, window, reason } };
}
