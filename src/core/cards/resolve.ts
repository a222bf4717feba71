/** Follows a card's `extends` up to its root, and lays each over the one before. */
import type { Path } from '../checks/check.ts';
import type { Problem } from '../contract/problems.ts';
import { suggest } from '../contract/values.ts';
import { type Card, isMeasure, type Measures, type Threshold } from './card.ts';
import { SHIPPED_CARDS } from './shipped.ts';

export interface ResolvedCard extends Omit<Card, 'extends' | 'thresholds'> {
  readonly name: string;
  readonly thresholds: ReadonlyMap<string, Threshold | Measures[keyof Measures]>;
}

type Cards = Readonly<Record<string, Card>>;

export function resolveCard(
  card: Card,
  name: string,
  at: Path | undefined,
  own: Cards,
  problems: Problem[],
  above: readonly string[] = [],
): ResolvedCard | undefined {
  const { extends: parent, thresholds: changes = {}, ...rest } = card;
  const refuse = (below: Path, message: string): undefined => {
    problems.push({ at: [...(at ?? []), ...below], message });
  };
  let base: ResolvedCard | undefined;
  if (parent !== undefined) {
    const isOwn = Object.hasOwn(own, parent);
    const names = [...Object.keys(own), ...Object.keys(SHIPPED_CARDS)];
    const place = card.name === parent ? [] : ['extends'];
    if (!names.includes(parent))
      return refuse(place, `there is no card "${parent}". ${suggest(parent, names)}`);
    if (above.includes(parent)) return refuse(place, `"${parent}" extends itself. Break the circle.`);
    const next = isOwn ? own[parent] : SHIPPED_CARDS[parent];
    base = resolveCard(next, parent, isOwn ? ['cards', parent] : undefined, own, problems, [
      ...above,
      parent,
    ]);
    if (!base) return undefined;
  }

  const thresholds = new Map(base?.thresholds);
  for (const [key, change] of Object.entries(changes)) {
    const inherited = thresholds.get(key);
    if (!inherited && (change === false || (!isMeasure(key) && !(change as Threshold).that))) {
      const advice = suggest(key, [...thresholds.keys()]) || 'Give its assertion under "that".';
      return refuse(['thresholds', key], `changes a threshold that the card does not inherit. ${advice}`);
    }
    if (change === false) thresholds.delete(key);
    else thresholds.set(key, { ...inherited, ...change });
  }
  // A new window does not keep a step that was chosen for another.
  const step =
    card.step ??
    (card.window === undefined || card.window % (base?.step ?? 1) === 0 ? base?.step : undefined);
  return {
    ...base,
    ...rest,
    name: card.name ?? name,
    step,
    thresholds,
    actions: { ...base?.actions, ...card.actions },
  };
}

export function* cardProblems(own: Cards): Generator<Problem> {
  for (const [name, card] of Object.entries(own)) {
    const problems: Problem[] = [];
    if (Object.hasOwn(SHIPPED_CARDS, name)) {
      const message = `is the name of a shipped card. Choose another, with "extends: ${name}".`;
      problems.push({ at: ['cards', name], message });
    } else resolveCard(card, name, ['cards', name], own, problems, [name]);
    yield* problems;
  }
}
