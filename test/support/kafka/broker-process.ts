import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdirSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { javaArguments, runJava, TOOL } from './java.ts';

const START_TIMEOUT_MS = 150_000;
const READY_LOGGER = 'kafka.server.KafkaRaftServer';

/** One Kafka server, with its settings, data and log in one folder. */
export class BrokerProcess {
  private child: ChildProcess | undefined;
  private readonly settingsFile: string;
  readonly logFile: string;

  constructor(
    readonly id: number,
    /** Where it really listens, whatever it advertises. */
    readonly port: number,
    folder: string,
    settings: Record<string, unknown>,
    private readonly jvm: string[],
  ) {
    this.settingsFile = join(folder, 'server.properties');
    this.logFile = join(folder, 'server.log');
    const lines = Object.entries({ ...settings, 'log.dirs': join(folder, 'data') }).map(
      ([name, value]) => `${name}=${String(value).replaceAll('\\', '\\\\')}\n`,
    );
    mkdirSync(folder);
    writeFileSync(this.settingsFile, lines.join(''));
  }

  async format(clusterId: string): Promise<void> {
    await runJava(TOOL.storage, ['format', `--cluster-id=${clusterId}`, '--config', this.settingsFile]);
  }

  /** Resolves when it serves clients. After `stop` or `kill` it comes back with its data. */
  async start(): Promise<void> {
    if (this.child) return;
    const jvm = [...this.jvm, `-Dorg.slf4j.simpleLogger.log.${READY_LOGGER}=info`];
    const args = await javaArguments('kafka.Kafka', [this.settingsFile], jvm);
    const log = openSync(this.logFile, 'w');
    this.child = spawn('java', args, { stdio: ['ignore', log, log] }).once('exit', () => {
      this.child = undefined;
    });
    closeSync(log);
    for (const deadline = Date.now() + START_TIMEOUT_MS; ; await sleep(100)) {
      const output = readFileSync(this.logFile, 'utf8');
      if (output.includes('Kafka Server started')) return;
      if (!this.child || Date.now() > deadline) {
        throw new Error(`Kafka broker ${this.id} did not start:\n${output.slice(-4000)}`);
      }
    }
  }

  /** A controlled shutdown: it hands over its partitions first. */
  stop(): Promise<void> {
    return this.end('SIGTERM');
  }

  kill(): Promise<void> {
    return this.end('SIGKILL');
  }

  async restart(): Promise<void> {
    await this.stop();
    await this.start();
  }

  private async end(signal: NodeJS.Signals): Promise<void> {
    if (this.child?.kill(signal)) await once(this.child, 'exit');
  }
}
