/** `npm start [-- FLAGS]`: installs, builds and runs the demo. */
import { pathToFileURL } from 'node:url';
import { BIN } from './build.mjs';

const SOMETHING_CRITICAL = 1;

// In this process, so that signals reach it, and a failure to load is not taken for its status 1.
process.argv.splice(1, 1, BIN, 'demo');
await import(pathToFileURL(BIN).href);
// The demo injects incidents, so finding them is success.
if (process.exitCode === SOMETHING_CRITICAL) process.exitCode = 0;
