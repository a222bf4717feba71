/** One accident, of one size, at one time: what the checks say that they did not say without it. */
import { type CheckName, nameOf } from '../backtest/conduct.ts';
import type { Played } from '../backtest/playback.ts';
import type { Span, Take } from '../backtest/take.ts';
import type { Table } from '../contract/table.ts';
import { newsOf, type ParentNews } from '../counts/parent.ts';
import type { CheckResult } from '../events.ts';
import { createTrail, type Trail } from '../keys/parent-keys.ts';
import { severityOf } from '../policy/severity.ts';
import type { Damage } from './damage.ts';
import { replaced, sameNews } from './news.ts';
import { ALL_TIME, type Scene } from './scene.ts';

/** How loudly a check speaks. */
const SHOWN = 1;
export const WARNED = 2;
export const PAGED = 3;

function levelOf(result: CheckResult): number {
  const severity = severityOf(result);
  return severity === undefined ? 0 : { S0: SHOWN, S1: WARNED, S2: PAGED, S3: PAGED }[severity];
}

export interface Reaction extends CheckName {
  readonly table: Table;
  /** Its place among the table's checks. */
  readonly at: number;
  readonly level: number;
  /** In the windows of its own table. 0 is the one in which the accident begins. */
  readonly windowsLater: number;
  /** The end of its window. */
  readonly endMs: number;
  readonly reason: string;
}

type Disturb = (take: Take) => Take[];
const UNDISTURBED: Disturb = (take) => [take];

/** The scenes of every table that could notice an accident in one span of time. */
export class Rehearsal {
  /** By table, window and check. */
  private readonly undisturbed = new Map<Table, Uint8Array[]>();
  /** By name: the tables here that another depends on, and the news of their scenes. */
  private readonly parents = new Map<string, { scene: Scene; news: ParentNews[] }>();

  constructor(
    readonly span: Span,
    readonly scenes: ReadonlyMap<Table, Scene>,
  ) {
    for (const [{ name }, scene] of scenes) {
      if ([...scenes.keys()].some(({ parents }) => parents.includes(name)))
        this.parents.set(name, { scene, news: newsIn(scene, UNDISTURBED) });
    }
    for (const [table, scene] of scenes) {
      const played = this.play(scene, () => undefined, UNDISTURBED);
      this.undisturbed.set(
        table,
        Array.from(played, ({ verdict }) => Uint8Array.from(verdict.checks, levelOf)),
      );
    }
  }

  /** Table by table, and each table's in time order. A table is judged no further once a reaction `suffices`. */
  *react(
    victims: readonly Table[],
    damage: Damage,
    suffices = (_: Reaction): boolean => false,
  ): Generator<Reaction> {
    const disturbOf = ({ recording }: Scene): Disturb => {
      const site = { ...(recording.table.static ? ALL_TIME : this.span), recording };
      return victims.includes(recording.table) ? (take) => damage(take, site) : UNDISTURBED;
    };
    const changed = new Map<string, ParentNews[] | undefined>();
    const changedNews = (name: string): ParentNews[] | undefined => {
      const parent = this.parents.get(name);
      if (parent && !changed.has(name) && victims.includes(parent.scene.recording.table)) {
        const news = newsIn(parent.scene, disturbOf(parent.scene));
        changed.set(name, sameNews(news, parent.news) ? undefined : news);
      }
      return changed.get(name);
    };
    for (const [table, scene] of this.scenes) {
      if (!victims.includes(table) && !table.parents.some(changedNews)) continue;
      const before = this.undisturbed.get(table) ?? [];
      let windowsLater = 0;
      for (const { verdict } of this.play(scene, changedNews, disturbOf(scene))) {
        const endMs = table.static ? this.span.fromMs : Date.parse(verdict.end);
        const reactions = verdict.checks.flatMap((result, at) => {
          const level = levelOf(result);
          return level > before[windowsLater][at]
            ? { ...nameOf(result), table, at, level, windowsLater, endMs, reason: result.reason }
            : [];
        });
        yield* reactions;
        if (reactions.some(suffices)) break;
        windowsLater++;
      }
    }
  }

  /** The news of a parent's scene stands in for what it had in that span. */
  private play(
    scene: Scene,
    changedNews: (parent: string) => ParentNews[] | undefined,
    disturb: Disturb,
  ): Generator<Played> {
    return scene.play((name, recorded) => {
      const parent = this.parents.get(name);
      return parent
        ? replaced(recorded, parent.scene.span, parent.news, changedNews(name) ?? parent.news)
        : [recorded];
    }, disturb);
  }
}

function newsIn({ recording: { table, timeVector }, stored }: Scene, disturb: Disturb): ParentNews[] {
  const trails: Trail[] = [];
  return stored.flatMap((each) =>
    disturb(each.load()).map(({ partition, block }) => {
      trails[partition] ??= createTrail();
      return newsOf(table, block, timeVector, 0, trails[partition]);
    }),
  );
}
