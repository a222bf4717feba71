/** One check: what it said of the chosen window, its thresholds in print, and its history. */

import { percent } from '../../core/checks/wording.ts';
import type { BucketChart, CheckResult } from '../../core/events.ts';
import type { Period } from '../model.ts';
import { valueText } from './format.ts';
import { Badge, Fact, Grid } from './parts.tsx';
import { ValueChart } from './value-chart.tsx';

const EDGE = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 6 });

export interface Sighting {
  period: Period;
  result: CheckResult;
}

interface Props {
  title: string;
  result: CheckResult;
  history: readonly Sighting[];
  stretch: Period | undefined;
  atMs: number;
  choose(atMs: number): void;
}

export function CheckPanel({ title, result, history, stretch, atMs, choose }: Props) {
  const { check, outcome, reason, value, reference, bands, buckets, warmup, severity, segments } = result;
  const text = (number: number | null): string => valueText(check, number);
  const outside = ([low, high]: number[]): string =>
    low === 0 ? `> ${text(high)}` : `< ${text(low)}, > ${text(high)}`;
  const isFlat = history.every((each) => !each.result.value && !each.result.bands);
  return (
    <section class="panel check" aria-label={title}>
      <header>
        <h3>{title}</h3>
        <Badge level={outcome}>{severity === 'S0' && outcome === 'warn' ? 'NOTED (S0)' : undefined}</Badge>
      </header>
      <p class="said">
        {reason}
        {warmup && ` (learning: ${warmup.have} of ${warmup.need} ${warmup.unit})`}
      </p>
      {stretch && !isFlat && (
        <ValueChart check={check} history={history} stretch={stretch} atMs={atMs} choose={choose} />
      )}
      <dl class="keys" hidden={isFlat}>
        <Fact
          label={
            <>
              <i class="key value" /> Value
            </>
          }
        >
          {text(value)}
        </Fact>
        {reference !== null && <Fact label="Reference">{text(reference)}</Fact>}
        {bands?.expected && (
          <Fact
            label={
              <>
                <i class="key expected" /> Expected
              </>
            }
          >
            {[...new Set(bands.expected.map(text))].join(' to ')}
          </Fact>
        )}
        {bands &&
          (['warn', 'critical'] as const).map((level) => (
            <Fact
              key={level}
              label={
                <>
                  <i class={`key ${level}`} /> {level.toUpperCase()}
                </>
              }
            >
              {outside(bands[level])}
            </Fact>
          ))}
      </dl>
      {segments && (
        <Grid
          columns={['Segment', 'Outcome', 'Value', 'Reference']}
          rows={segments.map((each) => [
            each.segment,
            <Badge key="outcome" level={each.outcome} />,
            text(each.value),
            text(each.reference),
          ])}
        />
      )}
      {buckets && <Buckets chart={buckets} />}
    </section>
  );
}

function Buckets({ chart: { edges, categories, reference, current } }: { chart: BucketChart }) {
  const edge = (at: number): string => EDGE.format(edges[at]);
  const ranges =
    edges.length === 0
      ? []
      : [
          ...edges.map((_, at) => (at === 0 ? `up to ${edge(0)}` : `${edge(at - 1)} to ${edge(at)}`)),
          `over ${edge(edges.length - 1)}`,
        ];
  const most = Math.max(...reference, ...current) || 1;
  const rows = [...ranges, ...categories, 'all else']
    .map((label, at) => ({ label, at, shares: [reference[at] ?? 0, current[at] ?? 0] }))
    .filter(({ shares }, at, all) => at < all.length - 1 || shares.some(Boolean));
  return (
    <table class="buckets">
      <thead>
        <tr>
          <th scope="col">Bucket</th>
          <th scope="col">Reference</th>
          <th scope="col">This window</th>
        </tr>
      </thead>
      <tbody>
        {rows.map(({ label, at, shares }) => (
          <tr key={at}>
            <th scope="row">{label}</th>
            {shares.map((share, side) => (
              <td key={side}>
                <i
                  class={side === 0 ? 'reference' : 'current'}
                  style={{ width: `${(62 * share) / most}%` }}
                />{' '}
                {percent(share)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
