/** Puts Parquet's columns together as Avro rows, straight from their levels and with no object between. */
import type { SchemaTree } from 'hyparquet';
import { nameFields, pathsInto, typeNamer } from '../avro-names.ts';
import { ByteWriter } from '../byte-writer.ts';
import { boundBlock } from '../decompress.ts';
import { Leaf } from './pages.ts';
import { isText, type Part, valuePart } from './values.ts';

/** How many optional or repeated fields, and how many repeated ones, lie on the path so far. */
interface Levels {
  readonly definition: number;
  readonly repetition: number;
}
/** Paths below a field; undefined for all of it. */
type Wanted = readonly string[] | undefined;

/** The zigzag form of 1: the second branch of a union, or a block of one item. */
const ONE = 2;

export class RowAssembler {
  readonly out = new ByteWriter();
  /** The columns that have to be loaded. */
  readonly leaves: Leaf[] = [];
  readonly row: Part;
  private readonly nameType = typeNamer();

  constructor(root: SchemaTree, wanted: Wanted) {
    this.row = this.record(root, { definition: 0, repetition: 0 }, wanted);
  }

  private field(node: SchemaTree, above: Levels, wanted?: Wanted): Part {
    const { repetition_type: repetition = 'REQUIRED' } = node.element;
    if (repetition === 'REQUIRED') return this.content(node, above, wanted);
    if (repetition === 'REPEATED')
      return this.repeated('array', above, (levels) => this.content(node, levels));
    const { out } = this;
    const definition = above.definition + 1;
    const start = this.leaves.length;
    const inner = this.content(node, { ...above, definition }, wanted);
    const leaves = this.leaves.slice(start);
    return {
      type: ['null', inner.type],
      write() {
        if (leaves[0].definition() >= definition) {
          out.byte(ONE);
          inner.write();
        } else {
          out.byte(0);
          for (const leaf of leaves) leaf.skip();
        }
      },
    };
  }

  private content(node: SchemaTree, levels: Levels, wanted?: Wanted): Part {
    const { element, children, path } = node;
    if (children.length === 0) {
      const leaf = new Leaf(path, element, levels.definition, levels.repetition);
      this.leaves.push(leaf);
      return valuePart(leaf, this.out, this.nameType);
    }
    const kind = element.logical_type?.type ?? element.converted_type ?? '';
    const [entry] = children;
    if (!/^(LIST|MAP)/.test(kind) || children.length > 1 || entry.element.repetition_type !== 'REPEATED') {
      return this.record(node, levels, wanted);
    }
    const [first, second] = entry.children;
    if (kind !== 'LIST' && second && isText(first.element) && first.element.repetition_type === 'REQUIRED') {
      return this.repeated('map', levels, (inner) => {
        const parts = [this.field(first, inner), this.field(second, inner)];
        return { type: parts[1].type, write: writeAll(parts) };
      });
    }
    // Older writers leave out the level that wraps each item, and show it by these names.
    const wraps = first && !second && !['array', `${element.name}_tuple`].includes(entry.element.name);
    return this.repeated('array', levels, (inner) =>
      wraps ? this.field(first, inner) : this.content(entry, inner),
    );
  }

  private repeated(type: 'array' | 'map', above: Levels, build: (levels: Levels) => Part): Part {
    const { out } = this;
    const levels = { definition: above.definition + 1, repetition: above.repetition + 1 };
    const start = this.leaves.length;
    const item = build(levels);
    const leaves = this.leaves.slice(start);
    return {
      type: { type, [type === 'map' ? 'values' : 'items']: item.type },
      write() {
        if (leaves[0].definition() < levels.definition) for (const leaf of leaves) leaf.skip();
        else {
          do {
            boundBlock(out.at);
            out.byte(ONE);
            item.write();
          } while (leaves[0].repetition() === levels.repetition);
        }
        out.byte(0);
      },
    };
  }

  private record({ element, children, path }: SchemaTree, levels: Levels, wanted: Wanted): Part {
    const needed = children.filter((child) => !wanted || pathsInto(child.element.name, wanted).length > 0);
    // One column is always read, to tell whether the record is there.
    const kept = needed.length > 0 ? needed : children.slice(0, 1);
    const name = this.nameType(path.length === 0 ? 'row' : element.name);
    const parts = kept.map((child) => {
      const below = wanted && pathsInto(child.element.name, wanted);
      return this.field(child, levels, below?.includes('') ? undefined : below);
    });
    const fields = nameFields(kept.map((child) => child.element.name)).map((naming, at) => {
      const { type } = parts[at];
      return { ...naming, type, ...(Array.isArray(type) && { default: null }) };
    });
    return { type: { type: 'record', name, fields }, write: writeAll(parts) };
  }
}

function writeAll(parts: readonly Part[]): () => void {
  const writers = parts.map(({ write }) => write);
  return () => {
    for (const write of writers) write();
  };
}
