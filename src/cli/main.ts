#!/usr/bin/env node
import { CommanderError } from 'commander';
import { SentinelError } from '../core/errors.ts';
import { createProgram } from './program.ts';

const COULD_NOT_DO_ITS_JOB = 2;

function fail(error: unknown): void {
  process.exitCode = COULD_NOT_DO_ITS_JOB;
  if (error instanceof CommanderError) {
    if (error.exitCode === 0) process.exitCode = 0;
  } else if (error instanceof SentinelError) {
    process.stderr.write(
      `sentinel: ${error.message.replace(/[^\P{Cc}\n]/gu, '').replaceAll('\n', '\nsentinel: ')}\n`,
    );
  } else if (error instanceof Error && error.name === 'AbortError') {
    process.stderr.write('sentinel: stopped before the end.\n');
  } else {
    console.error('sentinel: an unexpected fault. Please report it.\n', error);
  }
}

// Node's own status for a crash is 1, which here means that something is CRITICAL.
process.on('uncaughtException', (error) => {
  fail(error);
  process.exit();
});

await createProgram().parseAsync().catch(fail);
