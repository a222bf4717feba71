// Preloaded into each measured process, to report what it used on descriptor 3.
import { writeSync } from 'node:fs';

process.on('exit', () => writeSync(3, JSON.stringify(process.resourceUsage())));
