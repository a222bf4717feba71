/**
 * The journal says who is in a group and owns what. A heartbeat only touches the member's own empty
 * file, so it needs neither the lock nor disk space.
 */
import { randomUUID } from 'node:crypto';
import { statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { spreadUnits } from '../assignment.ts';
import type { GroupOptions, Membership } from '../port.ts';
import { discard } from './disk.ts';
import { isDead, THIS_PROCESS } from './owner.ts';
import type { LogState, Member } from './state.ts';
import type { Store } from './store.ts';

const MAX_HEARTBEAT_MS = 250;

export function liveMembers(store: Store, state: LogState, group: string): Member[] {
  return (state.members.get(group) ?? []).filter(({ id, owner, sessionTimeoutMs }) => {
    const beat = statSync(join(store.folder.members, id), { throwIfNoEntry: false });
    return beat !== undefined && Date.now() - beat.mtimeMs < sessionTimeoutMs && !isDead(owner);
  });
}

export class GroupMember implements Membership {
  private readonly self: Member;
  private readonly group: string;
  private timer: NodeJS.Timeout | undefined;
  private left = false;

  constructor(
    private readonly store: Store,
    { group, units, sessionTimeoutMs }: GroupOptions,
    private readonly onLeave: () => void,
  ) {
    this.group = group;
    const ids = units.map((unit) => unit.id);
    this.self = { id: randomUUID(), owner: THIS_PROCESS, sessionTimeoutMs, units: ids, owned: [] };
  }

  async start(): Promise<void> {
    await this.heartbeat();
    this.schedule();
  }

  assigned(): ReadonlySet<string> {
    if (this.left) return new Set();
    const members = this.store.current().members.get(this.group);
    return new Set(members?.find(({ id }) => id === this.self.id)?.owned);
  }

  async confirm(unit: string): Promise<boolean> {
    if (!this.assigned().has(unit)) return false;
    await this.heartbeat();
    return this.assigned().has(unit);
  }

  async leave(): Promise<void> {
    if (this.left) return;
    this.left = true;
    clearTimeout(this.timer);
    this.onLeave();
    // Without its file the member counts as gone, even if the journal cannot be written.
    discard(this.fileOf(this.self));
    await this.rebalance();
  }

  private schedule(): void {
    if (this.left) return;
    const beat = async (): Promise<void> => {
      // A failure has no caller here. The next beat tries again, and `confirm` reports it.
      await this.heartbeat().catch(() => {});
      this.schedule();
    };
    this.timer = setTimeout(beat, Math.min(this.self.sessionTimeoutMs / 4, MAX_HEARTBEAT_MS)).unref();
  }

  /** Also drops silent members, and joins again after a lost session. */
  private async heartbeat(): Promise<void> {
    const settled = this.store.read((state) => {
      this.touch();
      const live = liveMembers(this.store, state, this.group);
      return (
        live.length === state.members.get(this.group)?.length && live.some(({ id }) => id === this.self.id)
      );
    });
    if (!settled) await this.rebalance();
  }

  private async rebalance(): Promise<void> {
    const { store, group, self } = this;
    let gone: Member[] = [];
    await store.transact((state) => {
      if (!this.left) this.touch();
      const live = liveMembers(store, state, group);
      gone = (state.members.get(group) ?? []).filter((member) => !live.includes(member));
      if (!this.left && !live.some(({ id }) => id === self.id)) live.push(self);
      const spread = spreadUnits(live);
      const members = live.map((member) => ({ ...member, owned: spread.get(member.id) ?? [] }));
      return [{ type: 'members', group, members }];
    });
    for (const member of gone) discard(this.fileOf(member));
  }

  private touch(): void {
    const [path, now] = [this.fileOf(this.self), new Date()];
    writeFileSync(path, '', { flag: 'a' });
    utimesSync(path, now, now);
  }

  private fileOf({ id }: Member): string {
    return join(this.store.folder.members, id);
  }
}
