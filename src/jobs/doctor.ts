/** Tests each step between a contract and its first verdict. It writes nothing, and joins no group. */
import { accessSync, constants, existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { KafkaOptions } from '../bus/kafka/index.ts';
import type { Inspector } from '../bus/kafka/inspector.ts';
import type { Bus } from '../bus/port.ts';
import { counted } from '../core/checks/wording.ts';
import type { Contract } from '../core/contract/contract.ts';
import type { Table } from '../core/contract/table.ts';
import { hasCode, SentinelError } from '../core/errors.ts';
import type { Context } from '../runtime/task.ts';
import { examineAcls, examineKeptTopics } from './doctor-cluster.ts';
import { AdminCommands, type DoctorOptions, unlessDenied } from './doctor-commands.ts';
import {
  type Diagnosis,
  type Finding,
  fail,
  failureOf,
  ok,
  STEPS,
  skipped,
  warn,
} from './doctor-findings.ts';
import { checkUses, type Use } from './doctor-needs.ts';
import { examineRetention } from './doctor-retention.ts';
import { examineColumns, examineDecoding, examineTimes, takeSample } from './doctor-sample.ts';
import { connect, contextOf, folderOf, kafkaOptionsOf, loadContract } from './workspace.ts';

export interface DoctorReport {
  type: 'doctor';
  /** No step failed. There may be warnings. */
  healthy: boolean;
  diagnoses: Diagnosis[];
}

/** Someone is waiting, so an outage is reported and not sat out. */
const RETRY_FOR_MS = 10_000;

/** A fault that it finds is in the report, and is not thrown. */
export async function doctor(options: DoctorOptions): Promise<DoctorReport> {
  const visit = new Visit(options, checkUses(options.for));
  await visit.make();
  const { diagnoses } = visit;
  for (const step of STEPS.filter((each) => !diagnoses.some(({ step }) => step === each)))
    visit.note(step, skipped('The steps before it left nothing to test.'));
  diagnoses.sort((a, b) => STEPS.indexOf(a.step) - STEPS.indexOf(b.step));
  return { type: 'doctor', healthy: diagnoses.every(({ outcome }) => outcome !== 'fail'), diagnoses };
}

type Step = Diagnosis['step'];

class Visit {
  readonly diagnoses: Diagnosis[] = [];
  private bus: Bus | undefined;
  private inspector: Inspector | undefined;

  constructor(
    private readonly options: DoctorOptions,
    private readonly uses: readonly Use[],
  ) {}

  note(step: Step, findings: Finding | Finding[], table?: Table): void {
    for (const finding of [findings].flat())
      this.diagnoses.push({ type: 'diagnosis', step, ...(table && { table: table.name }), ...finding });
  }

  async make(): Promise<void> {
    const { options } = this;
    const loaded = await this.attempt('contract', async () => {
      const contract = await loadContract(options.contract);
      return { contract, kafka: kafkaOptionsOf(contract, options) };
    });
    if (!loaded) return;
    const { contract, kafka } = loaded;
    this.note('contract', ok(`"${contract.name}" has ${counted(contract.tables.size, 'table')}.`));
    try {
      await (kafka ? this.visitKafka(contract, kafka) : this.visitFolder(contract));
      const { bus } = this;
      const context = bus && (await this.attempt('registry', () => contextOf(contract, bus, options)));
      if (!context) return;
      await this.examine('registry', async () => {
        if (!contract.registry) return skipped('The contract names none.');
        await context.catalog.probeRegistry();
        return ok('It answers, and accepts this client.');
      });
      for (const table of contract.tables.values()) await this.visitTable(context, table);
    } finally {
      this.inspector?.close();
      await this.bus?.close();
    }
  }

  private async visitKafka(contract: Contract, given: KafkaOptions): Promise<void> {
    const kafka = { ...given, retryForMs: RETRY_FOR_MS };
    const { brokers, tls, sasl } = kafka;
    const reached = ok(`Reached ${brokers.join(',')}${tls ? ' over TLS' : ''}.`);
    try {
      this.inspector = await (await import('../bus/kafka/inspector.ts')).Inspector.connect(kafka);
      this.bus = await (await import('../bus/kafka/index.ts')).connectKafka(kafka);
    } catch (error) {
      if (hasCode(error, 'denied')) this.note('connect', reached);
      return this.note(hasCode(error, 'denied') ? 'auth' : 'connect', failureOf(error));
    }
    this.note('connect', reached);
    if (tls && !tls.verify)
      this.note(
        'connect',
        warn('Certificates are not verified. Set kafka.tls.ca, and remove "verify: false".'),
      );
    this.note(
      'auth',
      ok(sasl ? `Logged in with ${sasl.mechanism}.` : 'The listener asks for no SASL login.'),
    );
    if (sasl && !tls && !sasl.mechanism.startsWith('SCRAM'))
      this.note('auth', warn(`${sasl.mechanism} sends its secret unencrypted. Use a listener with TLS.`));

    const admin = new AdminCommands(contract, brokers, this.options.principal);
    const site = { contract, uses: this.uses, bus: this.bus, inspector: this.inspector, admin };
    await this.examine('acls', () => examineAcls(site));
    await this.examine('topics', () => examineKeptTopics(site));
  }

  private async visitFolder(contract: Contract): Promise<void> {
    const folder = resolve(folderOf(this.options));
    for (const step of ['auth', 'acls'] as const) this.note(step, skipped('The embedded log has none.'));
    await this.examine('connect', async () => {
      requireWritable(folder);
      // Opening a log creates it.
      if (existsSync(join(folder, 'journal'))) this.bus = await connect(contract, this.options);
      else for (const table of contract.tables.values()) this.note('topics', this.noTopic(table), table);
      return ok(`The embedded log ${this.bus ? 'is' : 'will be'} in ${folder}.`);
    });
  }

  private async visitTable(context: Context, table: Table): Promise<void> {
    const { bus, contract } = context;
    const described = await this.attempt('topics', () => bus.describe([table.topic]), table);
    if (!described) return;
    const [info] = described;
    if (!info) return this.note('topics', this.noTopic(table), table);
    this.note(
      'topics',
      ok(`Topic ${table.topic} has ${counted(info.partitions.length, 'partition')}.`),
      table,
    );

    const retention = async () => {
      const settings = this.inspector
        ? await this.inspector.settings(table.topic).catch(unlessDenied)
        : { retentionMs: await bus.retentionMs(table.topic) };
      if (!settings) return skipped(`This client lacks DescribeConfigs on topic ${table.topic}.`);
      return examineRetention(contract, table, info, settings);
    };
    await this.examine('retention', retention, table);

    const read = async () => {
      const lacking = await this.inspector?.lacking({ type: 'topic', name: table.topic }, ['Read']);
      if (!lacking?.length) return takeSample(context, table, info);
      // Where a command needs this right, its lack has been reported already.
      this.note('decode', skipped(`This client lacks Read on topic ${table.topic}.`), table);
    };
    const sample = await this.attempt('decode', read, table);
    if (!sample) return;
    this.note('decode', examineDecoding(sample), table);
    await this.examine('columns', () => examineColumns(context, table, sample), table);
    const { time } = table.rules;
    const lacksColumns = this.diagnoses.at(-1)?.outcome === 'fail';
    if (table.static) this.note('times', skipped('A static table has no time.'), table);
    else if (!lacksColumns || time === null || sample.columns?.includes(time))
      this.note('times', examineTimes(table, sample, context.now()), table);
  }

  private noTopic({ topic }: Table): Finding {
    const advice =
      'If the name is wrong, set "topic" on the table; else create it, or fill it with "sentinel produce".';
    return fail(`Topic ${topic} does not exist. ${advice}`);
  }

  private async examine(
    step: Step,
    test: () => Finding | Finding[] | Promise<Finding | Finding[]>,
    table?: Table,
  ): Promise<void> {
    this.note(step, (await this.attempt(step, test, table)) ?? [], table);
  }

  private async attempt<Result>(
    step: Step,
    act: () => Result | Promise<Result>,
    table?: Table,
  ): Promise<Result | undefined> {
    try {
      return await act();
    } catch (error) {
      this.note(step, failureOf(error), table);
    }
  }
}

function requireWritable(folder: string): void {
  let nearest = folder;
  while (!existsSync(nearest)) nearest = dirname(nearest);
  try {
    accessSync(nearest, constants.W_OK);
  } catch (cause) {
    const message = `This user may not write in ${nearest}, where the embedded log goes. Change its permissions.`;
    throw new SentinelError('storage', message, { cause });
  }
}
