import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import {
  extendFingerprint,
  fingerprintBytes,
  fingerprintInt64,
  fingerprintNumber,
  fingerprintText,
  fingerprintUtf8,
} from '../../src/core/fingerprint.ts';

const seeded = { seed: 7, numRuns: 2000 };
const int64 = fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n });

function print(fingerprint, ...input) {
  const out = new Int32Array(4);
  fingerprint(...input, out, 2);
  return [out[2], out[3]];
}
const ofText = (text) => print(fingerprintText, text);
const ofNumber = (value) => print(fingerprintNumber, value);
const ofLong = (value) => print(fingerprintInt64, Number(value >> 32n), Number(BigInt.asIntN(32, value)));

describe('laws', () => {
  it('gives a long and its digits one fingerprint', () => {
    fc.assert(
      fc.property(int64, (value) => {
        expect(ofText(`${value}`)).toEqual(ofLong(value));
        expect(ofText(`${value}.0`)).toEqual(ofLong(value));
      }),
      seeded,
    );
  });

  it('gives a whole double of any size the fingerprint of its digits', () => {
    const whole = fc.double({ noNaN: true, noDefaultInfinity: true }).map(Math.trunc);
    fc.assert(
      fc.property(fc.oneof(whole, int64.map(Number)), (value) => {
        expect(ofNumber(value)).toEqual(ofText(`${BigInt(value)}`));
      }),
      { ...seeded, examples: [[2 ** 63], [-(2 ** 63)], [1e21], [-0]] },
    );
  });

  it('gives a fraction the fingerprint of its shortest text', () => {
    expect(ofNumber(123.45)).toEqual(ofText('123.45'));
  });

  it('keeps other spellings, and digits past 64 bits, apart', () => {
    const texts = ['42', '042', '+42', '4.2e1', '42.', '42.00', ' 42', '-42', '', '-', '0', '\0', '\0\0'];
    texts.push(
      `${2n ** 64n + 42n}`,
      `${2n ** 63n}`,
      `${-(2n ** 63n)}`,
      `${-(2n ** 63n) - 1n}`,
      `${2n ** 63n - 1n}`,
    );
    expect(new Set(texts.map((text) => `${ofText(text)}`)).size).toBe(texts.length);
  });

  it('reads text and its UTF-8 alike, whatever bytes surround it', () => {
    const texts = fc.oneof(fc.string({ unit: 'grapheme', maxLength: 300 }), int64.map(String));
    fc.assert(
      fc.property(texts, fc.constantFrom('7', '-', '.0', 'x'), (text, pad) => {
        const bytes = Buffer.from(pad + text + pad);
        expect(print(fingerprintUtf8, bytes, pad.length, bytes.length - pad.length)).toEqual(ofText(text));
      }),
      { ...seeded, numRuns: 500, examples: [['', '-']] },
    );
  });

  it('stays the same, since fingerprints are stored', () => {
    const composite = Int32Array.from(ofNumber(1));
    extendFingerprint(composite, 0, ...ofText('a'));
    expect([ofNumber(42), ofText('INV-2027-000123'), [...composite]].join(' ')).toMatchInlineSnapshot(
      `"1503205209,-1863494499 1304205911,-1071859983 1151650748,236864506"`,
    );
  });
});

describe('collisions among structured keys', () => {
  const COUNT = 2_000_000;
  const padded = (value, digits) => String(value).padStart(digits, '0');
  const bits = Buffer.alloc(48);
  const shared = 'shared-suffix-'.repeat(6);
  const families = {
    'counters in text': (i, out, at) => fingerprintText(`INV-2027-${padded(i, 9)}`, out, at),
    'a counter before a long suffix': (i, out, at) => fingerprintText(`k${padded(i, 7)}${shared}`, out, at),
    'two counters': (i, out, at) => fingerprintText(`s${i % 1500}/u${Math.floor(i / 1500)}`, out, at),
    'integers in strides': (i, out, at) => fingerprintNumber(i * 2 ** 20, out, at),
    'sparse bits': (i, out, at) => {
      for (let bit = 0; bit < 21; bit++) bits[bit * 2 + 1] = ((i >> bit) & 1) << 7;
      fingerprintBytes(bits, 0, bits.length, out, at);
    },
    'composite pairs': (i, out, at) => {
      fingerprintNumber(i % 1500, out, at);
      const [high, low] = out.subarray(at, at + 2);
      fingerprintNumber(Math.floor(i / 1500), out, at);
      extendFingerprint(out, at, high, low);
    },
  };

  function repeats(values) {
    values.sort();
    let count = 0;
    for (let i = 1; i < values.length; i++) if (values[i] === values[i - 1]) count++;
    return count;
  }

  it.each(Object.entries(families))('%s: none, and each word collides as chance would', (_, fingerprint) => {
    const out = new Int32Array(COUNT * 2);
    for (let i = 0; i < COUNT; i++) fingerprint(i, out, i * 2);
    const byChance = COUNT ** 2 / 2 ** 33;
    for (const word of [0, 1]) {
      const words = new Int32Array(COUNT).map((_, i) => out[i * 2 + word]);
      expect(repeats(words)).toBeLessThan(byChance + 5 * Math.sqrt(byChance));
    }
    expect(repeats(new BigInt64Array(out.buffer))).toBe(0);
  });
});
