import type { Alert } from '../events.ts';
import { type CheckName, checkKey } from './conduct.ts';
import type { Edit, Knob } from './knobs.ts';

export function countOf(pages: readonly Alert[], name: CheckName): number {
  return pages.filter((page) => checkKey(page) === checkKey(name)).length;
}

/**
 * Each try raises every check that still pages by one step, so there are few tries however many checks there
 * are. Then each check is taken back as far as the pages that were counted at its earlier steps allow.
 */
export function searchThresholds(
  knobs: readonly Knob[],
  first: readonly Alert[],
  allowed: number,
  pagesWith: (edits: readonly Edit[]) => Alert[],
): Edit[] {
  const editsOf = (steps: readonly number[]): Edit[] =>
    knobs.flatMap((knob, at) => (steps[at] > 0 ? [[knob, knob.steps[steps[at] - 1]] as const] : []));
  const steps = knobs.map(() => 0);
  const counts = knobs.map((knob) => [countOf(first, knob)]);
  let pages = first;
  while (pages.length > allowed) {
    const raised = [...knobs.keys()].filter(
      (at) => countOf(pages, knobs[at]) > 0 && steps[at] < knobs[at].steps.length,
    );
    if (raised.length === 0) break;
    for (const at of raised) steps[at]++;
    pages = pagesWith(editsOf(steps));
    for (const [at, knob] of knobs.entries()) counts[at][steps[at]] = countOf(pages, knob);
  }
  const goal = Math.max(allowed, pages.length);
  const saved = (at: number): number => counts[at][0] - counts[at][steps[at]];
  for (const at of [...knobs.keys()].sort((a, b) => saved(a) - saved(b))) {
    // Checks share incidents, so their counts need not add up, and a lower step is tried before it is trusted.
    const step = counts[at].findIndex((count) => pages.length + count - counts[at][steps[at]] <= goal);
    const tried = step < steps[at] && pagesWith(editsOf(steps.with(at, step)));
    if (!tried || tried.length > goal) continue;
    pages = tried;
    steps[at] = step;
  }
  return editsOf(steps);
}
