import type { Bus } from '../../bus/port.ts';
import { readingForm } from '../../codecs/avro/canonical.ts';
import { parseSchema } from '../../codecs/avro/parse-schema.ts';
import { loadSchemaFile } from '../../codecs/avro/schema-file.ts';
import { SentinelError } from '../../core/errors.ts';
import type { ScanPlan } from '../../core/rows.ts';
import { confluentPrefix, type Framing, type SchemaSource, singleObjectPrefix } from './framing.ts';
import { Registry } from './registry.ts';
import { RecordScanner } from './scanner.ts';
import { SchemaTopic } from './schema-topic.ts';

export type { Framing, RecordScanner, SchemaSource };

/** Where writer schemas are published and found: a registry, `.avsc` files, and a topic of our own. */
export class SchemaCatalog {
  private readonly schemaTopic: SchemaTopic;
  private readonly registry: Registry | undefined;

  constructor(options: { bus: Bus; topic: string; registry?: { url: string } }) {
    this.schemaTopic = new SchemaTopic(options.bus, options.topic);
    this.registry = options.registry && new Registry(options.registry.url);
  }

  async scanner(
    { topic, schemaFile, framing = 'auto' }: SchemaSource,
    plan: ScanPlan,
  ): Promise<RecordScanner> {
    const declared = schemaFile === undefined ? undefined : parseSchema(loadSchemaFile(schemaFile));
    const { registry, schemaTopic } = this;
    return new RecordScanner({ topic, framing, declared, registry, schemaTopic }, plan);
  }

  /** Makes an Avro JSON schema findable, and returns the bytes to put before each body written with it. */
  async publish(target: SchemaSource, schema: unknown, subject = `${target.topic}-value`): Promise<Buffer> {
    const { topic, schemaFile } = target;
    const type = parseSchema(schema);
    const framing = this.framingToWrite(target);
    if (framing === 'single-object') return singleObjectPrefix(await this.schemaTopic.store(topic, schema));
    if (framing === 'confluent') {
      if (!this.registry) throw cannotWrite(topic, '`framing: confluent` needs `registry` for a schema id');
      return confluentPrefix(await this.registry.register(subject, schema));
    }
    if (schemaFile === undefined) throw cannotWrite(topic, '`framing: none` needs `schema`, an .avsc file');
    if (readingForm(parseSchema(loadSchemaFile(schemaFile))) !== readingForm(type)) {
      const problem = `its rows are read with ${schemaFile}, and these have another schema`;
      throw cannotWrite(topic, `${problem}. Set \`framing: single-object\` or \`registry\``);
    }
    return Buffer.alloc(0);
  }

  private framingToWrite({ schemaFile, framing = 'auto' }: SchemaSource): Exclude<Framing, 'auto'> {
    if (framing !== 'auto') return framing;
    if (this.registry) return 'confluent';
    return schemaFile === undefined ? 'single-object' : 'none';
  }
}

function cannotWrite(topic: string, problem: string): SentinelError {
  return new SentinelError('contract', `Cannot write to topic ${topic}: ${problem}.`);
}
