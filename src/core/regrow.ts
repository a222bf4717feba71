/**
 * Lists grow through the same sizes in every window. Fresh memory costs page faults and collections, so what they
 * outgrow is kept for the next.
 */

const LEAST_KEPT_BITS = 12;
const MOST_KEPT_BITS = 20;
const KEPT_OF_EACH = 6;

/** By the base-2 logarithm of their bytes. */
const spare: ArrayBuffer[][] = Array.from({ length: MOST_KEPT_BITS + 1 }, () => []);

/** Memory of at least `bytes` that starts with the first `usedBytes` of `old`, of which no view may be used again. */
export function regrow(old: ArrayBuffer, usedBytes: number, bytes: number): ArrayBuffer {
  const bits = Math.max(6, Math.ceil(Math.log2(bytes)));
  const larger = spare[bits]?.pop() ?? new ArrayBuffer(2 ** bits);
  if (usedBytes > 0) new Uint8Array(larger).set(new Uint8Array(old, 0, usedBytes));
  const oldBits = Math.log2(old.byteLength);
  if (oldBits >= LEAST_KEPT_BITS && spare[oldBits]?.length < KEPT_OF_EACH) spare[oldBits].push(old);
  return larger;
}
