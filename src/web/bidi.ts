/** Embeddings, overrides and isolates. One that a feed leaves open turns the rest of our sentence backwards. */
const REORDERING = /[\u202a-\u202e\u2066-\u2069]/g;

/** Spells them out, as in `\u202e`. Inside JSON text, give two backslashes. */
export function spellOutBidi(text: string, backslash = '\\'): string {
  return text.replace(REORDERING, (found) => `${backslash}u${found.charCodeAt(0).toString(16)}`);
}
