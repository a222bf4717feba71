// The checks as one would write them in an afternoon: kafkajs's consumer, avsc objects and Sets.
// It batches, fetches in large pieces, and neither saves state nor publishes verdicts.
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import avsc from 'avsc';
import { Kafka, logLevel } from 'kafkajs';

const WINDOW_MS = 15 * 60_000;
const EDGES = [20, 28, 36, 45, 55, 67, 83, 107, 152];

async function consume({ brokers, folder, prefix, name }, table, visit) {
  const kafka = new Kafka({ brokers: brokers.split(','), logLevel: logLevel.NOTHING });
  const topic = `${prefix}.${table}`;
  const type = avsc.Type.forSchema(JSON.parse(readFileSync(`${folder}/${table}.avsc`, 'utf8')));
  const admin = kafka.admin();
  let left = (await admin.fetchTopicOffsets(topic)).reduce((sum, { high }) => sum + Number(high), 0);
  await admin.disconnect();
  const consumer = kafka.consumer({ groupId: `${name}-${table}`, maxWaitTimeInMs: 50 });
  await consumer.subscribe({ topic, fromBeginning: true });
  await new Promise((resolve) => {
    consumer.run({
      autoCommit: false,
      eachBatch: async ({ batch }) => {
        for (const message of batch.messages) visit(type.fromBuffer(message.value));
        left -= batch.messages.length;
        if (left === 0) resolve();
      },
    });
  });
  await consumer.disconnect();
}

function windowOf(windows, table, row) {
  const key = Math.floor(row.at / WINDOW_MS) * 2 + table;
  let window = windows.get(key);
  if (!window) {
    window = {
      table,
      rows: 0,
      nulls: 0,
      duplicates: 0,
      orphans: 0,
      latest: 0,
      buckets: new Array(10).fill(0),
    };
    windows.set(key, window);
  }
  window.rows++;
  window.latest = Math.max(window.latest, row.at);
  return window;
}

async function judge(job) {
  const windows = new Map();
  const accounts = new Set();
  await consume(job, 'accounts', (row) => {
    const before = accounts.size;
    windowOf(windows, 0, row).duplicates += accounts.add(row.account_id).size === before;
  });

  const orders = new Set();
  await consume(job, 'orders', (row) => {
    const window = windowOf(windows, 1, row);
    const before = orders.size;
    window.duplicates += orders.add(row.order_id).size === before;
    window.nulls += (row.email === null) + (row.coupon === null);
    window.orphans += !accounts.has(row.account_id);
    let bucket = 0;
    while (bucket < EDGES.length && row.amount > EDGES[bucket]) bucket++;
    window.buckets[bucket]++;
  });

  const total = (field) =>
    [...windows.values()].reduce((sum, window) => sum + window.table * window[field], 0);
  return Object.fromEntries(['rows', 'nulls', 'duplicates', 'orphans'].map((field) => [field, total(field)]));
}

for await (const line of createInterface(process.stdin))
  console.log(JSON.stringify(await judge(JSON.parse(line))));
