/** The other process in these tests: `child.ts ROLE FOLDER NAME [COUNT] [BYTES]`. It reports in lines. */
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { openEmbeddedLog } from '../../../src/bus/embedded/index.ts';
import { LEDGER_TOPICS, openLedger } from './ledger.ts';

const [role, folder, who, count = 'Infinity', bytes = '100000'] = process.argv.slice(2);
const { readSync, writeSync } = fs;
const say = (line) => writeSync(1, `${line}\n`);

/** Blocks the whole process until the parent sends a line. */
function hear() {
  const byte = Buffer.alloc(1);
  for (let line = ''; ; line += byte) {
    if (readSync(0, byte) === 0) process.exit();
    if (byte[0] === 10) return line;
  }
}

const roles = {
  async commit() {
    const log = await openEmbeddedLog(folder);
    await log.ensureTopics(LEDGER_TOPICS);
    const commit = await openLedger(log, who, Number(bytes));
    for (let done = 0; done < Number(count); done++) say(await commit());
    await log.close();
  },

  async member() {
    const log = await openEmbeddedLog(folder);
    const units = ['a', 'b'].map((id) => ({ id, topic: 'left' }));
    const member = await log.join({ group: who, units, sessionTimeoutMs: Number(count) });
    say(member.assigned().size);
    setInterval(() => say(member.assigned().size), 50);
  },

  /** Makes one commit in each folder it is sent, and freezes in front of the file operation it is told. */
  async step() {
    let stepsLeft = 0;
    for (const name of ['open', 'read', 'readdir', 'write', 'writev', 'rename', 'unlink', 'truncate']) {
      const real = fs[`${name}Sync`];
      fs[`${name}Sync`] = (...args) => {
        if (--stepsLeft === 0) {
          say(`frozen before ${name}`);
          hear();
        }
        return real(...args);
      };
    }
    syncBuiltinESMExports();
    for (;;) {
      const order = JSON.parse(hear());
      stepsLeft = order.step;
      const log = await openEmbeddedLog(order.folder, { sync: false });
      const outcome = await openLedger(log, who, 1000)
        .then((commit) => commit())
        .catch((error) => error.code ?? error);
      await log.close();
      say(outcome);
    }
  },
};

await roles[role]().catch((error) => say(`${error.code}: ${error.message}`));
