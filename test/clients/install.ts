/** Outside clients and a real registry, installed once into node_modules/.cache. */
import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { lacks } from '../support/kafka/java.ts';

export const run = promisify(execFile);
export const besideTests = (name: string) => fileURLToPath(new URL(name, import.meta.url));

const CACHE = besideTests('../../node_modules/.cache/clients');
const APICURIO = '2.3.1.Final';
const PLUGIN = 'org.apache.maven.plugins:maven-dependency-plugin:3.8.1';

/** The folder, or undefined after a loud skip. */
async function installed(what: string, recipe: string, install: (folder: string) => Promise<unknown>) {
  const folder = join(CACHE, createHash('sha256').update(recipe).digest('hex').slice(0, 16));
  if (existsSync(folder)) return folder;
  console.error(`Installing ${what}. This happens once.`);
  const draft = `${folder}.${process.pid}`;
  mkdirSync(draft, { recursive: true });
  try {
    await install(draft);
    renameSync(draft, folder);
  } catch (error) {
    console.error(error.stdout || error.message);
    rmSync(draft, { recursive: true, force: true });
  }
  return lacks(what, existsSync(folder)) ? undefined : folder;
}

const maven = (goal: string, ...args: string[]) =>
  run('mvn', ['-B', '-q', '-f', besideTests('pom.xml'), `${PLUGIN}:${goal}`, ...args]);

/** A folder for PYTHONPATH. */
export async function pythonPackages(what = "Confluent's Python client", requirements = 'requirements.txt') {
  const file = besideTests(requirements);
  const version = await run('python3', ['-V']).then(({ stdout }) => stdout, String);
  return installed(what, version + readFileSync(file, 'utf8'), (folder) =>
    run('python3', ['-m', 'pip', 'install', '-q', '--only-binary=:all:', '--target', folder, '-r', file]),
  );
}

/** A folder of jars. */
export function javaClients() {
  return installed("Apicurio's Java serializer", readFileSync(besideTests('pom.xml'), 'utf8'), (folder) =>
    maven('copy-dependencies', `-DoutputDirectory=${folder}`),
  );
}

/** The path of a runnable jar. */
export async function apicurioServer() {
  const artifact = `io.apicurio:apicurio-registry-app:${APICURIO}:tar.gz:all`;
  const folder = await installed('Apicurio Registry', artifact, async (draft) => {
    await maven('copy', `-Dartifact=${artifact}`, `-DoutputDirectory=${draft}`, '-Dmdep.stripVersion');
    const archive = join(draft, 'apicurio-registry-app-all.tar.gz');
    await run('tar', ['xzf', archive, '-C', draft]);
    rmSync(archive);
  });
  return folder && join(folder, `apicurio-registry-app-${APICURIO}-runner.jar`);
}
