/** One table's loop: fetch, let the clock decide, close what is ready, commit. */
import type { Position } from '../../bus/port.ts';
import type { Observation } from '../../core/engine/closer.ts';
import { SECOND_MS } from '../../core/time/zone.ts';
import { stateTopics } from '../state/topics.ts';
import type { StepResult, Task } from '../task.ts';
import type { Turn } from '../turns.ts';
import type { Committer, Moment } from './committer.ts';
import { Intake, type Read, type Wanted } from './intake.ts';
import { isBackfill, type Parts } from './parts.ts';

/** How often to look for added partitions or a replaced topic when there is nothing to commit. */
const DESCRIBE_EVERY_MS = 10 * SECOND_MS;
const WAITS_PER_DESCRIBE = 6;
/** A static table is judged once its load has paused for this long. */
const STATIC_PAUSE_MS = 2 * SECOND_MS;
/** Closing yields after this many windows, so that heartbeats and other tables get their turn. */
const WINDOWS_PER_STEP = 1000;

interface Fetch {
  readonly inputs: readonly Position[];
  readonly askedMs: number;
  readonly results: Promise<Read[]>;
}

export class CheckerTask implements Task {
  private readonly intake: Intake;
  private prefetch: Fetch | undefined;
  private describedMs: number;
  private lastInputMs: number;
  private busy = true;
  private behind = false;
  private turn: Turn | undefined;

  constructor(
    private readonly parts: Parts,
    private readonly committer: Committer,
  ) {
    this.intake = new Intake(parts.context, parts.engine.table);
    this.describedMs = this.lastInputMs = parts.context.now();
  }

  async step(waitMs: number): Promise<StepResult> {
    const { context, engine, closer, input, publisher } = this.parts;
    if (this.behind) this.turn ??= context.turns?.ask();
    await this.turn?.wait();
    const read = await this.read(this.busy ? 0 : waitMs);
    if (!read) return 'stale';
    const { seen, moved, drained } = read;
    if (context.commandsOnly) return moved ? 'busy' : 'done';

    closer.tick(seen);
    const finished = context.until && input.readBacklog;
    if (context.until && finished) closer.finish(context.until.startedMs);
    const mayClose = engine.table.static ? this.staticChanged(seen) : engine.readyWindow() !== undefined;
    const closed = mayClose && (await (engine.table.static ? this.revise() : this.closeWindows(seen)));

    const silence = closer.silence();
    if (silence) this.committer.publish(this.parts.journal.interject(silence, false));
    const quiet = engine.table.static ? seen.caughtUp.every(Boolean) : closer.quiet;
    const progressMs = input.abreast && !engine.table.static ? closer.progressMs() : -Infinity;
    publisher?.report(input.offsets, progressMs, quiet);

    const committed = await this.commitIfDue(
      finished ? 'last' : this.prefetch ? 'backlog' : 'drained',
      waitMs,
    );
    if (committed === 'stale') return 'stale';
    this.busy = moved || !drained || closed || committed;
    const blocked = mayClose && !closed;
    const result = this.busy ? 'busy' : finished && !blocked ? 'done' : 'idle';
    context.onStep?.({
      parts: this.parts,
      status: this.committer.lastVerdict?.status,
      committed: (finished || drained) && !this.parts.outbox.hasEvents,
      done: result === 'done',
    });
    return result;
  }

  async flush(): Promise<void> {
    await this.commitIfDue('last');
  }

  settled(): Promise<void> {
    return this.committer.line.settled();
  }

  close(): void {
    this.turn?.end();
    this.turn = undefined;
  }

  /** Nothing is committed on an old picture of the topic: a partition that it lacks would come out all late. */
  private async commitIfDue(moment: Moment, waitMs = 0): Promise<boolean | 'stale'> {
    const lookEveryMs = Math.max(DESCRIBE_EVERY_MS, WAITS_PER_DESCRIBE * waitMs);
    const due = this.committer.isDue(moment);
    const lookDue = !this.parts.info || this.parts.context.now() - this.describedMs >= lookEveryMs;
    if ((due || lookDue) && (await this.topicChanged())) return 'stale';
    if (due) await this.committer.commit(moment);
    if (moment !== 'backlog') await this.settled();
    return due;
  }

