/** The root-cause document: one for each set of culprits, whichever models they hurt. */
import { figure } from '../checks/wording.ts';
import { fingerprintText } from '../fingerprint.ts';
import { DAY_MS } from '../time/zone.ts';
import type { ChangeType, Explanation, RootCauseDocument, Symptom } from './results.ts';

/** After this long with no explanation, the same culprits are a new incident. */
const OPEN_MS = 7 * DAY_MS;

const NEXT_STEP: Record<ChangeType, string> = {
  'scale shift':
    'Ask the producer about a change of unit, scale or encoding. Repair the feed before retraining.',
  'freshness lag': 'Find the job that is late or has stopped, and backfill what it missed.',
  'join coverage drop': 'Look for keys that no longer match, and for rows or values that the feed has lost.',
  'not isolated': 'No one kind of change accounts for it. Compare the feeds with their baselines.',
};

type Effect = Pick<Explanation, 'model' | 'period' | 'baseline' | 'current' | 'recovered'>;

/** What is kept, and the text is written from. */
export interface RootCause {
  readonly culprits: string[];
  readonly change: ChangeType;
  readonly symptoms: Symptom[];
  readonly effects: Effect[];
  readonly at: string;
}

export function documentIdOf(culprits: readonly string[]): string {
  const words = new Int32Array(2);
  fingerprintText(JSON.stringify(culprits.toSorted()), words, 0);
  return `root-cause-${Array.from(words, (word) => (word >>> 0).toString(16).padStart(8, '0')).join('')}`;
}

/** Adds a model to what is known of its culprits. One that saw no kind of change inherits the known one. */
export function rootCauseOf(explanation: Explanation, stored?: RootCause): RootCause {
  const { model, period, baseline, current, recovered, culprits, culpritChangeType, at } = explanation;
  const known = stored && Date.parse(at) - Date.parse(stored.at) < OPEN_MS ? stored : undefined;
  const effects = [...(known?.effects ?? [])];
  const place = effects.findIndex((effect) => effect.model === model);
  effects[place < 0 ? effects.length : place] = { model, period, baseline, current, recovered };
  const symptoms = explanation.symptoms.filter(({ feed }) => culprits.includes(feed));
  if (known && symptoms.length === 0 && known.effects.some((effect) => effect.model !== model))
    return { ...known, effects, at };
  return { culprits, change: culpritChangeType, symptoms, effects, at };
}

/** Names and reasons stay text in Markdown. */
const plain = (text: string): string =>
  text.replace(/[\s\p{Cc}]+/gu, ' ').replace(/[\\`*[\]<>|&#~!]|(?<![a-z\d])_|_(?![a-z\d])/gi, '\\$&');

function effectLine({ model = 'The model', period, baseline, current, recovered }: Effect): string {
  const who = plain(period ? `${model} (${period})` : model);
  if (baseline === undefined || current === undefined || recovered === undefined)
    return `- ${who}: the effect on its metric was not measured.`;
  return `- ${who}: the metric went from ${figure(baseline)} to ${figure(current)}. Restoring the culprits takes back ${Math.round(100 * recovered)}% of that.`;
}

export function documentOf(
  { culprits, change, symptoms, effects, at }: RootCause,
  model?: string,
): RootCauseDocument {
  const title = `Root cause: ${culprits.join(', ')} (${change})`;
  const models = effects.flatMap((effect) => effect.model ?? []);
  const evidence = symptoms.map((each) => `- ${plain(`${each.feed}, ${each.source}: ${each.reason}`)}`);
  const text = [
    `# ${plain(title)}`,
    '## Effect',
    effects.map(effectLine).join('\n'),
    '## Evidence',
    evidence.join('\n') || 'No verdict showed a change in these feeds.',
    '## Next step',
    NEXT_STEP[change],
    `Written ${at}. Attribution assumes the given graph and proves no cause.\n`,
  ].join('\n\n');
  const inheritedFrom = models[0] === model ? undefined : models[0];
  return { id: documentIdOf(culprits), title, text, culprits, change, models, inheritedFrom };
}
