/** Lets a string go to the readers of numbers and times, which work on bytes. */
export const ascii = Buffer.alloc(512);

/** Copies the text to the start of `ascii` and returns its length; 0 for text that is too long or not ASCII. */
export function toAscii(text: string): number {
  const { length } = text;
  if (length > ascii.length) return 0;
  for (let at = 0; at < length; at++) {
    const code = text.charCodeAt(at);
    if (code > 0x7f) return 0;
    ascii[at] = code;
  }
  return length;
}
