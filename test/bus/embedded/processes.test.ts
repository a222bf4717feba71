import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { recordsOf } from '../../../src/codecs/record-batch.ts';
import { at, audit, LEDGER_TOPICS, NOW, openLedger, readTopic, write } from './ledger.ts';
import {
  bytesIn,
  eventually,
  loseAllPatience,
  MB,
  newFolder,
  open,
  POSIX,
  skipAhead,
  startChild,
} from './support.ts';

const lastCount = (child) => Number(child.lines.at(-1));

test('writers in three processes share a new folder while a reader sees only whole commits', async () => {
  const folder = newFolder();
  const children = ['a', 'b', 'c'].map((who) => startChild(['commit', folder, who, 300]));
  const log = await open(folder, LEDGER_TOPICS);
  for (let offset = 0; offset < 900; ) {
    const positions = [at('left', offset), at('right', offset), at('state', offset)];
    const [left, right, state] = await log.fetch(positions, { ...NOW, waitMs: 60_000 });
    expect([right.end, state.end]).toEqual([left.end, left.end]);
    expect([...recordsOf(left.batches)].map((record) => record.offset)[0]).toBe(offset);
    offset = left.next;
  }
  await Promise.all(children.map((child) => child.ended));
  expect(await audit(log)).toEqual({ a: 300, b: 300, c: 300 });
});

test('kill -9, again and again, loses no acknowledged commit and leaves no litter', async () => {
  const folder = newFolder();
  const log = await open(folder, LEDGER_TOPICS);
  for (let round = 0; round < 8; round++) {
    const children = ['a', 'b'].map((who) => startChild(['commit', folder, who]));
    await eventually(() =>
      expect(Math.min(...children.map(({ lines }) => lines.length))).toBeGreaterThan(round * 9),
    );
    await Promise.all(children.map((child) => child.kill()));
    const { a, b } = await audit(log);
    for (const unacknowledged of [a - lastCount(children[0]), b - lastCount(children[1])]) {
      expect([0, 1]).toContain(unacknowledged);
    }
  }
  await (await openLedger(log, 'a'))();
  expect(bytesIn(folder, 'segments')).toBeLessThan(7 * MB);
});

describe('a process that stops in front of each file operation in turn', () => {
  /** Leaves the next writer a compaction to do and a journal to replace. */
  async function pileUpWork(log) {
    await log.append([write('state', 'filler', Buffer.alloc(4 * MB, ' ')), write('state', 'filler', '0')]);
    await log.openWriter('w'.repeat(0.6 * MB));
  }

  /** Calls `meanwhile` at each stop, then wakes the process and calls `afterwards` with its outcome. */
  async function atEveryStep(meanwhile, afterwards) {
    loseAllPatience();
    const [root, child, stops] = [newFolder(), startChild(['step', '', 'child']), new Set()];
    for (let step = 1; ; step++) {
      const folder = join(root, String(step));
      const log = await open(folder, LEDGER_TOPICS);
      await (await openLedger(log, 'parent', 1000))();
      await pileUpWork(log);
      const answer = await child.ask(JSON.stringify({ folder, step }));
      if (answer === '1') break;
      stops.add(answer.replace('frozen before ', ''));
      await meanwhile(log, folder);
      await afterwards(log, await child.ask(''));
      await log.close();
      rmSync(folder, { recursive: true });
    }
    expect([...stops]).toEqual(expect.arrayContaining(['write', 'writev', 'rename', 'unlink']));
  }

  test('leaves a folder that is whole and can be written, were it killed there', async () => {
    await atEveryStep(
      async (_, folder) => {
        cpSync(folder, `${folder}-image`, { recursive: true });
        const image = await open(`${folder}-image`);
        const { child = 0 } = await audit(image);
        await (await openLedger(image, 'child', 1000))();
        expect(await audit(image)).toEqual({ parent: 1, child: child + 1 });
        await image.close();
        rmSync(`${folder}-image`, { recursive: true });
      },
      async (log) => expect(await audit(log)).toEqual({ parent: 1, child: 1 }),
    );
  });

  test('blocks nobody, and on waking commits once and harms nothing', async () => {
    await atEveryStep(
      async (log) => {
        const commit = await openLedger(log, 'parent', 1000);
        await commit();
        await pileUpWork(log);
        await log.openWriter('v'.repeat(1.5 * MB));
        await commit();
      },
      async (log, outcome) => expect([outcome, await audit(log)]).toEqual(['1', { parent: 3, child: 1 }]),
    );
  });

  test('is fenced on waking once its id has been taken', async () => {
    const outcomes = new Set();
    let count = 0;
    await atEveryStep(
      async (log) => {
        count = await (await openLedger(log, 'child', 1000))();
      },
      async (log, outcome) => {
        outcomes.add(outcome);
        expect(await audit(log)).toEqual({ parent: 1, child: outcome === '2' ? 2 : count });
      },
    );
    // It committed before the stop, was fenced, or had yet to open its writer.
    expect([...outcomes].sort()).toEqual(['1', '2', 'fenced']);
  });
});

