import { counted, figure } from '../../core/checks/wording.ts';
import type {
  Attribution,
  Certificate,
  Dividend,
  Explanation,
  FloorSource,
  OrderChange,
} from '../../core/mesh/results.ts';
import { formatCount, formatTime } from './format.ts';
import { renderGrid } from './grid.ts';
import { clean, type RenderOptions, Style } from './text.ts';

const SHOWN_DIVIDENDS = 12;
const SHOWN_HIDDEN = 5;
const FLOORS: Record<FloorSource, string> = {
  given: 'as given',
  noise: 'from the given noise',
  holdout: "from the holdout's noise",
  rounding: 'rounding only',
};

const names = (feeds: readonly string[]): string => clean(feeds.join(', ')) || 'none';
/** Hides what floating-point sums leave of a zero. */
const signed = (value: number): string =>
  Math.abs(value) < 1e-12 ? '0' : `${value > 0 ? '+' : ''}${figure(value)}`;
const periodName = (period = ''): string =>
  /^\d{4}-.+\.\d{3}Z$/.test(period) ? formatTime(period) : clean(period);
const right = (title: string) => ({ title, align: 'right' }) as const;

function subject({ model, period, rows, scored }: Certificate | Explanation): string {
  const parts = [
    model && clean(model),
    periodName(period),
    rows && counted(rows, 'row'),
    counted(scored, 'score'),
  ];
  return parts.filter(Boolean).join(', ');
}

export function renderCertificates(
  results: readonly (Certificate | OrderChange)[],
  options: RenderOptions,
): string[] {
  const style = new Style(options);
  const certificates = results.filter((result) => result.type === 'certificate');
  const last = certificates.at(-1);
  if (!last) return [];
  const byPeriod = renderGrid(
    style,
    [
      { title: 'period' },
      right('rows'),
      right('metric'),
      right('order'),
      { title: 'minimal failure set', shrinks: true },
    ],
    certificates.map(({ period, rows, healthy, order, minimalFailureSet }) => ({
      cells: [
        periodName(period),
        rows ? formatCount(rows) : '',
        figure(healthy),
        String(order),
        names(minimalFailureSet),
      ],
    })),
  );
  const changes = results
    .filter((result) => result.type === 'order-change')
    .flatMap(({ period, from, to }) =>
      style.paragraph(
        style.colors.yellow(
          `Order changed from ${from} to ${to}${period ? ` in ${periodName(period)}` : ''}.`,
        ),
      ),
    );
  return [
    certificates.length > 1 ? [style.heading('By period'), ...byPeriod] : [],
    changes,
    ...certificateSections(last, style),
  ].map((lines) => lines.join('\n'));
}

function certificateSections(certificate: Certificate, style: Style): string[][] {
  const { order, minimalFailureSet, blindAblations, dividends, hidden, hiddenCount, floors, shapley } =
    certificate;
  const grid = (list: readonly Dividend[]): string[] =>
    renderGrid(
      style,
      [{ title: 'feeds', shrinks: true }, right('dividend'), right('floor')],
      list.map(({ feeds, value, floor }) => ({ cells: [names(feeds), signed(value), figure(floor)] })),
    );
  const sentences = [
    order > 0
      ? `Minimal failure set: ${names(minimalFailureSet)}.`
      : 'No feed moves the metric by more than the floor.',
    `The metric is ${figure(certificate.healthy)}, and ${figure(certificate.degraded)} with every feed degraded.`,
    ...(order > 1
      ? [`Blind: ablations of ${blindAblations.join(' or ')} at a time cannot see that set's joint effect.`]
      : []),
    `Floor by size of set, ${FLOORS[certificate.floorSource]}: ${floors.map(figure).join(', ')}.`,
    ...certificate.caveats.map(clean),
  ];
  const hiddenNote = `${counted(hiddenCount, 'dividend')}; with no floor the order would be ${certificate.orderWithoutFloor}`;
  return [
    [
      style.heading(`Interaction order ${order}`, subject(certificate)),
      ...sentences.flatMap((each) => style.paragraph(each)),
    ],
    valueGrid(style, certificate.feeds, { Shapley: { values: shapley } }),
    order > 0
      ? [
          style.heading('Above the floor', counted(dividends.length, 'dividend')),
          ...grid(dividends.slice(0, SHOWN_DIVIDENDS)),
        ]
      : [],
    hiddenCount > 0
      ? [style.heading('Hidden by the floor', hiddenNote), ...grid(hidden.slice(0, SHOWN_HIDDEN))]
      : [],
  ];
}

