/** Runs Java programs on Apache Kafka's jars, which Maven resolves once. */
import { execFile, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const run = promisify(execFile);
const POM = fileURLToPath(new URL('pom.xml', import.meta.url));
const CACHE = fileURLToPath(new URL('../../../node_modules/.cache/kafka', import.meta.url));
const MAX_OUTPUT_BYTES = 2 ** 29;

/** Trades peak speed for a quick start. */
export const QUICK_JVM = ['-XX:+UseSerialGC', '-XX:TieredStopAtLevel=1'];

export function succeeds(command: string, ...args: string[]): boolean {
  return spawnSync(command, args, { stdio: 'ignore', timeout: 20_000 }).status === 0;
}

export function hasJava(): boolean {
  return cachedClasspath() ? succeeds('java', '-version') : succeeds('mvn', '-version');
}

function classpathFile(): string {
  return join(
    CACHE,
    `${createHash('sha256').update(readFileSync(POM)).digest('hex').slice(0, 16)}.classpath`,
  );
}

function cachedClasspath(): string | undefined {
  if (!existsSync(classpathFile())) return undefined;
  const classpath = readFileSync(classpathFile(), 'utf8');
  return classpath.split(delimiter).every(existsSync) ? classpath : undefined;
}

let resolving: Promise<string> | undefined;

/** Brokers start side by side, and must share one run of Maven. */
export function kafkaClasspath(): Promise<string> {
  resolving ??= resolveClasspath();
  return resolving;
}

async function resolveClasspath(): Promise<string> {
  const cached = cachedClasspath();
  if (cached) return cached;
  console.error("Resolving Apache Kafka's jars with Maven. This happens once.");
  mkdirSync(CACHE, { recursive: true });
  const draft = `${classpathFile()}.${process.pid}`;
  const goal = 'org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath';
  await run('mvn', ['-B', '-q', '-f', POM, goal, `-Dmdep.outputFile=${draft}`]).catch((error) => {
    throw new Error(`Maven could not resolve Kafka's jars.\n${error.stdout || error.message}`);
  });
  renameSync(draft, classpathFile());
  return readFileSync(classpathFile(), 'utf8');
}

/** Arguments for `java`. `main` is a class name, or the path of a single-file program. */
export async function javaArguments(
  main: string,
  args: readonly string[],
  jvm = QUICK_JVM,
): Promise<string[]> {
  const quiet = '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn';
  return [quiet, ...jvm, '-cp', await kafkaClasspath(), main, ...args];
}

/** Resolves with standard output; rejects with standard error when the program fails. */
export async function runJava(
  main: string,
  args: readonly string[],
  { input = '', jvm = QUICK_JVM } = {},
): Promise<string> {
  const running = run('java', await javaArguments(main, args, jvm), { maxBuffer: MAX_OUTPUT_BYTES });
  running.child.stdin?.end(input);
  const { stdout } = await running.catch((error) => {
    throw new Error(`${main} failed.\n${error.stderr || error.stdout || error.message}`);
  });
  return stdout;
}

/** The classes behind Kafka's `bin/kafka-*.sh`, for `runJava`. */
export const TOOL = {
  consoleConsumer: 'org.apache.kafka.tools.consumer.ConsoleConsumer',
  consumerGroups: 'org.apache.kafka.tools.consumer.group.ConsumerGroupCommand',
  storage: 'kafka.tools.StorageTool',
} as const;

/** For `skipIf`: a missing tool skips its tests loudly, and fails them under CI=true. */
export function lacks(tool: string, present: boolean): boolean {
  if (present) return false;
  if (process.env.CI === 'true') throw new Error(`The tests against ${tool} need it to be installed.`);
  console.warn(`SKIPPED: the tests against ${tool}, which is not installed.`);
  return true;
}
