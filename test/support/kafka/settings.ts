/** Broker settings that make a fresh cluster quick to use, and strict about topics. */
export function testSettings(brokers: number): Record<string, string | number | boolean> {
  const replicas = Math.min(brokers, 3);
  const inSync = Math.min(brokers, 2);
  return {
    'auto.create.topics.enable': false,
    'default.replication.factor': replicas,
    'min.insync.replicas': inSync,
    'offsets.topic.replication.factor': replicas,
    'offsets.topic.num.partitions': replicas,
    'transaction.state.log.replication.factor': replicas,
    'transaction.state.log.min.isr': inSync,
    'transaction.state.log.num.partitions': replicas,
    'transaction.abort.timed.out.transaction.cleanup.interval.ms': 1000,
    'group.initial.rebalance.delay.ms': 0,
    'group.min.session.timeout.ms': 100,
    'log.cleaner.backoff.ms': 500,
    'log.cleaner.dedupe.buffer.size': 16 * 2 ** 20,
    'log.index.size.max.bytes': 2 ** 20,
    // Tests write rows with timestamps from years ago.
    'log.retention.ms': -1,
  };
}
