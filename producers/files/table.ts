import type { FileOptions } from '../../src/codecs/files/index.ts';
import type { ScanPlan } from '../../src/core/rows.ts';
import type { Framing } from '../../src/runtime/schemas/index.ts';

export interface FileTable {
  readonly name: string;
  readonly topic: string;
  readonly paths: readonly string[];
  /** What the checks read. An inferred schema is chosen so that they read the same from the topic. */
  readonly plan: ScanPlan;
  readonly time?: string;
  readonly key?: readonly string[];
  readonly static: boolean;
  /** Use `time` as the record's timestamp, in place of the clock. */
  readonly stampWithEventTime: boolean;
  readonly schemaFile?: string;
  readonly olderSchemaFiles?: readonly string[];
  readonly framing?: Framing;
  readonly file: FileOptions;
}
