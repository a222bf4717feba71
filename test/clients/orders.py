"""Writes the rows that orders.ts describes, with Confluent's producer and Avro serializer.

Arguments: brokers, registry, two schemas, then "topic,codec,prefix" or "topic,codec,header" for each topic.
"""
import sys

from confluent_kafka import Producer
from confluent_kafka.schema_registry import (
    SchemaRegistryClient,
    header_schema_id_serializer,
    prefix_schema_id_serializer,
    topic_subject_name_strategy,
)
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

brokers, url, first, second, *jobs = sys.argv[1:]
naming = {"subject.name.strategy": topic_subject_name_strategy}
places = {"prefix": prefix_schema_id_serializer, "header": header_schema_id_serializer}

for job in jobs:
    topic, codec, place = job.split(",")
    settings = {**naming, "schema.id.serializer": places[place]}
    registry = SchemaRegistryClient({"url": url})
    serializers = [AvroSerializer(registry, schema, conf=settings) for schema in (first, second)]
    # A client of its own has nothing cached, so the registry's answers to reads are tried too.
    deserialize = AvroDeserializer(SchemaRegistryClient({"url": url}), conf=naming)
    producer = Producer({"bootstrap.servers": brokers, "compression.type": codec})
    for n in range(600):
        row = {
            "id": 2**60 + (n - 10 if n >= 590 else n),
            "at": 1709294400000 + n * 300,
            "amount": None if 200 <= n < 300 else n / 4,
            "currency": "EUR",
        }
        context = SerializationContext(topic, MessageField.VALUE, [("trace", b"1")])
        value = serializers[n % 2](row, context)
        assert deserialize(value, context)["id"] == row["id"]
        producer.produce(topic, value, f"k{n}", headers=context.headers)
    assert producer.flush(60) == 0
