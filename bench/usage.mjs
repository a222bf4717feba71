import { readFileSync, writeSync } from 'node:fs';

// Preloaded into each measured process, to report what it used on descriptor 3.
// Its own maxRSS would start from that of the process that forked it.
process.on('exit', () => {
  const maxRSS = Number(/VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))?.[1]);
  writeSync(3, JSON.stringify({ ...process.resourceUsage(), maxRSS }));
});
