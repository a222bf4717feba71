/** The library: the same jobs as the command line. Each takes a contract as a path or an object. */
export type { Scorecard, ScoredIncident } from '../producers/estate/index.ts';
export type { ProducedTable } from '../producers/files/index.ts';
export { type ColumnType, type RowCheck, registerCheck, type WindowCheck } from './core/assertions/custom.ts';
export type { Proposal, Score, ThresholdChange } from './core/backtest/budget.ts';
export type { CardInput } from './core/cards/card.ts';
export type { CheckWarmup } from './core/checks/warmup.ts';
export type { ContractInput } from './core/contract/schema.ts';
export type { AccidentName, SizeUnit } from './core/drill/accidents.ts';
export type { Catch, DrilledAccident } from './core/drill/search.ts';
export { type ErrorCode, SentinelError } from './core/errors.ts';
export type * from './core/events.ts';
export type { Edge, LineageNode, NodeKind, Reached } from './core/lineage/graph.ts';
export type { Flagged } from './core/lineage/impact.ts';
export type { FeatureLeakage, LateSource } from './core/lineage/leakage.ts';
export type { LintFinding } from './core/lint/rule.ts';
export type * from './core/mesh/results.ts';
export { decideRetrain, type RetrainSettings } from './core/mesh/retrain.ts';
export type { UnenforcedRule } from './core/odcs/translate.ts';
export { type AcceptOptions, type AcceptResult, accept } from './jobs/accept.ts';
export {
  type Assertion,
  type AssertOptions,
  type AssertResult,
  assertContract,
  type Failure,
} from './jobs/assert-contract.ts';
export {
  type AuditExport,
  type AuditKeys,
  type AuditLogOptions,
  type AuditVerification,
  auditLog,
  createAuditKeys,
  exportAudit,
  listReleases,
  verifyAudit,
} from './jobs/audit.ts';
export type { AuditOptions } from './jobs/audit-place.ts';
export {
  type BacktestedCheck,
  type BacktestedTable,
  type BacktestOptions,
  type BacktestResult,
  backtest,
} from './jobs/backtest.ts';
export { type CheckOptions, check } from './jobs/check.ts';
export { type DemoOptions, type DemoResult, demo } from './jobs/demo.ts';
export { type DigestOptions, digest } from './jobs/digest.ts';
export { type DoctorReport, doctor } from './jobs/doctor.ts';
export { type DoctorOptions, setupCommands } from './jobs/doctor-commands.ts';
export type { Diagnosis } from './jobs/doctor-findings.ts';
export { type DrilledTable, type DrillOptions, type DrillResult, drill } from './jobs/drill.ts';
export { type Follower, type FollowOptions, follow, type Serving } from './jobs/follow.ts';
export { type ImportOptions, type ImportResult, importOdcs } from './jobs/import.ts';
export { type InferredTable, type InitOptions, type InitResult, init } from './jobs/init.ts';
export {
  type LeakageOptions,
  type LeakageResult,
  type LineageOptions,
  type LineageResult,
  leakage,
  lineage,
  type ShownNode,
} from './jobs/lineage.ts';
export { type PublishOptions, type PublishResult, publishLineage } from './jobs/lineage-publish.ts';
export { type LintOptions, type LintResult, lint } from './jobs/lint.ts';
export { type CertifyOptions, type CertifyResult, certify } from './jobs/mesh-certify.ts';
export { type ExplainOptions, explain } from './jobs/mesh-explain.ts';
export {
  type PagerOptions,
  type PagerResult,
  type PagerTestOptions,
  type PagerTestResult,
  pager,
  pagerTest,
} from './jobs/pager.ts';
export { type ProduceOptions, produce } from './jobs/produce.ts';
export { type ReleaseOptions, type ReleaseResult, release } from './jobs/release.ts';
export { type Difference, type ReplayOptions, type ReplayResult, replay } from './jobs/replay.ts';
export { type RunOptions, run } from './jobs/run.ts';
export { type ServeOptions, serve } from './jobs/serve.ts';
export { type SilenceRequest, silence, silences, unsilence } from './jobs/silences.ts';
export {
  type DecisionOptions,
  type DecisionResult,
  resume,
  rollback,
  seal,
  trusted,
} from './jobs/standing.ts';
export {
  type EstateStatus,
  type GateStatus,
  type HeldWindow,
  type OpenIncident,
  status,
  type TableStatus,
} from './jobs/status.ts';
export type { ModelFunctions } from './mesh/model.ts';
export type { AuditEntry, Manifest, Standing, TrustedRelease } from './runtime/audit/records.ts';
export type { AuditFault, ChainReport } from './runtime/audit/verify.ts';
export type { Digest, DigestFinding, DigestQuarantine } from './sinks/digest.ts';
export type { Delivery } from './sinks/lane.ts';
export type { Silence } from './sinks/silences.ts';
export type { PagerAlert } from './sinks/sink.ts';