test.runIf(POSIX)('a writer under SIGSTOP holds nobody up for good, and goes on after SIGCONT', async () => {
  loseAllPatience();
  const folder = newFolder();
  const log = await open(folder, LEDGER_TOPICS);
  const [child, commit] = [startChild(['commit', folder, 'child']), await openLedger(log, 'parent')];
  for (let round = 0; round <= 30; round++) {
    const before = child.lines.length;
    await eventually(() => expect(child.lines.length).toBeGreaterThan(before + 1));
    child.signal('SIGSTOP');
    await commit();
    child.signal('SIGCONT');
  }
  await child.kill();
  const counts = await audit(log);
  expect(counts.parent).toBe(31);
  expect([0, 1]).toContain(counts.child - lastCount(child));
});

describe.runIf(POSIX)('a full disk gives a clear error and loses nothing', () => {
  test.each([
    ['a segment', 1000, 100_000],
    ['the journal', 40, 10],
  ])('when %s cannot grow', async (_, limitBlocks, checkpointBytes) => {
    const folder = newFolder();
    const child = startChild(['commit', folder, 'a', Infinity, checkpointBytes], limitBlocks);
    await child.ended;
    expect(child.lines.pop()).toContain(`storage: There is no room to write to the log in ${folder}`);
    const log = await open(folder);
    expect(await audit(log)).toEqual({ a: lastCount(child) });
    await (await openLedger(log, 'a'))();
    expect(await readTopic(log, 'left')).toHaveLength(lastCount(child) + 1);
  });
});

describe('a group', () => {
  const options = {
    group: 'g',
    units: ['a', 'b'].map((id) => ({ id, topic: 'left' })),
    sessionTimeoutMs: 600_000,
  };

  test('drops a killed member at once, whatever its session timeout', async () => {
    const folder = newFolder();
    const [log, child] = [await open(folder), startChild(['member', folder, 'g', 600_000])];
    await eventually(() => expect(child.lines).toContain('2'));
    expect(await log.members('g')).toBe(1);
    await child.kill();
    expect(await log.members('g')).toBe(0);
    expect((await log.join(options)).assigned().size).toBe(2);
  });

  test.runIf(POSIX)('drops a frozen member after its session, and takes it back when it wakes', async () => {
    const folder = newFolder();
    const child = startChild(['member', folder, 'g', 500]);
    const member = await (await open(folder)).join(options);
    await eventually(() => expect(child.lines).toContain('1'));
    child.signal('SIGSTOP');
    await eventually(() => expect(member.assigned().size).toBe(2));
    child.signal('SIGCONT');
    await eventually(() => expect(member.assigned().size).toBe(1));
  });

  test('shows a member no units once its session is lost', async () => {
    const folder = newFolder();
    const [one, two] = [await open(folder), await open(folder)];
    // Stops the background heartbeats.
    vi.useFakeTimers({ toFake: ['Date', 'setTimeout'] });
    const silent = await one.join(options);
    skipAhead(600_001);
    await two.join(options);
    expect([silent.assigned().size, await silent.confirm('a')]).toEqual([0, false]);
  });
});
