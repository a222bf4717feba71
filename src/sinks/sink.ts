/** What the pager sends, and what it needs to know of a service. */
import type { Alert } from '../core/events.ts';
import type { Kinship } from '../core/lineage/kinship.ts';
import type { Digest } from './digest.ts';
import type { Story } from './story.ts';

/** The pager's own alerts, about the checker, have `*` as their `table` and list the `tables`. */
export type PagerAlert = Alert & {
  readonly tables?: readonly string[];
  readonly test?: true;
  /** The open incidents that share this page: up to 50, causes first, and how many there are. */
  readonly symptoms?: readonly Symptom[];
  readonly symptomsTotal?: number;
};

export type Symptom = Kinship &
  Pick<Alert, 'incident' | 'table' | 'owner' | 'check' | 'column' | 'reason' | 'replay'>;

export interface Page {
  readonly kind: 'page';
  readonly id: string;
  readonly queuedMs: number;
  readonly alert: PagerAlert;
  /** The alert that opened the incident. Whatever identifies the incident at a service comes from it. */
  readonly opening: PagerAlert;
  /** False for an escalation that adds a check or a symptom, and leaves the severity as it was. */
  readonly isNews: boolean;
}

export interface DigestPost {
  readonly kind: 'digest';
  readonly id: string;
  readonly queuedMs: number;
  readonly digest: Digest;
}

export type Message = Page | DigestPost;

export interface Post {
  readonly url: string;
  readonly body: string;
  readonly headers?: Record<string, string>;
}

/** A route's settings with their secrets filled in. */
export interface Access {
  /** The value of the key that names the service. */
  readonly target: string;
  readonly url?: string;
  readonly secret?: string;
  readonly token?: string;
}

export interface Told extends Page {
  readonly story: Story;
}

export interface Driver {
  /** The least time from one answer to the next request. */
  readonly spacingMs: number;
  readonly firstRetryMs: number;
  readonly longestRetryMs: number;
  /** For a service that forgets: how often to repeat a firing page, and for how long a resolved one. */
  readonly repeat?: {
    readonly everyMs: number;
    readonly resolvedForMs: number;
    post(access: Access, pages: readonly Told[], nowMs: number): Post;
  };
  /** What is wrong with the settings, without quoting them. */
  faultOf(access: Access): { key?: keyof Access; problem: string } | undefined;
  /** Whether the same request must not be made again. */
  refuses(status: number): boolean;
  /** Undefined when the service has no use for it. */
  page(access: Access, page: Told, nowMs: number): Post | undefined;
  digest?(access: Access, post: DigestPost, nowMs: number): Post;
}

export function urlFault(url: string, key?: keyof Access): ReturnType<Driver['faultOf']> {
  if (URL.canParse(url) && /^https?:$/.test(new URL(url).protocol)) return undefined;
  return { key, problem: 'is not an http or https URL. Correct it, or the variable that it names.' };
}

/** Never splits a surrogate pair. */
export function cut(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}

/** The request itself is at fault. Any other failure may pass, as when a server is being deployed. */
export function isMalformed(status: number): boolean {
  return [400, 413, 422].includes(status);
}
