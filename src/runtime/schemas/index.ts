import type { Bus } from '../../bus/port.ts';
import { readingForm } from '../../codecs/avro/canonical.ts';
import { parseSchema } from '../../codecs/avro/parse-schema.ts';
import { loadSchemaFile } from '../../codecs/avro/schema-file.ts';
import { SentinelError } from '../../core/errors.ts';
import type { ScanPlan } from '../../core/rows.ts';
import { newestSchemaFile, schemaFilesAt } from './files.ts';
import { confluentPrefix, type Framing, type SchemaSource, singleObjectPrefix } from './framing.ts';
import type { PayloadSettings } from './payload-settings.ts';
import { Registry } from './registry.ts';
import type { RegistryAccess } from './registry-link.ts';
import { RecordScanner } from './scanner.ts';
import { SchemaTopic } from './schema-topic.ts';

export type { Framing, RecordScanner, SchemaSource };

/** Where writer schemas are published and found: a registry, `.avsc` files, and a topic of our own. */
export class SchemaCatalog {
  private readonly schemaTopic: SchemaTopic;
  private readonly registry: Registry | undefined;

  constructor(options: { bus: Bus; topic: string; registry?: RegistryAccess }) {
    this.schemaTopic = new SchemaTopic(options.bus, options.topic);
    this.registry = options.registry && new Registry(options.registry);
  }

  async scanner(source: SchemaSource & PayloadSettings, plan: ScanPlan): Promise<RecordScanner> {
    const { topic, framing = 'auto' } = source;
    const { registry, schemaTopic } = this;
    if (framing === 'apicurio') registry?.requireApicurio('framing: apicurio');
    const older = this.filesOf(source).map((file) => parseSchema(loadSchemaFile(file)));
    const declared = older.pop();
    return new RecordScanner({ topic, framing, declared, older, registry, schemaTopic }, plan, source);
  }

  /** Makes an Avro JSON schema findable, and returns the bytes to put before each body written with it. */
  async publish(target: SchemaSource, schema: unknown, subject = `${target.topic}-value`): Promise<Buffer> {
    const { topic, schemaFile } = target;
    const type = parseSchema(schema);
    const framing = this.framingToWrite(target);
    if (framing === 'single-object') return singleObjectPrefix(await this.schemaTopic.store(topic, schema));
    if (framing === 'apicurio' || (framing === 'confluent' && this.registry?.apicurioIds === 'global')) {
      throw cannotWrite(
        topic,
        'only four-byte content ids are written. Leave out `framing` and `apicurioIds`',
      );
    }
    if (framing === 'confluent') {
      if (!this.registry) throw cannotWrite(topic, '`framing: confluent` needs `registry` for a schema id');
      return confluentPrefix(await this.registry.register(subject, schema));
    }
    if (schemaFile === undefined) throw cannotWrite(topic, '`framing: none` needs `schema`, an .avsc file');
    if (readingForm(parseSchema(loadSchemaFile(newestSchemaFile(schemaFile)))) !== readingForm(type)) {
      const problem = `its rows are read with ${schemaFile}, and these have another schema`;
      throw cannotWrite(topic, `${problem}. Set \`framing: single-object\` or \`registry\``);
    }
    return Buffer.alloc(0);
  }

  /** Throws unless the registry answers a look-up as it should. An id that nobody has needs no rights to a subject. */
  async probeRegistry(): Promise<void> {
    await this.registry?.find({ kind: 'id', id: String(2 ** 31 - 1) });
  }

  /** From the oldest to the newest. */
  private filesOf({ topic, schemaFile, olderSchemaFiles = [], framing = 'auto' }: SchemaSource): string[] {
    const files = schemaFile === undefined ? [] : [...olderSchemaFiles, schemaFile].flatMap(schemaFilesAt);
    const named = framing === 'auto' || framing === 'single-object' || (framing !== 'none' && this.registry);
    if (files.length <= 1 || named) return files;
    throw new SentinelError(
      'contract',
      `Topic ${topic} has ${files.length} schema files, and \`framing: ${framing}\` does not say which one wrote ` +
        'a row. Name one file, or use single-object encoding or a registry.',
    );
  }

  private framingToWrite(target: SchemaSource): Exclude<Framing, 'auto'> {
    const { framing = 'auto' } = target;
    if (framing !== 'auto') return framing;
    if (this.registry) return 'confluent';
    return this.filesOf(target).length === 1 ? 'none' : 'single-object';
  }
}

function cannotWrite(topic: string, problem: string): SentinelError {
  return new SentinelError('contract', `Cannot write to topic ${topic}: ${problem}.`);
}
