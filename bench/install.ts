/** Installs the Java and Python peers, once for each set of pinned versions, under node_modules/.cache. */
import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const CACHE = fileURLToPath(new URL('../node_modules/.cache/bench', import.meta.url));
const BUILD_CLASSPATH = 'org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath';

export const peerFile = (name: string): string => fileURLToPath(new URL(`peers/${name}`, import.meta.url));

export class NotInstalled extends Error {}

async function run(command: string, ...args: string[]): Promise<void> {
  await promisify(execFile)(command, args, { maxBuffer: 2 ** 26 }).catch((error) => {
    const lines = String(error.stderr || error.stdout || error.message)
      .trim()
      .split('\n');
    throw new NotInstalled(`${command} failed: ${lines.find((line) => /error/i.test(line)) ?? lines.at(-1)}`);
  });
}

/** The folder that `install` fills, named by what it depends on. One that was left unfinished is made again. */
async function cached(
  what: string,
  inputs: string,
  install: (folder: string) => Promise<void>,
): Promise<string> {
  const folder = join(CACHE, createHash('sha256').update(inputs).digest('hex').slice(0, 16));
  const stamp = join(folder, 'installed');
  if (existsSync(stamp)) return folder;
  console.error(`Installing ${what}. This happens once.`);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  await install(folder);
  writeFileSync(stamp, '');
  return folder;
}

/** The command that runs a script of bench/peers in an environment with these packages. */
export async function python(script: string, packages: readonly string[]): Promise<string[]> {
  const home = await cached(packages.join(', '), packages.join(), async (folder) => {
    await run('python3', '-m', 'venv', folder);
    await run(join(folder, 'bin/python'), '-m', 'pip', 'install', '-q', ...packages);
  });
  // -B keeps __pycache__ out of the source tree. Pip has compiled the packages already.
  return [join(home, 'bin/python'), '-B', peerFile(script)];
}

/** The command that runs a class of bench/peers/java. */
export async function java(jvm: readonly string[], main: string, ...args: string[]): Promise<string[]> {
  const sources = readdirSync(peerFile('java')).map((name) => peerFile(`java/${name}`));
  const jarsOf = (folder: string): string => readFileSync(join(folder, 'classpath'), 'utf8');
  const home = await cached(
    'the Java peers',
    sources.map((path) => readFileSync(path)).join(),
    async (folder) => {
      const output = `-Dmdep.outputFile=${join(folder, 'classpath')}`;
      await run('mvn', '-B', '-q', '-f', peerFile('java/pom.xml'), BUILD_CLASSPATH, output);
      await run(
        'javac',
        '-proc:none',
        '-cp',
        jarsOf(folder),
        '-d',
        folder,
        ...sources.filter((path) => path.endsWith('.java')),
      );
    },
  );
  const quiet = '-Dorg.slf4j.simpleLogger.defaultLogLevel=error';
  return ['java', quiet, ...jvm, '-cp', `${home}${delimiter}${jarsOf(home)}`, main, ...args];
}
