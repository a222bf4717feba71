/** What can go wrong with a request, which of it passes by itself, and how to tell a person. */
import { type ErrorCode, SentinelError } from '../../core/errors.ts';
import { ERROR_CODES } from './kafkajs.ts';

/** A request got no answer, so the broker may or may not have acted on it. */
export class NoAnswer extends Error {
  constructor(
    address: string,
    reason: string,
    readonly advice?: string,
  ) {
    super(`${address}: ${reason}`);
  }
}

/** A broker answered with an error code. `type` is kafkajs's name for it. */
export class Refusal extends Error {
  constructor(
    readonly type: string,
    detail: string,
  ) {
    super(`${detail.replace(/\.$/, '')} (${type})`);
  }
}

const NEWER_CODES = [
  { code: 89, type: 'THROTTLING_QUOTA_EXCEEDED', message: 'The throttling quota has been exceeded' },
  { code: 90, type: 'PRODUCER_FENCED', message: 'A newer producer has the same transactional id' },
];

export function refusal(code: number, detail?: string | null): Refusal {
  const known = [...ERROR_CODES, ...NEWER_CODES].find((entry) => entry.code === code);
  return new Refusal(known?.type ?? `error ${code}`, detail || known?.message || 'The broker refused');
}

/** As `refusal`, but a denial names the ACL that is missing. */
export function topicRefusal(code: number, operation: string, topic: string, detail?: string): Refusal {
  const error = refusal(code, detail);
  return error.type === 'TOPIC_AUTHORIZATION_FAILED' ? topicDenial(operation, topic) : error;
}

export function topicDenial(operation: string, topic: string): Refusal {
  const lack =
    operation === 'Create'
      ? `Topic ${topic} does not exist, and this client may not create it`
      : `This client lacks ${operation} on topic ${topic}`;
  return new Refusal('TOPIC_AUTHORIZATION_FAILED', lack);
}

export function isRefusal(error: unknown, ...types: string[]): error is Refusal {
  return error instanceof Refusal && types.includes(error.type);
}

const TRANSIENT = [
  'BROKER_NOT_AVAILABLE',
  'CONCURRENT_TRANSACTIONS',
  'FENCED_LEADER_EPOCH',
  'GROUP_COORDINATOR_NOT_AVAILABLE',
  'GROUP_LOAD_IN_PROGRESS',
  'KAFKA_STORAGE_ERROR',
  'LEADER_NOT_AVAILABLE',
  'LISTENER_NOT_FOUND',
  'NETWORK_EXCEPTION',
  'NOT_CONTROLLER',
  'NOT_COORDINATOR_FOR_GROUP',
  'NOT_ENOUGH_REPLICAS',
  'NOT_ENOUGH_REPLICAS_AFTER_APPEND',
  'NOT_LEADER_FOR_PARTITION',
  'OFFSET_NOT_AVAILABLE',
  'OPERATION_NOT_ATTEMPTED',
  'REPLICA_NOT_AVAILABLE',
  'REQUEST_TIMED_OUT',
  'THROTTLING_QUOTA_EXCEEDED',
  'UNKNOWN_LEADER_EPOCH',
  'UNKNOWN_TOPIC_OR_PARTITION',
];

export function isTransient(error: unknown): error is NoAnswer | Refusal {
  return error instanceof NoAnswer || isRefusal(error, ...TRANSIENT);
}

const SEE_DOCTOR = '"sentinel doctor --commands" prints the topics and ACLs that the contract needs.';

const ADVICE: readonly (readonly [types: RegExp, code: ErrorCode, advice: string])[] = [
  [/GROUP_AUTHORIZATION/, 'denied', `Allow this client Read on that group. ${SEE_DOCTOR}`],
  [/TRANSACTIONAL_ID_AUTH/, 'denied', `Allow this client Write on that transactional id. ${SEE_DOCTOR}`],
  [/CLUSTER_AUTHORIZATION/, 'denied', `Allow this client Write on that topic. ${SEE_DOCTOR}`],
  [/AUTHORIZATION_FAILED/, 'denied', SEE_DOCTOR],
  [/INVALID_REPLICATION_FACTOR/, 'usage', 'Set kafka.replicationFactor to what the cluster can give.'],
  [
    /PRODUCER_FENCED|INVALID_PRODUCER_EPOCH|INVALID_PRODUCER_ID_MAPPING|INVALID_TXN_STATE/,
    'fenced',
    'Another instance has taken over this writer, or its transaction timed out.',
  ],
  [
    /MESSAGE_TOO_LARGE|RECORD_LIST_TOO_LARGE/,
    'limit',
    "Raise the topic's max.message.bytes, or write smaller records.",
  ],
  [/INVALID_TOPIC/, 'usage', 'A topic name has up to 249 letters, digits, dots, underscores and hyphens.'],
  [/INVALID_TIMESTAMP/, 'limit', "See the topic's message.timestamp.after.max.ms and before.max.ms."],
  [/INVALID_RECORD|CORRUPT_MESSAGE/, 'corrupt', 'A compacted topic takes only records that have a key.'],
  [/INCONSISTENT_GROUP_PROTOCOL/, 'usage', 'Another application uses this group. Choose another name.'],
  [/INVALID_SESSION_TIMEOUT/, 'usage', "See the brokers' group.min.session.timeout.ms and its maximum."],
  [/^INVALID_|POLICY_VIOLATION/, 'usage', "Check the setting against the cluster's own."],
];

/** `action` completes "Kafka refused to ...". */
export function explain(action: string, cause: Refusal): SentinelError {
  const [, code = 'storage', advice = "See the broker's log."] =
    ADVICE.find(([types]) => types.test(cause.type)) ?? [];
  return new SentinelError(code, `Kafka refused to ${action}: ${cause.message}. ${advice}`, { cause });
}

export function closedError(): SentinelError {
  return new SentinelError('usage', 'The connection to Kafka has been closed.');
}

/** For messages: "topic a", or "topics a, b, c and 2 more". */
export function nameTopics(topics: readonly string[]): string {
  const names = [...new Set(topics)];
  const more = names.length > 3 ? ` and ${names.length - 3} more` : '';
  return `${names.length === 1 ? 'topic' : 'topics'} ${names.slice(0, 3).join(', ')}${more}`;
}