/** The first kind of value orders the feeds. */
function valueGrid(
  style: Style,
  feeds: readonly string[],
  kinds: Record<string, Attribution | undefined>,
): string[] {
  const shown = Object.entries(kinds).flatMap(([title, kind]) => (kind ? [{ title, ...kind }] : []));
  const size = (feed: string): number => Math.abs(shown[0].values[feed]);
  return renderGrid(
    style,
    [{ title: 'feed', shrinks: true }, ...shown.map(({ title }) => right(title))],
    feeds
      .toSorted((a, b) => size(b) - size(a))
      .map((feed) => ({
        cells: [
          clean(feed),
          ...shown.map(
            ({ values, errors }) =>
              signed(values[feed]) + (errors ? ` ± ${signed(errors[feed]).replace('+', '')}` : ''),
          ),
        ],
      })),
  );
}

const METHODS = { verdicts: 'from the verdicts', exact: 'exact', sampled: 'sampled, with 95% intervals' };

export function renderExplanation(explanation: Explanation, options: RenderOptions): string[] {
  const style = new Style(options);
  const { culprits, baseline, current, recovered, shapley, errors, setAside, document, retrain, symptoms } =
    explanation;
  const nobody =
    (explanation.impact ?? 0) > 0
      ? 'No feed harms the metric beyond noise'
      : 'The feeds have not harmed the metric';
  const title =
    culprits.length > 0
      ? `${culprits.length > 1 ? 'Culprits' : 'Culprit'}: ${names(culprits)} (${explanation.culpritChangeType})`
      : nobody;
  const sentences = [
    baseline !== undefined &&
      current !== undefined &&
      `The metric is ${figure(current)}, and ${figure(baseline)} with every feed at its baseline.`,
    recovered !== undefined &&
      `Restoring ${culprits.length > 1 ? 'them' : 'it'} takes back ${Math.round(100 * recovered)}% of that.`,
    setAside?.feeds.length &&
      `Set aside: ${counted(setAside.feeds.length, 'feed')}, whose joint value is ${signed(setAside.value)}.`,
    `Retraining is ${retrain.recommended ? '' : 'not '}recommended: ${retrain.reason}.`,
    document?.path &&
      `Root-cause document${document.inheritedFrom ? `, inherited from ${document.inheritedFrom}` : ''}: ${document.path}`,
    ...explanation.caveats,
  ].flatMap((each) => (each ? style.paragraph(clean(each)) : []));
  const feeds = explanation.feeds.filter((feed) => !setAside?.feeds.includes(feed));
  const kinds = shapley && {
    Shapley: { values: shapley, errors },
    'upstream first': explanation.asymmetric,
    Owen: explanation.owen,
  };
  const changes = symptoms.map(({ feed, change, source, reason }) => ({
    cells: [feed, change, source].map(clean),
    note: clean(reason),
  }));
  return [
    [style.heading(title, `${subject(explanation)}, ${METHODS[explanation.method]}`), ...sentences],
    kinds ? valueGrid(style, feeds, kinds) : [],
    changes.length > 0
      ? renderGrid(
          style,
          [{ title: 'feed', shrinks: true }, { title: 'change' }, { title: 'seen by' }],
          changes,
        )
      : [],
    document && !document.path ? document.text.trim().split('\n').map(clean) : [],
  ].map((lines) => lines.join('\n'));
}
