import { readFileSync, statSync } from 'node:fs';
import jsonc from 'jsonc-parser';
import { SentinelError } from '../../core/errors.ts';
import { LIMITS } from './model.ts';
import { InvalidSchema, parseSchema } from './parse-schema.ts';

/** The Avro JSON in an `.avsc` file, checked to be a valid schema. Comments are allowed. */
export function loadSchemaFile(path: string): unknown {
  const text = readText(path);
  const invalid = (offset: number, problem: string) => {
    const line = text.slice(0, offset).split('\n').length;
    return new SentinelError('schema', `${path}:${line}: not a valid Avro schema: ${problem}.`);
  };
  try {
    const errors: jsonc.ParseError[] = [];
    const json: unknown = jsonc.parse(text, errors);
    for (const { offset, error } of errors) {
      const words = jsonc.printParseErrorCode(error).replace(/\B[A-Z]/g, ' $&');
      throw invalid(offset, `the JSON is malformed (${words.toLowerCase()})`);
    }
    parseSchema(json);
    return json;
  } catch (error) {
    if (error instanceof InvalidSchema) throw invalid(offsetOf(text, error.path), error.problem);
    if (error instanceof RangeError) throw invalid(0, 'the JSON nests too deeply');
    throw error;
  }
}

function readText(path: string): string {
  try {
    if (statSync(path).size <= LIMITS.schemaBytes) return new TextDecoder().decode(readFileSync(path));
  } catch (cause) {
    const message = `Cannot read the schema file ${path} (${(cause as Error).message}). Check the path.`;
    throw new SentinelError('file', message, { cause });
  }
  throw new SentinelError('limit', `${path} is over ${LIMITS.schemaBytes} bytes, the limit for a schema.`);
}

/** Where the path leads, or its nearest parent that exists. */
function offsetOf(text: string, path: InvalidSchema['path']): number {
  let node = jsonc.parseTree(text);
  for (const step of path) node = (node && jsonc.findNodeAtLocation(node, [step])) ?? node;
  return node?.offset ?? 0;
}
