/** Which schema each of a table's files is written with. */
import { readingForm } from '../../src/codecs/avro/canonical.ts';
import type { RecordType } from '../../src/codecs/avro/model.ts';
import { parseSchema } from '../../src/codecs/avro/parse-schema.ts';
import type { RowSource } from '../../src/codecs/files/source.ts';
import { SentinelError } from '../../src/core/errors.ts';

export interface ChosenSchema {
  readonly type: RecordType;
  /** Its place among those used. */
  readonly number: number;
  /** Whether the file's rows are already in it. */
  readonly isOwn: boolean;
}

export class TableSchemas {
  /** Avro JSON, in the order of first use. */
  readonly used: unknown[] = [];
  private readonly numbers = new Map<unknown, number>();
  private readonly type: RecordType;

  /** `common` comes from `schemaFile`, or else is inferred from the files that have no schema. */
  constructor(
    private readonly common: unknown,
    private readonly schemaFile: string | undefined,
  ) {
    const type = parseSchema(common);
    if (type.kind !== 'record') {
      throw new SentinelError('schema', `${schemaFile} must be a record, with a field for each column.`);
    }
    this.type = type;
  }

  choose({ typed }: RowSource): ChosenSchema {
    if (typed && this.schemaFile === undefined) {
      return { type: typed.type, number: this.use(JSON.stringify(typed.schema), typed.schema), isOwn: true };
    }
    const isOwn = typed !== undefined && readingForm(typed.type) === readingForm(this.type);
    return { type: this.type, number: this.use(this.common, this.common), isOwn };
  }

  private use(identity: unknown, schema: unknown): number {
    const number = this.numbers.get(identity) ?? this.used.push(schema) - 1;
    this.numbers.set(identity, number);
    return number;
  }
}
