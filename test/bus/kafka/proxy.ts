import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';

export const API = { produce: 0, heartbeat: 12, endTxn: 26 };

/** Sits in front of one broker on loopback, and loses what it is told to. */
export class FaultProxy {
  /** The answer to the next request with this API key is lost, along with its connection. */
  loseAnswerTo: number | undefined;
  /** The next request with this key is kept back, and its client is cut off. */
  holdBack: number | undefined;
  /** Sends on the request that was kept back, and resolves once the broker has answered it. */
  release: (() => Promise<unknown>) | undefined;
  /** Runs before each request is passed on. */
  before: ((apiKey: number) => unknown) | undefined;
  private readonly sockets = new Set<Socket>();
  private readonly server = createServer((client) => this.serve(client));

  constructor(
    private readonly port: number,
    private readonly brokerPort: number,
  ) {}

  async open() {
    await once(this.server.listen(this.port, '127.0.0.1'), 'listening');
  }

  async close() {
    for (const socket of this.sockets) socket.destroy();
    await once(this.server.close(), 'close');
  }

  private serve(client: Socket) {
    const broker = connect(this.brokerPort, '127.0.0.1');
    for (const socket of [client, broker]) this.sockets.add(socket.setNoDelay().on('error', () => {}));
    broker.pipe(client);
    let pending = Buffer.alloc(0);
    client.on('data', async (chunk) => {
      pending = Buffer.concat([pending, chunk]);
      while (pending.length >= 4 && pending.length >= 4 + pending.readInt32BE(0)) {
        const request = pending.subarray(0, 4 + pending.readInt32BE(0));
        pending = pending.subarray(request.length);
        await this.forward(request, client, broker);
      }
    });
  }

  private async forward(request: Buffer, client: Socket, broker: Socket) {
    const apiKey = request.readInt16BE(4);
    const deliverUnheard = () => {
      broker.unpipe(client).write(request);
      return once(broker.resume(), 'data');
    };
    await this.before?.(apiKey);
    if (apiKey === this.holdBack) {
      this.holdBack = undefined;
      this.release = deliverUnheard;
      client.destroy();
    } else if (apiKey === this.loseAnswerTo) {
      this.loseAnswerTo = undefined;
      await deliverUnheard();
      client.destroy();
    } else broker.write(request);
  }
}
