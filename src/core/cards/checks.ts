/** The checks that a card gives a table, and an account of those that could not be bound or rolled. */
import { checksOf } from '../assertions/build.ts';
import type { Check, Path, TableSetup } from '../checks/check.ts';
import { NO_SUMMARY } from '../summaries/summary.ts';
import { formatDuration } from '../time/duration.ts';
import type { AppliedCard, CardAssertion } from './apply.ts';
import { onceBound, unbound, type Wanted } from './bound.ts';
import { isMeasure, type Measures } from './card.ts';
import { measureChecks } from './levels.ts';
import { rolling } from './rolling.ts';

/** For lint. */
export interface CardAccount {
  readonly audit: readonly string[];
  /** Thresholds that name no column, and what each needs. */
  readonly unbound: { key: string; check: string; needs: string }[];
  /** Checks on columns that only the card names. */
  readonly wanting: { key: string; check: Check; columns: string[] }[];
  /** Checks that judge each step alone, although the card rolls. */
  readonly stepwise: { key: string; check: Check }[];
}

/** Rolling would only have these blame healthy steps: they look across windows already, or allow no failure. */
const NEVER_ROLL =
  /^(time\.monotone|path\.(monotone|length)|units\..*|schema\.(unique|foreign_key)|relate\..*|release\..*|freshness\.age)$/;

/** What may stand in for the columns of an assertion that names none. */
const STAND_INS: Record<string, string[]> = { fields: ['?'], keys: ['?'], clocks: ['?', '??'] };

export function cardChecks(
  { card, assertions, steps }: AppliedCard,
  table: TableSetup,
): { checks: Check[]; account: CardAccount } {
  const account: CardAccount = { audit: card.audit ?? [], unbound: [], wanting: [], stepwise: [] };
  const { drift, bind } = table.declared;
  const watched = Array.isArray(drift) ? drift : Object.keys(drift);
  const declared = { ...table.declared, bind: { ...(watched.length > 0 && { fields: watched }), ...bind } };
  const named = new Set(Object.values(declared.bind).flat());
  let wanted: Wanted[] = [];
  let threshold = '';
  const setup: TableSetup = {
    ...table,
    declared,
    read(column, as, at) {
      const isOptional = column !== '' && !named.has(column);
      const vector = table.read(column, as, at, isOptional);
      if (isOptional && !wanted.some((each) => each.column === column)) wanted.push({ column, vector });
      return vector;
    },
    // The text may come from another card, and its columns from `bind`, so an offset would mislead.
    refuse: (_, message) => table.refuse(['card'], `threshold "${threshold}" of ${card.name}: ${message}`),
  };

  const checks = [...card.thresholds].flatMap(([key, given]) => {
    [threshold, wanted] = [key, []];
    const at: Path = ['card'];
    const assertion = assertions.find((each) => each.key === key);
    const lacking = assertion && whatItLacks(assertion, setup);
    if (lacking) {
      account.unbound.push({ key, ...lacking });
      const finding = unbound(`it has no columns. List them under "bind: { ${lacking.needs}: [...] }"`);
      return {
        name: lacking.check,
        variant: key,
        identity: '',
        summary: NO_SUMMARY,
        createState: () => null,
        judge: () => finding,
      };
    }
    const made = assertion
      ? checksOf({ that: assertion.that, severity: assertion.severity, name: card.name }, setup, at)
      : isMeasure(key)
        ? measureChecks(key, given as Measures[typeof key], setup, at)
        : [];
    return made.map((plain): Check => {
      const rolled =
        steps > 1 && !NEVER_ROLL.test(plain.name)
          ? rolling(plain, steps, formatDuration(card.window ?? 0))
          : plain;
      if (!rolled) account.stepwise.push({ key, check: plain });
      // Where one assertion makes a check for each field, each waits only for its own.
      const own =
        made.length > 1 && plain.column
          ? wanted.filter(({ column }) => plain.column?.split(',').includes(column))
          : wanted;
      if (own.length === 0) return rolled ?? plain;
      account.wanting.push({ key, check: plain, columns: own.map(({ column }) => column) });
      return onceBound(rolled ?? plain, own);
    });
  });
  return { checks, account };
}

/** It lacks columns if it is refused as it stands, and accepted once they are supplied. */
function whatItLacks(
  { that }: CardAssertion,
  table: TableSetup,
): { check: string; needs: string } | undefined {
  const attempt = (extra: Record<string, string[]>): Check[] | undefined => {
    let refused = false;
    const ignore = (): void => {};
    const declared = { ...table.declared, bind: { ...extra, ...table.declared.bind } };
    const refuse = (): void => {
      refused = true;
    };
    const inert = {
      ...table,
      declared,
      read: () => 0,
      follow: ignore,
      trackKeys: ignore,
      needParent: ignore,
      refuse,
    };
    const checks = checksOf(that, inert, []);
    return refused ? undefined : checks;
  };
  if (attempt({})) return undefined;
  for (const [needs, columns] of Object.entries(STAND_INS)) {
    const [check] = attempt({ [needs]: columns }) ?? [];
    if (check) return { check: check.name, needs };
  }
  return undefined;
}