  /** Undefined when a topic no longer has the offsets that were asked for. */
  private async read(
    waitMs: number,
  ): Promise<{ seen: Observation; moved: boolean; drained: boolean } | undefined> {
    const { context, input, parents, commands, journal } = this.parts;
    const feeds = [commands, ...parents];
    const before = feeds.map(({ position }) => position);
    const { inputs, askedMs, results } = this.prefetch ?? this.fetch(input.wanted(), waitMs);
    this.prefetch = undefined;
    const fetched = await results;
    if (fetched.some(({ outOfRange }) => outOfRange)) return undefined;

    const [commandsFetched, ...parentsFetched] = fetched.slice(inputs.length);
    for (const [at, feed] of parents.entries()) feed.take(parentsFetched[at]);
    for (const command of await commands.take(commandsFetched)) {
      this.parts.auditor.ledger.obey(command);
      if (command.action === 'accept') {
        const { id, atMs, who, why, checks } = command;
        this.committer.publish(journal.interject({ kind: 'accept', id, atMs, who, why, checks }, false));
      }
      if (command.action !== 'clear' && command.action !== 'resume') continue;
      const { id, atMs, who, why, incidents } = command;
      this.committer.publish(
        journal.interject(
          { kind: 'clear', id, atMs, who, why, incidents, resumes: command.action === 'resume' },
          false,
        ),
      );
    }

    const offsets = [...input.offsets];
    for (const [at, { partition }] of inputs.entries()) offsets[partition] = fetched[at].next;
    const drained = inputs.every((_, at) => fetched[at].next >= fetched[at].end);
    this.behind = !drained;
    if (drained || this.turn?.isUp) this.close();
    if (!drained && (this.turn?.hasCome || !context.turns)) {
      // The broker gets the next batches ready while these are scanned.
      this.prefetch = this.fetch(input.wanted(offsets));
      this.prefetch.results.catch(() => {});
    }
    const gotInput = inputs.some(({ offset }, at) => fetched[at].next > offset);
    if (gotInput) this.lastInputMs = context.now();
    const seen = await input.take(inputs, fetched, askedMs);
    return {
      seen,
      drained,
      moved: gotInput || feeds.some(({ position }, at) => position.offset > before[at].offset),
    };
  }

  /** With no `waitMs`, it is a fetch ahead of need. */
  private fetch(inputs: readonly Wanted[], waitMs?: number): Fetch {
    const { context, commands, parents } = this.parts;
    const feeds = [commands, ...parents].map(({ position }) => position);
    const askedMs = context.now();
    const results =
      waitMs === undefined ? this.intake.ahead(inputs, feeds) : this.intake.next(inputs, feeds, waitMs);
    return { inputs, askedMs, results };
  }

  private async topicChanged(): Promise<boolean> {
    const { context, engine, info } = this.parts;
    const [now] = await context.bus.describe([engine.table.topic]);
    this.describedMs = context.now();
    return now?.id !== info?.id || now?.partitions.length !== info?.partitions.length;
  }

  private async closeWindows(seen: Observation): Promise<boolean> {
    const { context, engine, closer, journal, parents } = this.parts;
    const { grid } = engine.table;
    let journalLocated = false;
    let closed = 0;
    for (; closed < WINDOWS_PER_STEP && !this.committer.full; closed++) {
      const window = engine.readyWindow();
      if (window === undefined || !(await this.parentsAllow(window, seen.atMs))) break;
      if (!journalLocated && journal.needsSnapshot(window, seen.atMs)) {
        const [info] = await context.bus.describe([stateTopics(context.contract, engine.table).journal]);
        journal.endOffset = info?.partitions[0].end ?? 0;
        journalLocated = true;
      }
      const endMs = grid.startOf(window + 1);
      const closing = {
        idle: endMs <= (closer.state.idleThroughMs ?? -Infinity),
        backfill: isBackfill(this.parts, window),
        attestation: this.parts.auditor.attestation(),
      };
      const views = parents.map((feed) => feed.view(window));
      this.committer.publish(journal.close(window, closing, views, seen.atMs).events);
    }
    return closed > 0;
  }

  private async parentsAllow(window: number, nowMs: number): Promise<boolean> {
    for (const feed of this.parts.parents) {
      if (!(await feed.allows(window, nowMs))) return false;
    }
    return true;
  }

  private staticChanged({ atMs, caughtUp }: Observation): boolean {
    const { context, engine, input } = this.parts;
    const paused = atMs - this.lastInputMs >= Math.min(STATIC_PAUSE_MS, engine.table.rules.graceMs);
    const loaded = context.until
      ? input.readBacklog
      : paused && caughtUp.every(Boolean) && engine.pending > 0;
    return loaded && this.parts.info !== undefined && this.staticContents() !== this.committer.judgedContents;
  }

  private staticContents(): string {
    const { engine, info } = this.parts;
    const window = engine.windows.find(0);
    return JSON.stringify([info?.id, window?.counts, window?.offsets(), engine.table.checkSettings]);
  }

  private async revise(): Promise<boolean> {
    const { context, parents } = this.parts;
    if (!(await this.parentsAllow(0, context.now()))) return false;
    for (const feed of parents) feed.view(0);
    this.committer.revise(this.staticContents());
    return true;
  }
}
