import dns from 'node:dns';
import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { connectKafka } from '../../../src/bus/kafka/index.ts';
import { freePorts } from '../../support/kafka/cluster.ts';

const connect = (...brokers: string[]) => connectKafka({ brokers, clientId: 'test' });
const unreachable = (text: string) => ({ code: 'unreachable', message: expect.stringContaining(text) });

const IMPOSTORS: [string, (socket: Socket) => void, string][] = [
  ['says nothing', () => {}, 'no answer'],
  ['hangs up', (socket) => socket.end(), 'it closed the connection'],
  [
    'speaks HTTP',
    (socket) => socket.write('HTTP/1.1 400 Bad Request\r\n\r\n'),
    "its answer is not in Kafka's",
  ],
  ['sends an empty frame', (socket) => socket.write(Buffer.alloc(4)), "its answer is not in Kafka's"],
  ['sends a negative size', (socket) => socket.write(Buffer.alloc(16, 0xff)), "its answer is not in Kafka's"],
  [
    'sends half an answer',
    (socket) => socket.write(Buffer.from([0, 0, 0, 5, 0, 0, 0, 0, 0])),
    "its answer is not in Kafka's",
  ],
];

test.each(IMPOSTORS)('a server that %s is unreachable, and is hung up on', async (_, answer, reason) => {
  const server = createServer((socket) => socket.on('error', () => {}).once('data', () => answer(socket)));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const address = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  await expect(connect(address)).rejects.toMatchObject(unreachable(`${address}: ${reason}`));
  await once(server.close(), 'close');
});

test('closed ports are all named in one message', async () => {
  const addresses = (await freePorts(2)).map((port) => `127.0.0.1:${port}`);
  const reasons = addresses.map((address) => `${address}: connection refused`).join('; ');
  await expect(connect(...addresses)).rejects.toMatchObject(unreachable(reasons));
});

test('an unknown host is named', async () => {
  const lookup = vi.spyOn(dns, 'lookup').mockImplementation((_host, _options, done) => {
    process.nextTick(done, Object.assign(new Error('getaddrinfo ENOTFOUND'), { code: 'ENOTFOUND' }));
  });
  onTestFinished(() => lookup.mockRestore());
  await expect(connect('kafka.invalid:9092')).rejects.toMatchObject(
    unreachable('kafka.invalid:9092: no such host'),
  );
});

test.each(['', 'kafka', 'kafka:0', 'kafka:99999', 'http://kafka:9092', '::1:9092'])(
  'the address "%s" is refused before anything is tried',
  async (address) => {
    await expect(connect(address)).rejects.toMatchObject({ code: 'usage' });
  },
);
