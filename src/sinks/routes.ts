/** A place that the contract's `notify` sends to, with the routes that lead there. */
import { createHash } from 'node:crypto';
import type { Contract } from '../core/contract/contract.ts';
import { addressOf, matchesAny, type Route, type Service, serviceOf } from '../core/contract/notify.ts';
import { contractError } from '../core/contract/problems.ts';
import { hasCode } from '../core/errors.ts';
import type { Severity } from '../core/events.ts';
import { readSecret } from '../runtime/secrets.ts';
import { type Failure, send } from './send.ts';
import { alertmanager } from './services/alertmanager.ts';
import { pagerduty } from './services/pagerduty.ts';
import { slack } from './services/slack.ts';
import { webhook } from './services/webhook.ts';
import type { Access, Driver, Message, Page, Post, Told } from './sink.ts';
import { type Surroundings, storyOf } from './story.ts';

const DRIVERS: Record<Service, Driver> = { pagerduty, slack, alertmanager, webhook };

/** `skipped`: the service has no use for the message. */
export type Attempt = 'sent' | 'skipped' | Failure;

export class Sink {
  readonly driver: Driver;
  readonly routes: Route[] = [];

  constructor(
    readonly name: string,
    readonly service: Service,
    /** Of its address as the contract writes it. */
    readonly fingerprint: string,
    /** The index of its first entry. */
    private readonly at: number,
    private readonly surroundings: Surroundings,
  ) {
    this.driver = DRIVERS[service];
  }

  get firstRetryMs(): number {
    return this.routes.find(({ retry }) => retry !== undefined)?.retry ?? this.driver.firstRetryMs;
  }

  takes({ table, owner }: { table: string; owner: string | null }, severity: Severity): boolean {
    const usual: Severity[] = this.service === 'slack' ? ['S1', 'S2', 'S3'] : ['S2', 'S3'];
    return this.routes.some(
      (route) =>
        (route.severity ?? usual).some((each) => each === severity) &&
        matchesAny(route.table, table) &&
        (owner === null ? !route.owner : matchesAny(route.owner, owner)),
    );
  }

  /** Read afresh for each request, so that a file can be rotated. Throws if a setting is unusable. */
  access(): Access {
    const { contract } = this.surroundings;
    const read = (key: Service | 'url' | 'secret' | 'token') => {
      const route = this.routes.find((each) => each[key]);
      return (
        route?.[key] &&
        readSecret(contract, ['notify', contract.paging.routes.indexOf(route), key], route[key])
      );
    };
    const access = {
      target: read(this.service) ?? '',
      url: read('url'),
      secret: read('secret'),
      token: read('token'),
    };
    const fault = this.driver.faultOf(access);
    if (!fault) return access;
    const at = ['notify', this.at, fault.key ?? this.service];
    throw contractError([{ at, message: fault.problem }], contract.locate);
  }

  deliver(message: Message, nowMs: number): Promise<Attempt> {
    return this.attempt(nowMs, (access) =>
      message.kind === 'page'
        ? this.driver.page(access, this.tell(message), nowMs)
        : this.driver.digest?.(access, message, nowMs),
    );
  }

  repeat(pages: readonly Page[], nowMs: number): Promise<Attempt> {
    const told = pages.map((page) => this.tell(page));
    return this.attempt(nowMs, (access) => this.driver.repeat?.post(access, told, nowMs));
  }

  outcomeOf(failure: Failure | undefined): 'sent' | 'failed' | 'refused' {
    if (!failure) return 'sent';
    return failure.status !== undefined && this.driver.refuses(failure.status) ? 'refused' : 'failed';
  }

  private tell(page: Page): Told {
    return { ...page, story: storyOf(page, this.surroundings) };
  }

  private async attempt(nowMs: number, postOf: (access: Access) => Post | undefined): Promise<Attempt> {
    try {
      const access = this.access();
      const post = postOf(access);
      return post ? ((await send(post, access, nowMs)) ?? 'sent') : 'skipped';
    } catch (error) {
      if (hasCode(error, 'contract')) return { problem: error.message.replace(/\.$/, '') };
      throw error;
    }
  }
}

/** Entries with one address are one sink, so that two routes to it make one page and share its rate limit. */
export function sinksOf(surroundings: Surroundings): Sink[] {
  const { contract } = surroundings;
  const sinks = new Map<string, Sink>();
  for (const [at, route] of contract.paging.routes.entries()) {
    const service = serviceOf(route);
    const address = addressOf(route);
    const fingerprint = createHash('sha256').update(address).digest('hex').slice(0, 16);
    const sink =
      sinks.get(fingerprint) ??
      new Sink(
        contract.paging.routes.find((each) => each.name && addressOf(each) === address)?.name ??
          freeName(contract, service, [...sinks.values()]),
        service,
        fingerprint,
        at,
        surroundings,
      );
    sink.routes.push(route);
    sinks.set(fingerprint, sink);
  }
  if (sinks.size > 0) return [...sinks.values()];
  const message = `lists nobody to page. Add, for example: notify: [{ webhook: "\${PAGER_URL}" }]`;
  throw contractError([{ at: ['notify'], message }], contract.locate);
}

function freeName({ paging }: Contract, service: Service, earlier: readonly Sink[]): string {
  for (let number = 1; ; number++) {
    const name = number === 1 ? service : `${service}-${number}`;
    if (![...earlier, ...paging.routes].some((each) => each.name === name)) return name;
  }
}
