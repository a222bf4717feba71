/** What `mesh certify` and `mesh explain` give. Values are changes in the metric, so harm to accuracy is negative. */

export type ByFeed = Record<string, number>;

/** What a set of feeds does together, beyond all that its subsets do. */
export interface Dividend {
  feeds: string[];
  value: number;
  /** It counts if its magnitude is above this. */
  floor: number;
}

/** `given` and `noise` come from the user, `holdout` from scores by row. `rounding` takes the scores as exact. */
export type FloorSource = 'given' | 'noise' | 'holdout' | 'rounding';

interface MeshResult {
  /** Its name in the graph, if one was given. */
  model?: string;
  period?: string;
  /** When it was made. */
  at: string;
  feeds: string[];
  /** The rows of the holdout, where that is known. */
  rows?: number;
  /** How many coalitions were scored. */
  scored: number;
  /** What weakens the result, in sentences. */
  caveats: string[];
}

export interface Certificate extends MeshResult {
  type: 'certificate';
  /** The interaction order: the size of the largest set whose dividend counts. 0 if none does. */
  order: number;
  /** The strongest set of that size. */
  minimalFailureSet: string[];
  shapley: ByFeed;
  /** The metric with no feed degraded, and with all. */
  healthy: number;
  degraded: number;
  /** Ablations of these sizes cannot see the minimal failure set's dividend. */
  blindAblations: number[];
  /** Those that count: largest sets first, then the strongest. */
  dividends: Dividend[];
  floorSource: FloorSource;
  /** The highest floor among sets of 1, 2, ... feeds. */
  floors: number[];
  /** Dividends that are not zero and do not count: the first 20, how many there are, and the order with no floor. */
  hidden: Dividend[];
  hiddenCount: number;
  orderWithoutFloor: number;
}

export interface OrderChange {
  type: 'order-change';
  model?: string;
  period?: string;
  previousPeriod?: string;
  from: number;
  to: number;
  previousSet: string[];
  minimalFailureSet: string[];
}

export const CHANGE_TYPES = ['scale shift', 'freshness lag', 'join coverage drop', 'not isolated'] as const;
export type ChangeType = (typeof CHANGE_TYPES)[number];

/** A sign that a feed changed, whether or not the model minds. */
export interface Symptom {
  feed: string;
  change: Exclude<ChangeType, 'not isolated'>;
  /** The check that saw it, or `holdout`. */
  source: string;
  reason: string;
}

export interface RootCauseDocument {
  /** The same for the same culprits, whichever model they hurt. */
  id: string;
  title: string;
  /** Markdown. */
  text: string;
  culprits: string[];
  change: ChangeType;
  /** Every model that it covers, first the one that it was written for. */
  models: string[];
  /** Set when it was written for another model. */
  inheritedFrom?: string;
  /** Where it is kept. */
  path?: string;
}

export interface RetrainDecision {
  recommended: boolean;
  reason: string;
  /** The length of the impact series. */
  windows: number;
  /** Where the impact rose, counting from 0, and for how many windows it has stayed up. */
  changeAt?: number;
  lasted: number;
}

export interface Attribution {
  values: ByFeed;
  /** If sampled: half the width of each value's 95% interval. */
  errors?: ByFeed;
}

export interface Explanation extends MeshResult {
  type: 'explanation';
  method: 'verdicts' | 'exact' | 'sampled';
  /** The metric with every feed at its baseline, and as the feeds are. Absent with no model to score. */
  baseline?: number;
  current?: number;
  /** How much worse `current` is. */
  impact?: number;
  /** Worst first. Empty if the metric has not fallen. */
  culprits: string[];
  culpritChangeType: ChangeType;
  /** The share of the impact that restoring the culprits takes back. */
  recovered?: number;
  /** Absent if the verdicts settled it. */
  shapley?: ByFeed;
  errors?: ByFeed;
  /** If some feeds are made from others: credit goes upstream first. */
  asymmetric?: Attribution;
  /** If some feeds are grouped. */
  owen?: Attribution & { groups: Record<string, number> };
  /** The feeds that the prefilter set aside, and their Shapley value as one player. */
  setAside?: { feeds: string[]; value: number };
  symptoms: Symptom[];
  retrainRecommended: boolean;
  retrain: RetrainDecision;
  /** Absent with no culprit. */
  document?: RootCauseDocument;
}
