/** Checks one table's chain against itself, its manifests and the head that its writer last stored. */
import type { TrustedKeys } from './keys.ts';
import { NO_ENTRIES, readEntry, readManifest } from './lines.ts';
import type { AuditEntry, ChainHead } from './records.ts';
import type { AuditStore } from './store.ts';

export interface AuditFault {
  kind: 'edited' | 'dropped' | 'reordered' | 'cut' | 'manifest';
  /** The entry at which it shows. */
  seq: number | null;
  message: string;
}

export interface ChainReport {
  type: 'chain';
  table: string;
  intact: boolean;
  entries: number;
  /** The last entry. Keep it somewhere else to vouch for entries that no manifest covers yet. */
  head: ChainHead;
  releases: number;
  /** Entries up to this one are covered by a signature. */
  signedThrough: number;
  /** The first 20. */
  faults: AuditFault[];
}

const LISTED_FAULTS = 20;

export async function verifyChain(
  store: AuditStore,
  table: string,
  trusted: TrustedKeys,
): Promise<ChainReport> {
  // In the reverse order of writing, so that a running checker cannot make anything seem to be missing.
  const stored = await store.state(table);
  const walk = new Walk(table);
  for await (const line of store.manifests(table)) walk.takeManifest(line, trusted);
  const chain = { ...(stored?.head ?? NO_ENTRIES), by: 'the stored state' };
  if (chain.seq > 0) walk.expect(chain);
  for await (const line of store.entries(table)) walk.takeEntry(line, chain.seq || Infinity);
  return walk.finish();
}

/** An entry that something outside the chain has the hash of. */
interface Anchor extends ChainHead {
  readonly by: string;
}

class Walk {
  private readonly faults: AuditFault[] = [];
  /** The hashes of the manifests that are there, by release. */
  private readonly manifests = new Map<number, string>();
  private readonly anchors = new Map<number, Anchor[]>();
  /** Runs of entries that were passed over. One may yet turn up out of order. */
  private gaps: { from: number; to: number }[] = [];
  private lastRelease = 0;
  private signedThrough = 0;
  private head = NO_ENTRIES;
  private entries = 0;

  constructor(private readonly table: string) {}

  expect(anchor: Anchor): void {
    this.anchors.set(anchor.seq, [...(this.anchors.get(anchor.seq) ?? []), anchor]);
  }

  takeManifest(line: string, trusted: TrustedKeys): void {
    const read = readManifest(line, trusted);
    const release = read.manifest?.release ?? this.lastRelease + 1;
    const by = `the manifest of release ${release}`;
    if (read.fault !== undefined) this.note('manifest', null, `${by} ${read.fault}`);
    else if (read.manifest.table !== this.table) this.note('manifest', null, `${by} is of another table`);
    else {
      if (
        release !== this.lastRelease + 1 ||
        read.manifest.previous !== (this.manifests.get(release - 1) ?? null)
      )
        this.note('manifest', null, `${by} does not follow the one before it`);
      this.expect({ ...read.manifest.chain, by });
      this.signedThrough = Math.max(this.signedThrough, read.manifest.chain.seq);
    }
    this.manifests.set(release, read.manifest?.sha256 ?? '');
    this.lastRelease = release;
  }

  /** Entries past `settledSeq` may be newer than the manifests that were read. */
  takeEntry(line: string, settledSeq: number): void {
    this.entries++;
    const { head } = this;
    const { entry, intact } = readEntry(line) ?? {};
    if (!entry || !intact || entry.table !== this.table) {
      // Nothing in it can be believed, so it is taken to be where it stands.
      const seq = head.seq + 1;
      this.note('edited', seq, `entry ${seq} ${intact ? 'is of another table' : 'does not match its hash'}`);
      this.head = { seq, hash: '' };
      this.anchors.delete(seq);
      return;
    }
    const { seq, hash } = entry;
    if (seq <= head.seq) {
      this.note('reordered', seq, `entry ${seq} comes after entry ${head.seq}`);
      this.fillGap(seq);
    } else {
      if (seq > head.seq + 1) this.gaps.push({ from: head.seq + 1, to: seq - 1 });
      else if (head.hash && entry.hash_prev !== head.hash)
        this.note('edited', head.seq, `entry ${head.seq} is not the one that entry ${seq} was chained to`);
      this.head = { seq, hash };
    }
    for (const { by } of this.anchors.get(seq)?.filter((anchor) => anchor.hash !== hash) ?? [])
      this.note('edited', seq, `the chain up to entry ${seq} is not the one that ${by} vouches for`);
    this.anchors.delete(seq);
    if (entry.kind === 'sealed' && seq <= settledSeq) this.findManifest(entry);
  }

  finish(): ChainReport {
    const { table, entries, head, signedThrough, faults } = this;
    for (const { from, to } of this.gaps)
      this.note(
        'dropped',
        from,
        from === to ? `entry ${from} is missing` : `entries ${from} to ${to} are missing`,
      );
    const lost = [...this.anchors.values()].flat().filter(({ seq }) => seq > head.seq);
    const last = lost.findLast(({ seq }) => seq === signedThrough) ?? lost.at(-1);
    if (last)
      this.note(
        'cut',
        head.seq,
        `the chain ends at entry ${head.seq}, but ${last.by} names entry ${last.seq}`,
      );
    const releases = this.manifests.size;
    return {
      type: 'chain',
      table,
      intact: faults.length === 0,
      entries,
      head,
      releases,
      signedThrough,
      faults,
    };
  }

  private findManifest({ seq, detail }: AuditEntry): void {
    const hash = this.manifests.get(Number(detail?.release));
    const fault = hash === undefined ? 'is missing' : `is not the one that entry ${seq} names`;
    if (hash !== detail?.manifest)
      this.note('manifest', seq, `the manifest of release ${detail?.release} ${fault}`);
  }

  private fillGap(seq: number): void {
    // A shuffled chain has as many gaps as entries, and no more of them will be listed.
    if (this.faults.length >= LISTED_FAULTS) return;
    this.gaps = this.gaps
      .flatMap(({ from, to }) => [
        { from, to: Math.min(to, seq - 1) },
        { from: Math.max(from, seq + 1), to },
      ])
      .filter(({ from, to }) => from <= to);
  }

  private note(kind: AuditFault['kind'], seq: number | null, message: string): void {
    if (this.faults.length < LISTED_FAULTS) this.faults.push({ kind, seq, message });
  }
}
