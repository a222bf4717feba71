import { setTimeout as sleep } from 'node:timers/promises';
import type { GroupOptions, Membership } from '../port.ts';
import type { Cluster } from './cluster.ts';
import { isRefusal } from './errors.ts';
import { assignUnits, decodeAssignment, encodeOffer } from './group-protocol.ts';
import { ANSWER_TIMEOUT_MS, type Call } from './link.ts';

const NONE: ReadonlySet<string> = new Set();
const LONGEST_BEAT_MS = 1000;
const LEAVE_TIMEOUT_MS = 2000;

/**
 * A member of a classic consumer group. It keeps its units through a rebalance, and heartbeats meanwhile, so
 * that the units which stay are never interrupted.
 */
export class GroupMember implements Membership {
  private memberId = '';
  private generation = -1;
  private units = NONE;
  /** Counted from when the last acknowledged request was sent, so it never outlasts the coordinator's count. */
  private sessionEndMs = 0;
  private joining: Promise<void> | undefined;
  private readonly leaving = new AbortController();

  constructor(
    private readonly cluster: Cluster,
    private readonly options: GroupOptions,
  ) {}

  async start(): Promise<void> {
    await this.rejoin();
    void this.keepAlive();
  }

  assigned(): ReadonlySet<string> {
    return !this.left && performance.now() < this.sessionEndMs ? this.units : NONE;
  }

  async confirm(unit: string): Promise<boolean> {
    const action = `confirm membership of group ${this.options.group}`;
    while (!this.left) {
      await this.joining;
      if (await this.cluster.retry(action, () => this.beat())) return !this.left && this.units.has(unit);
    }
    return false;
  }

  /** Never fails: a member that cannot say goodbye is dropped when its session ends. */
  async leave(): Promise<void> {
    if (this.left) return;
    this.leaving.abort();
    await this.sayGoodbye();
  }

  private get left(): boolean {
    return this.leaving.signal.aborted;
  }

  private get seat() {
    return { groupId: this.options.group, memberId: this.memberId };
  }

  private async keepAlive(): Promise<void> {
    const { group, sessionTimeoutMs } = this.options;
    const beatMs = Math.min(sessionTimeoutMs / 5, LONGEST_BEAT_MS);
    while (await sleep(beatMs, true, { signal: this.leaving.signal }).catch(() => false)) {
      await this.beat().catch((error: Error) => {
        this.cluster.options.log?.debug({ group, reason: error.message }, 'A heartbeat failed');
      });
    }
  }

  /** True when the assignment that we hold is current. Otherwise a rejoin is under way or has just ended. */
  private async beat(): Promise<boolean> {
    const { generation, seat } = this;
    const settled = () => !this.joining && this.generation === generation;
    const sentAtMs = performance.now();
    try {
      // A silent coordinator may have been replaced, and there must be time left to find its successor.
      const timeoutMs = Math.min(
        Math.max(this.options.sessionTimeoutMs / 2, LONGEST_BEAT_MS),
        ANSWER_TIMEOUT_MS,
      );
      await this.ask((broker) => broker.heartbeat({ ...seat, groupGenerationId: generation }), timeoutMs);
      this.renew(sentAtMs);
      return settled();
    } catch (error) {
      if (isRefusal(error, 'REBALANCE_IN_PROGRESS')) this.renew(sentAtMs);
      else if (!isRefusal(error, 'UNKNOWN_MEMBER_ID', 'ILLEGAL_GENERATION', 'GROUP_ID_NOT_FOUND'))
        throw error;
      else if (settled()) this.units = NONE;
    }
    if (settled()) {
      this.rejoin().catch((error: Error) => {
        if (!this.left) this.cluster.options.log?.warn(error.message);
      });
    }
    return false;
  }

  private rejoin(): Promise<void> {
    this.joining ??= this.cluster
      .retry(`admit a member to group ${this.options.group}`, async () => {
        while (!this.left && !(await this.tryToJoin()));
      })
      .finally(() => {
        this.joining = undefined;
      });
    return this.joining;
  }

  /** False when the group changed again before this round ended. */
  private async tryToJoin(): Promise<boolean> {
    const { units, sessionTimeoutMs } = this.options;
    const timeoutMs = sessionTimeoutMs + ANSWER_TIMEOUT_MS;
    const request = {
      ...this.seat,
      sessionTimeout: sessionTimeoutMs,
      rebalanceTimeout: sessionTimeoutMs,
      groupProtocols: [encodeOffer({ units, owned: [...this.units] })],
    };
    try {
      const joined = await this.ask((broker) => broker.joinGroup(request), timeoutMs);
      const { memberId, leaderId, generationId, members } = joined;
      this.memberId = memberId;
      if (this.left) return this.sayGoodbye().then(() => false);
      const groupAssignment = memberId === leaderId ? await assignUnits(this.cluster, members) : [];
      const sentAtMs = performance.now();
      const sync = { ...this.seat, generationId, groupAssignment };
      const { memberAssignment } = await this.ask((broker) => broker.syncGroup(sync), timeoutMs);
      this.units = decodeAssignment(memberAssignment);
      this.generation = generationId;
      this.renew(sentAtMs);
      return true;
    } catch (error) {
      if (isRefusal(error, 'UNKNOWN_MEMBER_ID')) [this.memberId, this.units] = ['', NONE];
      else if (!isRefusal(error, 'REBALANCE_IN_PROGRESS', 'ILLEGAL_GENERATION')) throw error;
      return false;
    }
  }

  private renew(sentAtMs: number): void {
    this.sessionEndMs = Math.max(this.sessionEndMs, sentAtMs + this.options.sessionTimeoutMs);
  }

  private async sayGoodbye(): Promise<void> {
    if (!this.memberId) return;
    const goodbye = this.ask((broker) => broker.leaveGroup(this.seat), ANSWER_TIMEOUT_MS).catch(() => {});
    await Promise.race([goodbye, sleep(LEAVE_TIMEOUT_MS, undefined, { ref: false })]);
  }

  private ask<Answer>(call: Call<Answer>, timeoutMs: number): Promise<Answer> {
    return this.cluster.askCoordinator('group', this.options.group, call, { work: 'group', timeoutMs });
  }
}
