/**
 * Compiles a reader for one writer schema and one plan. Each record, array and map becomes a function of
 * `(b, p, e, r, d)`: the bytes, the position, the record's end, the row and the depth. It returns the next
 * position, or a negative fault that encodes a problem and a field.
 */
import { PRESENT } from '../../core/rows.ts';
import type { Column } from './block-writer.ts';
import { encodeDefault } from './defaults.ts';
import {
  type ArrayType,
  type AvroType,
  type Field,
  LIMITS,
  type MapType,
  type RecordType,
  takesNoBytes,
} from './model.ts';
import { quote } from './parse-schema.ts';
import { type Want, wantsOfBranch, wantsOfFields, wantsOfKeys } from './paths.ts';
import { type Code, js, Program } from './program.ts';
import { clearStore, mayBeNaN, storeFor } from './readings.ts';
import * as wire from './wire.ts';

/** Fills one row from one Avro body, and returns why it is undecodable if it is. */
export type RowReader = (bytes: Buffer, from: number, to: number, row: number) => string | undefined;

const { PROBLEM } = wire;
/** A fault is minus the sum of a problem and a site, and sites are multiples of this. */
const SITE_STEP = 16;
/** V8 optimises a long function late or never. */
const FIELDS_PER_FUNCTION = 24;

export function compileReader(writer: AvroType, columns: readonly Column[], declared?: AvroType): RowReader {
  const wants = columns.map(({ path }, column) => ({ column, rest: path || undefined, declared }));
  return new Compiler(columns).compile(writer, wants, js`p === e ? undefined`) as RowReader;
}

/** For bodies that lie end to end: fills one row, and returns where it ends or why it is undecodable. */
export type RowWalker = (bytes: Buffer, from: number, limit: number, row: number) => number | string;

export function compileWalker(writer: AvroType, columns: readonly Column[]): RowWalker {
  const wants = columns.map(({ path }, column) => ({ column, rest: path || undefined, declared: undefined }));
  return new Compiler(columns).compile(writer, wants, js`p >= 0 ? p`) as RowWalker;
}

class Compiler {
  private readonly program = new Program();
  private readonly last = this.program.constant(wire.last);
  private readonly fieldNames: (string | undefined)[] = [undefined];
  private readonly typeIds = new Map<AvroType | undefined, number>();
  private readonly containers = new Map<string, Code>();
  /** A queue, since named types can chain deeper than the call stack. */
  private readonly pending: (() => void)[] = [];

  constructor(private readonly columns: readonly Column[]) {}

  compile(writer: AvroType, wants: readonly Want[], ifSound: Code): unknown {
    const root = this.define(this.value(writer, wants, 0));
    for (const generate of this.pending) generate();
    const explain = this.program.constant(explainer(this.fieldNames));
    return this.program.evaluate(js`(b, p, e, r) => {
      p = ${root}(b, p, e, r, 0);
      return ${ifSound} : ${explain}(p);
    }`);
  }

  private define(body: Code, name = this.program.functionName()): Code {
    this.program.declare(js`const ${name} = (b, p, e, r, d) => { let n = 0, s = 0; ${body} return p; };`);
    return name;
  }

  /** Walks a value, and stores it in the columns that end here. */
  private value(type: AvroType, wants: readonly Want[], site: number, parent = type): Code {
    if (type.kind === 'null') return js``;
    if (type.kind === 'union') {
      const cases = type.branches.map(
        (branch, index) => js`case ${index}: ${this.value(branch, wants, site, type)} break;`,
      );
      return js`${this.size(site)} switch (n) { ${cases} default: ${fail(PROBLEM.branch, site)} }`;
    }
    const here = wants.filter(({ rest }) => rest === undefined).map(({ column }) => this.columns[column]);
    const below = wants.filter(({ rest }) => rest !== undefined);
    const onlyMarks = ({ as }: Column) => as === 'presence' && !mayBeNaN(type);
    const stores = here.map((column) =>
      onlyMarks(column)
        ? js`${this.program.constant(column.kinds)}[r] = ${PRESENT};`
        : js`${this.program.constant(storeFor(type, column))}(b, s, p, r);`,
    );
    return js`${this.walk(type, wantsOfBranch(type, parent, below), site, !here.every(onlyMarks))} ${stores}`;
  }

  /** Moves `p` past a value. With `keep`, leaves it where a store expects it. */
  private walk(type: AvroType, below: readonly Want[], site: number, keep: boolean): Code {
    const keepIndex = keep ? js`${this.last}[${wire.LOW}] = n;` : js``;
    switch (type.kind) {
      case 'boolean':
        return js`${advance(1, site)} if ((n = b[s]) > 1) ${fail(PROBLEM.boolean, site)} ${keepIndex}`;
      case 'int':
      case 'long': {
        const isInt = type.kind === 'int';
        if (keep) return this.step(isInt ? wire.readInt : wire.readLong, site);
        return js`if (p < e && b[p] < 128) p++; else ${this.step(isInt ? wire.skipInt : wire.skipLong, site)}`;
      }
      case 'float':
        return advance(4, site);
      case 'double':
        return advance(8, site);
      case 'fixed':
        return advance(type.size, site);
      case 'enum':
        return js`${this.size(site)} if (n >= ${type.symbols.length}) ${fail(PROBLEM.symbol, site)} ${keepIndex}`;
      case 'record':
      case 'array':
      case 'map':
        // Records that take no bytes could nest into exponential work, so they are not visited.
        if (takesNoBytes(type) && below.length === 0) return js`s = p;`;
        return js`if (d >= ${LIMITS.valueDepth}) ${fail(PROBLEM.depth, site)}
          s = p; if ((p = ${this.container(type, below, site)}(b, p, e, r, d + 1)) < 0) return p;`;
      default:
        return this.sized(site);
    }
  }

