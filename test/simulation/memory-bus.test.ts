import { busConformance } from '../bus/conformance.ts';
import { connect } from './memory-bus.ts';
import { MemoryLog } from './memory-log.ts';

const log = new MemoryLog();

busConformance('The log of the simulation', async () => connect(log));
