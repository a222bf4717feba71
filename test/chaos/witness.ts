import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { javaArguments, QUICK_JVM } from '../support/kafka/java.ts';

const PROGRAM = fileURLToPath(new URL('Witness.java', import.meta.url));

/** Keys and values are in hex, and "-" is null. */
export interface SeenRecord {
  partition: number;
  offset: number;
  timestamp: number;
  key: string;
  value: string;
  headers: Record<string, string>;
}

export const textOf = (hex: string) => Buffer.from(hex, 'hex').toString();

/** Apache Kafka's Java clients, so that none of the product's code vouches for the product. */
export class Witness {
  private readonly answers: AsyncIterator<string>;
  private queue: Promise<unknown> = Promise.resolve();
  private stderr = '';

  private constructor(private readonly child: ChildProcessWithoutNullStreams) {
    this.answers = createInterface(child.stdout)[Symbol.asyncIterator]();
    child.stderr.on('data', (text) => {
      this.stderr = `${this.stderr}${text}`.slice(-4000);
    });
    process.once('exit', () => child.kill('SIGKILL'));
  }

  static async start(brokers: readonly string[]): Promise<Witness> {
    const args = await javaArguments(PROGRAM, [brokers.join()], ['-Xmx256m', ...QUICK_JVM]);
    return new Witness(spawn('java', args));
  }

  /** Requests are served in turn. */
  ask(...words: (string | number)[]): Promise<string[]> {
    const answer = this.queue.then(() => this.exchange(words.join(' ')));
    this.queue = answer.catch(() => {});
    return answer;
  }

  async read(topic: string, isolation = 'read_committed'): Promise<SeenRecord[]> {
    return (await this.ask('read', topic, isolation)).map((line) => {
      const [partition, offset, timestamp, key, value, ...pairs] = line.split(' ');
      const headers = pairs.map((pair) => pair.split('=')).map(([name, hex]) => [name, textOf(hex)]);
      return {
        partition: Number(partition),
        offset: Number(offset),
        timestamp: Number(timestamp),
        key,
        value,
        headers: Object.fromEntries(headers),
      };
    });
  }

  async partitions(): Promise<{ name: string; leader: number; inSync: number }[]> {
    return (await this.ask('partitions'))
      .map((line) => line.split(' '))
      .map(([name, leader, inSync]) => ({ name, leader: Number(leader), inSync: Number(inSync) }));
  }

  /** The sum of a group's committed offsets, by topic. */
  async offsets(group: string): Promise<Record<string, number>> {
    const sums: Record<string, number> = {};
    for (const [topic, offset] of (await this.ask('offsets', group)).map((line) => line.split(' ')))
      sums[topic] = (sums[topic] ?? 0) + Number(offset);
    return sums;
  }

  private async exchange(request: string): Promise<string[]> {
    this.child.stdin.write(`${request}\n`);
    for (const lines = []; ; ) {
      const { value, done } = await this.answers.next();
      if (value === 'ok') return lines;
      if (done || value.startsWith('error '))
        throw new Error(`The Java client failed at "${request.slice(0, 60)}": ${value ?? this.stderr}`);
      lines.push(value);
    }
  }
}