  private step(read: typeof wire.readLong, site: number): Code {
    return js`if ((p = ${this.program.constant(read)}(b, p, e)) < 0) return p - ${site};`;
  }

  /** Reads a length or an index into `n`. Nearly all take one byte. */
  private size(site: number): Code {
    return js`if (p < e && ((n = b[p]) & 129) === 0) { n >>= 1; p++; }
      else { ${this.step(wire.readSize, site)} n = ${this.last}[${wire.LOW}]; }`;
  }

  private sized(site: number): Code {
    return js`${this.size(site)} if (n > e - p) ${fail(PROBLEM.length, site)} s = p; p += n;`;
  }

  private container(type: RecordType | ArrayType | MapType, wants: readonly Want[], site: number): Code {
    const places = wants.map(({ column, rest, declared }) => [column, rest?.length, this.idOf(declared)]);
    const key = [this.idOf(type), ...places].join(' ');
    const known = this.containers.get(key);
    if (known) return known;
    const name = this.program.functionName();
    this.containers.set(key, name);
    this.pending.push(() => {
      if (type.kind === 'record') this.define(this.record(type, wants), name);
      else this.define(type.kind === 'map' ? this.map(type, wants, site) : this.array(type, site), name);
    });
    return name;
  }

  private idOf(type: AvroType | undefined): number {
    const id = this.typeIds.get(type) ?? this.typeIds.size;
    this.typeIds.set(type, id);
    return id;
  }

  private record(type: RecordType, wants: readonly Want[]): Code {
    const { written, defaulted } = wantsOfFields(type, wants);
    const steps = [
      ...type.fields.map((field) => this.field(field, written.get(field) ?? [])),
      ...[...defaulted].map(([field, fieldWants]) => this.defaultOf(field, fieldWants)),
    ];
    if (steps.length <= FIELDS_PER_FUNCTION) return js`${steps}`;
    const calls: Code[] = [];
    for (let at = 0; at < steps.length; at += FIELDS_PER_FUNCTION) {
      const part = this.define(js`${steps.slice(at, at + FIELDS_PER_FUNCTION)}`);
      calls.push(js`if ((p = ${part}(b, p, e, r, d)) < 0) return p;`);
    }
    return js`${calls}`;
  }

  private field({ name, type }: Field, wants: readonly Want[]): Code {
    return this.value(type, wants, (this.fieldNames.push(name) - 1) * SITE_STEP);
  }

  private defaultOf(field: Field, wants: readonly Want[]): Code {
    const bytes = encodeDefault(field);
    if (!bytes) return js``;
    return js`${this.define(this.field(field, wants))}(${this.program.constant(bytes)}, 0, ${bytes.length}, r, 0);`;
  }

  private array({ items }: ArrayType, site: number): Code {
    if (!takesNoBytes(items)) return this.blocks(eachItem(this.value(items, [], site), site), site);
    const tally = js`if ((total += count) > ${LIMITS.emptyItems}) ${fail(PROBLEM.count, site)}`;
    return js`let total = 0; ${this.blocks(tally, site)}`;
  }

  private map(type: MapType, wants: readonly Want[], site: number): Code {
    const { program } = this;
    const matches = [...wantsOfKeys(type, wants)].map(([key, keyWants]) => {
      const bytes = Buffer.from(key);
      const clears = keyWants.map(
        ({ column }) => js`${program.constant(clearStore(this.columns[column]))}(b, s, p, r);`,
      );
      return js`if (n === ${bytes.length} && ${program.constant(wire.startsWith)}(b, s, ${program.constant(bytes)})) {
        ${clears} ${this.value(type.values, keyWants, site)} continue;
      }`;
    });
    return this.blocks(
      eachItem(js`${this.sized(site)} ${matches} ${this.value(type.values, [], site)}`, site),
      site,
    );
  }

  private blocks(items: Code, site: number): Code {
    return js`for (;;) {
      if (p < e && b[p] === 0) { p++; break; }
      ${this.step(wire.readBlockHead, site)}
      let count = ${this.last}[${wire.LOW}];
      if (count === 0) break;
      const start = p, size = ${this.last}[${wire.BLOCK_BYTES}];
      ${items}
      if (size >= 0 && p - start !== size) ${fail(PROBLEM.blockSize, site)}
    }`;
  }
}

function fail(problem: number, site: number): Code {
  return js`return ${-(site + problem)};`;
}

function advance(bytes: number, site: number): Code {
  return js`if (${bytes} > e - p) ${fail(PROBLEM.truncated, site)} s = p; p += ${bytes};`;
}

/** For items of a byte or more. */
function eachItem(item: Code, site: number): Code {
  return js`if (count > e - p) ${fail(PROBLEM.count, site)} for (; count > 0; count--) { ${item} }`;
}

function explainer(fieldNames: readonly (string | undefined)[]): (result: number) => string {
  return (result) => {
    if (result >= 0) return 'bytes are left over after the last field';
    const name = fieldNames[Math.floor(-result / SITE_STEP)];
    const problem = wire.PROBLEM_TEXT[-result % SITE_STEP];
    return name === undefined ? problem : `${problem} (field ${quote(name)})`;
  };
}
