/** Incoming webhooks: https://docs.slack.dev/messaging/sending-messages-using-incoming-webhooks. */
import { MINUTE_MS, SECOND_MS } from '../../core/time/zone.ts';
import { digestSections, digestTitle } from '../digest-text.ts';
import { cut, type Driver, type Post, urlFault } from '../sink.ts';

const LIMITS = { text: 3000, section: 3000, header: 150 };
const DIGEST_LINES = 12;
const DIGEST_LINE_CHARACTERS = 220;

export const slack: Driver = {
  spacingMs: SECOND_MS,
  firstRetryMs: SECOND_MS,
  longestRetryMs: MINUTE_MS,
  faultOf: ({ target }) => urlFault(target),
  refuses: (status) => status !== 429 && status < 500,

  page({ target }, { story, isNews }) {
    // A channel cannot fold messages together, so it hears of an incident again only if that gets worse.
    if (!isNews) return undefined;
    const facts = story.facts.map(([label, text]) => `${label}: ${cut(text, LIMITS.section / 4)}`);
    return post(target, story.summary, [
      header(story.title),
      section(facts.join('\n')),
      ...story.commands.map(([label, command]) => code(label, command)),
    ]);
  },

  digest({ target }, { digest }) {
    const title = digestTitle(digest);
    const sections = digestSections(digest, DIGEST_LINES).map(({ heading, lines }) =>
      section([heading, ...lines.map((line) => `• ${cut(line, DIGEST_LINE_CHARACTERS)}`)].join('\n')),
    );
    return post(target, title, [header(title), ...sections, code('All of it', digest.command)]);
  },
};

/** `text` is what a phone shows. No part of the message is parsed, so a feed can form no link or mention. */
function post(url: string, text: string, blocks: readonly object[]): Post {
  return {
    url,
    body: JSON.stringify({ text: escaped(text, LIMITS.text), mrkdwn: false, parse: 'none', blocks }),
  };
}

function header(text: string): object {
  return { type: 'header', text: plain(text, LIMITS.header) };
}

function section(text: string): object {
  return { type: 'section', text: plain(text, LIMITS.section) };
}

function plain(text: string, limit: number): object {
  return { type: 'plain_text', text: escaped(text, limit), emoji: false };
}

/** Rich text is shown as it is, so the command can be copied whatever characters it has. */
function code(label: string, command: string): object {
  return {
    type: 'rich_text',
    elements: [
      { type: 'rich_text_section', elements: [{ type: 'text', text: label, style: { bold: true } }] },
      { type: 'rich_text_preformatted', elements: [{ type: 'text', text: cut(command, LIMITS.section) }] },
    ],
  };
}

function escaped(text: string, limit: number): string {
  const whole = text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  return cut(whole, limit).replace(/&[a-z]*…$/, '…');
}
