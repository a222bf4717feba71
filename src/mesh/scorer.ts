/** Turns coalitions into requests to a model, and its answers into scores. */
import { SentinelError } from '../core/errors.ts';
import {
  type Coalition,
  holds,
  type Inquiry,
  namesIn,
  type Score,
  type Scoreboard,
  upTo,
} from '../core/mesh/game.ts';
import { type Holdout, instancesOf, VERSIONS, type Version } from '../core/mesh/holdout.ts';
import type { Metric } from '../core/mesh/metrics.ts';
import { scoreOfRows } from '../core/mesh/noise.ts';
import { type Model, quote, type Request } from './request.ts';

/** What to ask for one coalition, and how to read the answers. */
export interface Trial {
  readonly requests: readonly Request[];
  read(answers: readonly unknown[], model: string): Score;
}

/** One period's holdout. */
export type Game = (coalition: Coalition) => Trial;

const ROWS_PER_REQUEST = 5000;

/** The value under one of these names, if the answer is an object that has one. */
function unwrap(answer: unknown, ...names: string[]): unknown {
  const name =
    typeof answer === 'object' && answer !== null ? names.find((each) => each in answer) : undefined;
  return name ? (answer as Record<string, unknown>)[name] : answer;
}

function listOf(value: unknown): ArrayLike<unknown> | undefined {
  return Array.isArray(value) || ArrayBuffer.isView(value) ? (value as ArrayLike<unknown>) : undefined;
}

/** The model has its own holdout, and degrades the feeds itself. */
export function askedGame(feeds: readonly string[], period?: string): Game {
  let first: Score | undefined;
  return (coalition) => {
    const question = { degraded: namesIn(coalition, feeds), period };
    const about = JSON.stringify(question);
    return {
      requests: [{ about, body: () => question }],
      read([answer], model) {
        const score = scoreOf(unwrap(answer, 'score', 'scores'));
        if (!score) {
          const advice = 'It must answer one finite number, or a list with one for each row.';
          throw new SentinelError(
            'usage',
            `${model} answered ${about} with ${quote(answer)}, which is not a number. ${advice}`,
          );
        }
        first ??= score;
        if (score.rows === first.rows) return score;
        const [now, before] = [score, first].map(({ rows }) => (rows ? `${rows} scores` : 'one number'));
        throw new SentinelError(
          'usage',
          `${model} answered ${about} with ${now}, and before with ${before}. Score the same rows each time.`,
        );
      },
    };
  };
}

function scoreOf(answer: unknown): Score | undefined {
  if (typeof answer === 'number') return Number.isFinite(answer) ? { value: answer } : undefined;
  const byRow = Float64Array.from(listOf(answer) ?? [], (each) =>
    typeof each === 'number' || typeof each === 'boolean' ? Number(each) : Number.NaN,
  );
  return byRow.length > 0 && byRow.every(Number.isFinite) ? scoreOfRows(byRow) : undefined;
}

/** The model only predicts. Each feed is given one version of its values, or the other if it is degraded. */
export function probedGame(holdout: Holdout, metric: Metric, healthy: Version, degraded: Version): Game {
  const { labels, fixed, feeds } = holdout;
  const names = feeds.map(({ name }) => name);
  const versions = feeds.map((feed) => [VERSIONS[healthy](feed), VERSIONS[degraded](feed)]);
  const spans = upTo(Math.ceil(labels.length / ROWS_PER_REQUEST)).map((at) => [
    at * ROWS_PER_REQUEST,
    Math.min(labels.length, (at + 1) * ROWS_PER_REQUEST),
  ]);
  return (coalition) => {
    const parts = [fixed, ...versions.map((pair, feed) => pair[Number(holds(coalition, feed))])];
    const about = `the rows with ${namesIn(coalition, names).join(', ') || 'no feed'} degraded`;
    return {
      requests: spans.map(([from, to]) => ({
        about,
        body: () => ({ instances: instancesOf(parts, from, to) }),
      })),
      read(answers, model) {
        const byRow = new Float64Array(labels.length);
        for (const [at, [from, to]] of spans.entries()) {
          const predictions = listOf(unwrap(answers[at], 'predictions'));
          if (predictions?.length !== to - from) {
            const given = predictions ? `${predictions.length} predictions` : quote(answers[at]);
            throw new SentinelError(
              'usage',
              `${model} answered ${about} with ${given}. It must answer a list of ${to - from}, one for each row.`,
            );
          }
          for (let row = from; row < to; row++) {
            byRow[row] = metric.of(predictions[row - from], labels[row]);
            if (Number.isFinite(byRow[row])) continue;
            const problem = `predicted ${quote(predictions[row - from])} for one of ${about}`;
            throw new SentinelError(
              'usage',
              `${model} ${problem}. The metric needs ${metric.needs}; check --metric and --label.`,
            );
          }
        }
        return scoreOfRows(byRow);
      },
    };
  };
}

export class Scorer {
  constructor(
    private readonly model: Model,
    private readonly onScored?: (done: number, total: number) => void,
  ) {}

  /** One round: a command is started once for it. */
  async *stream(trials: readonly Trial[]): AsyncGenerator<Score> {
    let done = 0;
    let answers: unknown[] = [];
    for await (const answer of this.model.ask(trials.flatMap(({ requests }) => requests))) {
      if (answers.push(answer) < trials[done].requests.length) continue;
      yield trials[done].read(answers, this.model.name);
      answers = [];
      this.onScored?.(++done, trials.length);
    }
  }

  async score(trials: readonly Trial[]): Promise<Score[]> {
    const scores: Score[] = [];
    for await (const score of this.stream(trials)) scores.push(score);
    return scores;
  }

  async pursue<Result>(inquiry: Inquiry<Result>, game: Game, board: Scoreboard): Promise<Result> {
    for (;;) {
      const step = inquiry.next();
      if (step.done) return step.value;
      const scores = await this.score(step.value.map(game));
      for (const [at, coalition] of step.value.entries()) board.set(coalition, scores[at]);
    }
  }
}
