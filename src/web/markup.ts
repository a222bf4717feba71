import { spellOutBidi } from './bidi.ts';

/** Characters that XML 1.0 cannot hold, even as references. */
const FORBIDDEN = /[^\t\n\r -\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu;

/** For the text and quoted attributes of HTML and XML. */
export function escapeMarkup(text: string): string {
  return spellOutBidi(text)
    .replace(FORBIDDEN, '\ufffd')
    .replace(/[&<>"'\t\n\r]/g, (found) => `&#${found.charCodeAt(0)};`);
}
