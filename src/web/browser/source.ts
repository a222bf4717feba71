/** Where the data comes from: the report's own file, or the server. */
import { useCallback, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Verdict } from '../../core/events.ts';
import { spellOutBidi } from '../bidi.ts';
import type { Decision, DecisionOutcome, Embedded, Overview, PageView } from '../model.ts';

const POLL_MS = 2000;
const PATIENCE_MS = 10_000;
const CACHED_PAGES = 500;
const TOKEN_KEY = 'sentinel-token';

const embedded: Embedded | null = parse(document.getElementById('data')?.textContent ?? 'null');
const pages = new Map<string, { version: string; verdicts: Verdict[] }>();

function parse<Value>(json: string): Value {
  return JSON.parse(spellOutBidi(json, '\\\\'));
}

export function hasToken(): boolean {
  return !embedded && localStorage.getItem(TOKEN_KEY) !== null;
}

export function setToken(token: string | null): void {
  if (token === null) localStorage.removeItem(TOKEN_KEY);
  else localStorage.setItem(TOKEN_KEY, token.replace(/[^!-~]/g, ''));
}

/** A link may end in #token=..., which browsers do not send. It is taken out of the address and the history. */
export function takeTokenFromAddress(): boolean {
  const [, token] = /^#token=(.+)/.exec(location.hash) ?? [];
  if (!token || embedded) return false;
  setToken(token);
  history.replaceState(null, '', location.pathname);
  return true;
}

/** Paths are relative, so that a proxy may serve the dashboard below a prefix. */
function request(
  path: string,
  init: RequestInit & { headers?: Record<string, string> } = {},
): Promise<Response> {
  const token = localStorage.getItem(TOKEN_KEY);
  return fetch(path, {
    ...init,
    headers: { ...init.headers, ...(token && { authorization: `Bearer ${token}` }) },
  });
}

async function textOf(response: Response): Promise<string> {
  const text = await response.text();
  if (!response.ok) throw new Error(text.trim() || `The server answered ${response.status}.`);
  return text;
}

export interface Feed {
  overview?: Overview;
  locked?: boolean;
  /** When the server stopped answering. */
  lostMs?: number;
}

export function useOverview(): Feed & { refresh(): Promise<void> } {
  const [feed, setFeed] = useState<Feed>({ overview: embedded?.overview });
  const tag = useRef('');
  const refresh = useCallback(async () => {
    try {
      const headers = { 'if-none-match': tag.current };
      const response = await request('api/overview', { headers, signal: AbortSignal.timeout(PATIENCE_MS) });
      if (response.status === 304) return setFeed((now) => (now.lostMs ? { overview: now.overview } : now));
      const overview: Overview | undefined =
        response.status === 401 ? undefined : parse(await textOf(response));
      tag.current = response.headers.get('etag') ?? '';
      setFeed({ overview, locked: !overview });
    } catch {
      setFeed((now) => (now.lostMs ? now : { ...now, lostMs: Date.now() }));
    }
  }, []);
  const { locked } = feed;
  useLayoutEffect(() => {
    if (embedded || locked) return;
    let isOn = true;
    const poll = async (): Promise<void> => {
      if (isOn) await refresh();
      if (isOn) setTimeout(poll, POLL_MS);
    };
    void poll();
    return () => {
      isOn = false;
    };
  }, [refresh, locked]);
  return { ...feed, refresh };
}

export async function verdictsOf(table: string, { key, version }: PageView): Promise<Verdict[]> {
  const name = `${table}/${key}`;
  const known = pages.get(name);
  if (known?.version === version) return known.verdicts;
  const text = embedded
    ? await unpack(embedded.pages[name])
    : await textOf(await request(`api/page?${new URLSearchParams({ table, key })}`));
  const verdicts: Verdict[] = text.split('\n').map((line) => parse(line));
  if (pages.size >= CACHED_PAGES) pages.clear();
  pages.set(name, { version, verdicts });
  return verdicts;
}

function unpack(base64: string): Promise<string> {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'))).text();
}

export async function decide(decision: Decision): Promise<DecisionOutcome> {
  const headers = { 'content-type': 'application/json' };
  return JSON.parse(
    await textOf(await request('api/release', { method: 'POST', headers, body: JSON.stringify(decision) })),
  );
}
