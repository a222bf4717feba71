import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { describe, expect, it } from 'vitest';

/** A layer may import itself and the layers before it. */
const LAYERS = [
  ['src/core/'],
  ['src/codecs/'],
  ['src/bus/'],
  ['src/runtime/'],
  ['src/lineage/'],
  ['src/sinks/', 'src/mesh/'],
  ['src/web/'],
  ['producers/', 'consumers/'],
  ['src/jobs/'],
  ['src/index.ts', 'src/testing/'],
  ['src/cli/'],
];
const PURE_PACKAGES = [
  '@marcbachmann/cel-js',
  'js-quantities',
  're2js',
  'fastest-levenshtein',
  'luxon',
  'yaml',
  'zod',
];
/** Loads pure packages on first use. */
const LAZY_LOADER = 'src/core/expression/libraries.ts';
const IMPURE = [
  [
    /\bDate\.now\b|\bnew Date\b(?!\([^)])|(?<!new )\bDate\(|\bperformance\.|\bDateTime\./,
    'Take the time as an argument.',
  ],
  [/\bMath\.random\b|\bcrypto\./, 'Derive the value from the input, so that a replay gives it again.'],
  [
    /\b(set(Timeout|Interval|Immediate)|queueMicrotask|async|await|Promise)\b/,
    'Do the waiting in src/runtime.',
  ],
  [
    /\b(console|process|globalThis)\.|\b(fetch|require)\(/,
    'Return the result, and do the I/O in src/runtime.',
  ],
  [/\btoLocale\w+|\blocaleCompare\b/, "Use a form that does not depend on the machine's locale."],
];

const root = new URL('../', import.meta.url);
const sources = ['src', 'producers', 'consumers']
  .flatMap((folder) =>
    readdirSync(new URL(folder, root), { recursive: true }).map((name) => `${folder}/${name}`),
  )
  .filter((path) => /\.tsx?$/.test(path))
  .map((path) => ({ path: path.replaceAll('\\', '/'), text: readFileSync(new URL(path, root), 'utf8') }));

const layerOf = (path) => LAYERS.findIndex((places) => places.some((place) => path.startsWith(place)));
const importsOf = (text) =>
  [...text.matchAll(/(?:^(?:import|export|\})[^'\n]*\bfrom |^import |\bimport\()'([^']+)'/gm)].map(
    ([, name]) => name,
  );

function wrongImports({ path, text }) {
  if (layerOf(path) < 0) return [`${path} is in no layer. Move it, or add its folder to LAYERS.`];
  return importsOf(text)
    .filter((name) => name.startsWith('.'))
    .map((name) => posix.join(posix.dirname(path), name))
    .filter((target) => layerOf(target) > layerOf(path) || layerOf(target) < 0)
    .map(
      (target) => `${path} imports ${target}, which lies above it. Move what they share down, or pass it in.`,
    );
}

function impurities({ path, text }) {
  const packages = importsOf(text)
    .filter((name) => !name.startsWith('.') && !PURE_PACKAGES.includes(name))
    .filter((name) => name !== 'node:module' || path !== LAZY_LOADER)
    .map(
      (name) =>
        `${path} imports ${name}. Use it from src/runtime or, if it is pure, add it to PURE_PACKAGES.`,
    );
  const code = text.replace(/'(?:\\.|[^'\\\n])*'|\/\*[\s\S]*?\*\/|\/\/.*/g, (found) =>
    found.replace(/./g, ''),
  );
  const uses = code
    .split('\n')
    .flatMap((line, at) =>
      IMPURE.filter(([pattern]) => pattern.test(line)).map(
        ([pattern, fix]) => `${path}:${at + 1} uses ${pattern.exec(line)[0]}. ${fix}`,
      ),
    );
  return [...packages, ...uses];
}

describe('conventions', () => {
  it('imports run one way', () => {
    expect(sources.flatMap(wrongImports)).toEqual([]);
  });

  it('src/core has no I/O, clock or randomness', () => {
    const core = sources.filter(({ path }) => layerOf(path) === 0);
    expect(core).not.toEqual([]);
    expect(core.flatMap(impurities)).toEqual([]);
  });

  it.each([
    "import type { Bus } from '../bus/port.ts';",
    "import {\n  run,\n} from '../cli/main.ts';",
    "export * from '../../test/support/engine.ts';",
    "import { readFileSync } from 'node:fs';",
    "const fs = import('node:fs');",
    'const nowMs = Date.now();',
    'const today = new Date();',
    'const draw = Math.random();',
    "console.log('// here');",
  ])('would catch %j in src/core', (text) => {
    const source = { path: 'src/core/sample.ts', text };
    expect([...wrongImports(source), ...impurities(source)]).toHaveLength(1);
  });
});
