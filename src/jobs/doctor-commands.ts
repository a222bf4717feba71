/** The kafka-topics, kafka-configs and kafka-acls commands that set a cluster up for a contract. */
import { settingsOf } from '../bus/kafka/topic-settings.ts';
import type { Bus, TopicSpec } from '../bus/port.ts';
import type { Contract } from '../core/contract/contract.ts';
import { hasCode, SentinelError } from '../core/errors.ts';
import { checkUses, type Grant, grantsFor, type KeptTopic, keptTopics, type Use } from './doctor-needs.ts';
import {
  type BusOptions,
  brokersOf,
  type ContractOptions,
  commandLine,
  connect,
  loadContract,
} from './workspace.ts';

export interface DoctorOptions extends ContractOptions, BusOptions {
  /** The commands whose topics and ACLs count. Default: run and doctor. */
  readonly for?: readonly Use[];
  /** Whom printed ACLs are for. Default: the SASL user name if the contract spells it out, else User:NAME. */
  readonly principal?: string;
}

/** Each value is joined to its flag, so that a name which starts with a hyphen stays a value. */
export class AdminCommands {
  private readonly connection: string[];
  private readonly principal: string;

  constructor(
    private readonly contract: Contract,
    brokers: readonly string[],
    principal: string | undefined,
  ) {
    const { tls, sasl } = contract.kafka ?? {};
    const login = tls || sasl ? ['--command-config=admin.properties'] : [];
    this.connection = [`--bootstrap-server=${brokers.join(',')}`, ...login];
    const user = principal ?? (sasl?.username && !sasl.username.includes('${') ? sasl.username : 'NAME');
    this.principal = /^(User|Group):/.test(user) ? user : `User:${user}`;
  }

  create(topic: TopicSpec): string {
    const replicas = this.contract.kafka?.replicationFactor;
    return this.line('kafka-topics', [
      '--create',
      '--if-not-exists',
      `--topic=${topic.name}`,
      ...(topic.partitions ? [`--partitions=${topic.partitions}`] : []),
      ...(replicas ? [`--replication-factor=${replicas}`] : []),
      ...settingsOf(topic).map(([name, value]) => `--config=${name}=${value}`),
    ]);
  }

  widen(topic: string, partitions: number): string {
    // Here the name is a pattern.
    const exact = topic.replaceAll('.', '[.]');
    return this.line('kafka-topics', ['--alter', `--topic=${exact}`, `--partitions=${partitions}`]);
  }

  set(topic: string, settings: string): string {
    const entity = ['--entity-type=topics', `--entity-name=${topic}`];
    return this.line('kafka-configs', ['--alter', ...entity, `--add-config=${settings}`]);
  }

  /** One command for each set of operations. */
  allow(grants: readonly Grant[]): string[] {
    const resources = new Map<string, string[]>();
    for (const { type, name, operations } of grants) {
      const key = [type, ...operations].join(' ');
      resources.set(key, [...(resources.get(key) ?? []), `--${type}=${name}`]);
    }
    return Array.from(resources, ([key, named]) => {
      const operations = key
        .split(' ')
        .slice(1)
        .map((each) => `--operation=${each}`);
      return this.line('kafka-acls', [
        '--add',
        `--allow-principal=${this.principal}`,
        ...operations,
        ...named,
      ]);
    });
  }

  private line(tool: string, args: readonly string[]): string {
    return commandLine([...this.connection, ...args], tool);
  }
}

/** The topic as it would be created. Undefined if it mirrors an input that cannot be seen. */
export async function specOf(bus: Bus, topic: KeptTopic): Promise<TopicSpec | undefined> {
  if (!topic.mirrors) return topic;
  const [input] = (await bus.describe([topic.mirrors]).catch(unlessDenied)) ?? [];
  if (!input) return undefined;
  const retentionMs = topic.retentionMs ?? (await bus.retentionMs(topic.mirrors).catch(unlessDenied));
  return { name: topic.name, partitions: input.partitions.length, retentionMs };
}

export function unlessDenied(error: unknown): undefined {
  if (!hasCode(error, 'denied')) throw error;
}

/** The lines of a shell script for the cluster's administrator. It connects only to size a gate's topics. */
export async function setupCommands(options: DoctorOptions): Promise<string[]> {
  const uses = checkUses(options.for);
  const contract = await loadContract(options.contract);
  const brokers = brokersOf(contract, options);
  if (!brokers) {
    const message = 'The embedded log needs no set-up. For Kafka, set "kafka" in the contract, or --brokers.';
    throw new SentinelError('usage', message);
  }
  const admin = new AdminCommands(contract, brokers, options.principal);
  const topics = keptTopics(contract);
  const bus = topics.some(({ mirrors }) => mirrors)
    ? await connect(contract, options).catch((error: unknown) => {
        if (!(error instanceof SentinelError)) throw error;
        options.log?.warn(error.message);
      })
    : undefined;
  try {
    const lines: string[] = [];
    for (const topic of topics) {
      const spec = topic.mirrors ? bus && (await specOf(bus, topic)) : topic;
      const later = `Print this again once this client can describe ${topic.mirrors}.`;
      lines.push(
        spec ? admin.create(spec) : `# ${topic.name} needs as many partitions as its input. ${later}`,
      );
    }
    return [...lines, ...admin.allow(grantsFor(contract, uses))];
  } finally {
    await bus?.close();
  }
}
