/** `npm run kafka [-- --port N]`: a throwaway broker to try things on. */
import { parseArgs } from 'node:util';
import { startKafka } from './cluster.ts';

const { values } = parseArgs({ options: { port: { type: 'string', default: '9092' } } });
const port = Number(values.port);

function fail(message: string): never {
  console.error(message);
  process.exit(2);
}

if (!Number.isInteger(port) || port < 1 || port > 65535) fail(`--port ${values.port} is not a port number.`);
if (process.env.KAFKA_BROKERS)
  fail('KAFKA_BROKERS already names a cluster. Unset it to start a broker here.');

console.error('Starting Kafka...');
const starting = startKafka({ ports: [port] }).catch((error) => fail(error.message));
// Leaving through exit() runs the hook that ends the broker and deletes its data.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(0));
console.log(`Kafka is listening on ${(await starting).brokers}. Ctrl-C stops it and deletes its data.`);
// A container's broker holds no handle in this process, and testcontainers removes it when we leave.
setInterval(() => {}, 2 ** 30);
